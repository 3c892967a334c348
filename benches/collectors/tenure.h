/* bench.h on Tenure, through the public header. Options come from $TENURE_OPTIONS. */
#include <tenure.h>

typedef tn_mutator mutator;

static inline void *checked(void *result) {
    if (TN_UNLIKELY(!result)) fail(tn_last_error());
    return result;
}

/* Weak, so that the harness and the workload share one definition. */
__attribute__((weak)) tn_heap *bench_heap;

static inline void collector_start(void) {
    if (!bench_heap) bench_heap = checked(tn_heap_new(NULL));
}

static inline mutator *mutator_attach(void) { return checked(tn_attach(bench_heap)); }

static inline void mutator_detach(mutator *self) { tn_detach(self); }

static inline void mutator_wait(mutator *self, void *(*wait)(void *), void *argument) {
    tn_call_blocking(self, wait, argument);
}

#define OBJECT_HEADER tn_header header
#define ARRAY_HEADER tn_array_header header

/* Klasses are made before main, so that a layout is one declaration beside its struct. */
#define KLASS(type, ...)                                                 \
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
    KLASS(type, .size = sizeof(type), .refs = (uint32_t[]){__VA_ARGS__}, \
          .ref_count = sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define PLAIN_LAYOUT(type) KLASS(type, .size = sizeof(type))
#define ARRAY_LAYOUT(type) \
    KLASS(type, ARRAY_SHAPE(type), .element_refs = (uint32_t[]){0}, .element_ref_count = 1)
#define PLAIN_ARRAY_LAYOUT(type) KLASS(type, ARRAY_SHAPE(type))

#define NEW(self, type) ((type *)checked(TN_NEW(self, type, type##_klass)))
#define NEW_ARRAY(self, type, length) ((type *)checked(tn_alloc_array(self, type##_klass, length)))
#define LENGTH(array) tn_array_length(array)
#define STORE(self, object, field, value) TN_STORE(self, object, field, value)
#define KEEP_ALIVE(object) tn_keep_alive(object)
