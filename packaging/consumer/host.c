/* A host with precise stacks. */
#include <stdio.h>
#include <tenure.h>

typedef struct cell {
    tn_header header;
    struct cell *next;
    long value;
} cell;

static long sum_of_a_list(tn_mutator *mutator, const tn_klass *klass) {
    cell *first = TN_NEW(mutator, cell, klass), *last = first;
    TN_ROOTS(mutator, &first, &last);
    for (long i = 1; i <= 1000; i++) {
        TN_STORE(mutator, last, next, TN_NEW(mutator, cell, klass));
        last = last->next;
        last->value = i;
        if (i % 100 == 0) tn_collect(mutator, i % 300 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
    }
    long sum = 0;
    for (cell *at = first; at; at = at->next) sum += at->value;
    return sum;
}

int main(void) {
    static const uint32_t refs[] = {offsetof(cell, next)};
    const tn_klass_desc desc = {.size = sizeof(cell), .refs = refs, .ref_count = 1};

    tn_heap *heap = tn_heap_new("-XX:-ConservativeStacks -XX:+VerifyBeforeGC");
    const tn_klass *klass = heap ? tn_klass_new(heap, &desc) : NULL;
    tn_mutator *mutator = klass ? tn_attach(heap) : NULL;
    if (!mutator) {
        fprintf(stderr, "%s\n", tn_last_error());
        return 1;
    }
    printf("sum %ld\n", sum_of_a_list(mutator, klass));
    tn_heap_free(heap);
    return 0;
}
