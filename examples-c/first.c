#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>

typedef struct node { tn_header header; struct node *next; long number; } node;

static void *check(void *result) {
    if (result) return result;
    fprintf(stderr, "%s\n", tn_last_error());
    exit(1);
}

int main(void) {
    tn_heap *heap = check(tn_heap_new(NULL));
    tn_mutator *self = check(tn_attach(heap));
    const tn_klass *node_klass = check((void *)tn_klass_new(heap, &(tn_klass_desc){
        .name = "node", .size = sizeof(node),
        .refs = (uint32_t[]){offsetof(node, next)}, .ref_count = 1}));

    /* Locals are roots. Keep one node in a thousand; the rest is garbage. */
    node *first = check(TN_NEW(self, node, node_klass)), *last = first;
    for (long i = 1; i <= 10000000; i++) {
        node *fresh = check(TN_NEW(self, node, node_klass));
        fresh->number = i;
        if (i % 1000 != 0) continue;
        TN_STORE(self, last, next, fresh); /* `last` may be old by now. */
        last = fresh;
    }

    long sum = 0;
    for (node *each = first; each; each = each->next) sum += each->number;
    printf("sum = %ld\n", sum); /* sum = 50005000000 */
    tn_heap_free(heap);
}
