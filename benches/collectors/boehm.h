/* bench.h on the Boehm collector, used the usual way: no object headers, no barriers, and atomic
 * blocks, which are neither scanned nor zeroed, for plain data. */
#define GC_THREADS /* Also routes pthread_create through the collector, which registers threads. */
#include <gc.h>
#include <unistd.h>

#define ON_BOEHM

typedef struct mutator mutator;

static inline void collector_start(void) {
    GC_INIT();
    /* Otherwise the markers start only with the program's second thread. */
    GC_start_mark_threads();
    if (sysconf(_SC_NPROCESSORS_ONLN) > 1 && !GC_get_parallel())
        fail("Boehm is not marking in parallel, so the comparison would be unfair to it");
}

static inline mutator *mutator_attach(void) { return NULL; }

static inline void mutator_detach(mutator *self) { (void)self; }

static inline void mutator_wait(mutator *self, void *(*wait)(void *), void *argument) {
    (void)self;
    wait(argument);
}

static inline void *allocate(mutator *self, size_t bytes, bool is_plain) {
    (void)self;
    void *object = is_plain ? GC_MALLOC_ATOMIC(bytes) : GC_MALLOC(bytes);
    if (!object) fail("out of memory");
    return object;
}

#include "parts/blocks.h"

#define KEEP_ALIVE(object) GC_reachable_here(object)
