/* A precise host that is both C11 and C++17. The install test copies it to host.cpp. */
#include <stdio.h>
#include <string.h>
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
    tn_klass_desc desc;
    memset(&desc, 0, sizeof desc);
    desc.size = sizeof(cell);
    desc.refs = refs;
    desc.ref_count = 1;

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
