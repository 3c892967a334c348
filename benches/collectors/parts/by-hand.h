/* Objects from malloc, with no headers. The includer defines MALLOC(bytes), CALLOC(count, bytes),
 * FREE and LEAVE_TO_EXIT. */
#include "cpp/no-collector.h"

#define BY_HAND true

static inline void *checked(void *block) {
    if (!block) fail("out of memory");
    return block;
}

typedef uintptr_t __attribute__((may_alias)) any_word;

/* A struct is zeroed word by word, so that the compiler drops those that the workload sets. */
static inline void *allocate(mutator *self, size_t bytes, bool is_plain) {
    (void)self;
    if (is_plain) return checked(MALLOC(bytes));
    if (!__builtin_constant_p(bytes) || bytes > 128) return checked(CALLOC(1, bytes));
    any_word *words = checked(MALLOC(bytes));
    _Pragma("GCC unroll 16") for (size_t i = 0; i < bytes / sizeof *words; i++) words[i] = 0;
    return words;
}

#include "blocks.h"

#define NEW_ARRAY_TO_FILL(self, type, length) \
    ((type *)allocate_array(self, offsetof(type, at), sizeof((type *)0)->at[0], length, true))
#define KEEP_ALIVE(object) ((void)(object))
