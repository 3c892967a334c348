/* As mimalloc.h, under AddressSanitizer: a leak, or a free that comes too soon, fails the run. */
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>

#define MALLOC malloc
#define CALLOC calloc
#define FREE(object) free((void *)(object))
#define LEAVE_TO_EXIT(object) __lsan_ignore_object(object)

#include "parts/by-hand.h"
