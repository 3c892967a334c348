/* Finalizers are handed to the host one at a time, and it runs them with no library call on the
 * stack. So one may raise an error, switch threads or close the heap. */
#include "records.h"

/* The heap that is being polled, since a finalizer's `data` is taken up by its token. */
static _Thread_local rec_heap *polled;

static void make_due(tn_mutator *mutator, void *object, void *token) {
    (void)mutator;
    tn_handle_set(polled->due, object);
    polled->due_token = (uintptr_t)token;
}

bool rec_finalizer_add(rec_heap *heap, void *object, uintptr_t token) {
    if (!tn_finalizer_add(heap->mutator, object, make_due, (void *)token)) return false;
    heap->finalizers++;
    return true;
}

bool rec_finalizer_poll(rec_heap *heap) {
    if (tn_handle_get(heap->due)) return true;
    polled = heap;
    return tn_finalizers_run(heap->mutator, 1);
}

void *rec_finalizer_take(rec_heap *heap, uintptr_t *token) {
    void *object = tn_handle_get(heap->due);
    tn_handle_set(heap->due, NULL);
    heap->finalizers--;
    *token = heap->due_token;
    return object;
}
