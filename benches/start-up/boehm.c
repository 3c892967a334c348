/* Boehm on its defaults, which start no marker threads yet. It has no heap to free. */
#include "probe.h"

#include <gc.h>

static void *start(void) {
    GC_INIT();
    return GC_MALLOC(2 * sizeof(void *));
}

static void stop(void) {}
