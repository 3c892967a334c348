/* Objects from malloc, with no headers. The includer defines MALLOC(bytes), CALLOC(count, bytes),
 * FREE and LEAVE_TO_EXIT. */
#include <string.h>

#include "cpp/no-collector.h"

#define BY_HAND true

static inline void *checked(void *block) {
    if (!block) fail("out of memory");
    return block;
}

/* The compiler drops the zeroing of a struct's fields where the workload goes on to set them. */
static inline void *allocate(mutator *self, size_t bytes, bool is_plain) {
    (void)self;
    if (is_plain) return checked(MALLOC(bytes));
    return __builtin_constant_p(bytes) ? memset(checked(MALLOC(bytes)), 0, bytes)
                                       : checked(CALLOC(1, bytes));
}

#include "blocks.h"

#define NEW_ARRAY_TO_FILL(self, type, length) \
    ((type *)allocate_array(self, offsetof(type, at), sizeof((type *)0)->at[0], length, true))
#define KEEP_ALIVE(object) ((void)(object))
