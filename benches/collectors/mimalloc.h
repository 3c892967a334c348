/* bench.h with no collector: malloc and free by hand, on mimalloc. */
#include <mimalloc.h>

#define MALLOC mi_malloc
#define CALLOC mi_calloc
#define FREE(object) mi_free((void *)(object))
#define LEAVE_TO_EXIT(object) ((void)(object))

#include "parts/by-hand.h"
