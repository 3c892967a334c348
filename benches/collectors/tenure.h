/* bench.h on Tenure, with klasses and barriers. */
#define HEAP_OPTIONS NULL
#include "parts/tenure-heap.h"

#define OBJECT_HEADER tn_header header
#define ARRAY_HEADER tn_array_header header

/* Klasses are made before main, so that a layout is one declaration beside its struct. */
#define KLASS(type, is_plain, ...)                                       \
    enum { type##_is_plain = is_plain };                                 \
    static const tn_klass *type##_klass;                                 \
    __attribute__((constructor)) static void describe_##type(void) {     \
        collector_start();                                               \
        tn_klass_desc desc = {.name = #type, __VA_ARGS__};               \
        type##_klass = tn_klass_new(bench_heap, &desc);                  \
        if (!type##_klass) fail(tn_last_error());                        \
    }                                                                    \
    static const tn_klass *type##_klass
#define ARRAY_SHAPE(type) .size = offsetof(type, at), .element_size = sizeof((type *)0)->at[0]

#define LAYOUT(type, ...)                                                \
    KLASS(type, false, .size = sizeof(type), .refs = (uint32_t[]){__VA_ARGS__}, \
          .ref_count = sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define PLAIN_LAYOUT(type) KLASS(type, true, .size = sizeof(type))
#define ARRAY_LAYOUT(type) \
    KLASS(type, false, ARRAY_SHAPE(type), .element_refs = (uint32_t[]){0}, .element_ref_count = 1)
#define PLAIN_ARRAY_LAYOUT(type) KLASS(type, true, ARRAY_SHAPE(type))

/* Plain data is not zeroed, as with Boehm. In a small object the compiler drops that by itself. */
#define NEW(self, type)                                                                            \
    ((type *)checked(type##_is_plain && sizeof(type) > 128 ? tn_alloc_unzeroed(self, type##_klass) \
                                                           : (void *)TN_NEW(self, type, type##_klass)))
#define NEW_ARRAY(self, type, length)                                                      \
    ((type *)checked(type##_is_plain ? tn_alloc_array_unzeroed(self, type##_klass, length) \
                                     : tn_alloc_array(self, type##_klass, length)))
#define LENGTH(array) tn_array_length(array)
#define STORE(self, object, field, value) TN_STORE(self, object, field, value)
