/* A heap on Tenure's defaults, from its creation to its end. */
#include "probe.h"

#include <tenure.h>

typedef struct pair {
    tn_header header;
    struct pair *head, *tail;
} pair;

static tn_heap *heap;
static tn_mutator *mutator;

static void *start(void) {
    static const uint32_t refs[] = {offsetof(pair, head), offsetof(pair, tail)};
    tn_klass_desc desc = {.name = "pair", .size = sizeof(pair), .refs = refs, .ref_count = 2};
    const tn_klass *klass;
    if (!(heap = tn_heap_new(NULL)) || !(klass = tn_klass_new(heap, &desc)) ||
        !(mutator = tn_attach(heap)))
        fail(tn_last_error());
    return TN_NEW(mutator, pair, klass);
}

static void stop(void) {
    tn_detach(mutator);
    tn_heap_free(heap);
}
