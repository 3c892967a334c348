/* The heap and its threads on Tenure. $TENURE_OPTIONS follows the includer's HEAP_OPTIONS. */
#include <tenure.h>

typedef tn_mutator mutator;

static inline void *checked(void *result) {
    if (TN_UNLIKELY(!result)) fail(tn_last_error());
    return result;
}

/* Weak, so that the harness and the workload share one definition. */
__attribute__((weak)) tn_heap *bench_heap;

static inline void collector_start(void) {
    if (!bench_heap) bench_heap = checked(tn_heap_new(HEAP_OPTIONS));
}

static inline mutator *mutator_attach(void) { return checked(tn_attach(bench_heap)); }

static inline void mutator_detach(mutator *self) { tn_detach(self); }

static inline void mutator_wait(mutator *self, void *(*wait)(void *), void *argument) {
    tn_call_blocking(self, wait, argument);
}

#define KEEP_ALIVE(object) tn_keep_alive(object)
