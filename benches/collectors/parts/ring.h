/* Bumps a pointer round a ring and overwrites what was there, and zeroes nothing. So it suits
 * only one thread that sets every field, and whose objects all die young. The includer defines
 * HEADER_BYTES. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* The size of Tenure's first eden, so that both sides write through the same levels of cache. */
enum { RING_BYTES = 4 << 20, HUGE_PAGE_BYTES = 2 << 20 };

typedef struct {
    char *top, *end;
} mutator;

static inline void collector_start(void) {}

/* The pages are huge, as Tenure's are, and are touched here, before the clock starts. */
static inline mutator *mutator_attach(void) {
    mutator *self = malloc(sizeof *self);
    char *ring = aligned_alloc(HUGE_PAGE_BYTES, RING_BYTES);
    if (!self || !ring) fail("out of memory");
    madvise(ring, RING_BYTES, MADV_HUGEPAGE);
    memset(ring, 1, RING_BYTES);
    *self = (mutator){ring, ring + RING_BYTES};
    return self;
}

static inline void mutator_detach(mutator *self) {
    free(self->end - RING_BYTES);
    free(self);
}

static inline void mutator_wait(mutator *self, void *(*wait)(void *), void *argument) {
    (void)self;
    wait(argument);
}

static inline void *allocate(mutator *self, size_t bytes, bool is_plain) {
    (void)is_plain;
    size_t size = (HEADER_BYTES + bytes + 7) & ~(size_t)7;
    char *start = self->top;
    if (__builtin_expect((uintptr_t)start + size > (uintptr_t)self->end, 0)) {
        start = self->end - RING_BYTES;
        __asm__ volatile(""); /* A branch: a conditional move would delay every allocation. */
    }
    self->top = start + size;
    if (HEADER_BYTES) *(uint64_t *)start = size;
    return start + HEADER_BYTES;
}

#include "blocks.h"

#define KEEP_ALIVE(object) ((void)(object))
