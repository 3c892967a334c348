/* bench.h on tn_malloc and tn_malloc_atomic: Tenure, used just as Boehm is. */
#define HEAP_OPTIONS "-XX:+UseMarkSweepGC"
#include "parts/tenure-heap.h"

static inline void *allocate(mutator *self, size_t bytes, bool is_plain) {
    return checked(is_plain ? tn_malloc_atomic(self, bytes) : tn_malloc(self, bytes));
}

#include "parts/blocks.h"
