/* Opening and closing a heap, and its counters. */
#include "records.h"

#include <stdlib.h>

static const char PRECISE[] = "-XX:-ConservativeStacks ";

bool rec_lack_memory(rec_heap *heap) {
    heap->failure = "out of memory outside the heap";
    return false;
}

const char *rec_failure(rec_heap *heap) {
    const char *own = heap->failure;
    heap->failure = NULL;
    return own ? own : tn_last_error();
}

bool rec_open(rec_heap *heap, const char *options) {
    char *all = malloc(sizeof PRECISE + strlen(options));
    if (!all) return rec_lack_memory(heap);
    heap->heap = tn_heap_new(strcat(strcpy(all, PRECISE), options));
    free(all);
    if (heap->heap && (heap->mutator = tn_attach_shared(heap->heap)) &&
        (heap->due = tn_handle_new(heap->mutator, NULL)) && rec_define_builtins(heap))
        return true;
    rec_close(heap);
    return false;
}

void rec_close(rec_heap *heap) {
    free(heap->holds);
    free(heap->buckets);
    heap->holds = NULL;
    heap->buckets = NULL;
    heap->mutator = NULL;
    heap->finalizers = 0;
    if (heap->pins) return;
    tn_heap_free(heap->heap);
    heap->heap = NULL;
}

bool rec_pin(rec_heap *heap, void *object) {
    if (!tn_pin(heap->mutator, object)) return false;
    heap->pins++;
    return true;
}

void rec_unpin(rec_heap *heap, void *object) {
    heap->pins--;
    if (rec_is_open(heap)) tn_unpin(heap->mutator, object);
    else rec_close(heap);
}

#define COUNTER(field) {#field, offsetof(tn_stats, field)}

const rec_counter rec_counters[] = {
    COUNTER(used), COUNTER(committed), COUNTER(capacity), COUNTER(max_capacity),
    COUNTER(eden_used), COUNTER(eden_capacity), COUNTER(survivor_used), COUNTER(survivor_capacity),
    COUNTER(old_used), COUNTER(old_capacity), COUNTER(tenuring_threshold),
    COUNTER(allocated), COUNTER(promoted), COUNTER(young_collections), COUNTER(full_collections),
    COUNTER(compactions), COUNTER(promotion_failures),
    COUNTER(young_pause_ns), COUNTER(full_pause_ns), COUNTER(longest_pause_ns),
    COUNTER(worker_threads), COUNTER(cycle_pauses), COUNTER(cycle_pause_ns), COUNTER(cycles),
    COUNTER(concurrent_mode_failures), COUNTER(assists), COUNTER(cycles_started),
    COUNTER(mixed_collections), COUNTER(remembered_set_bytes), {NULL, 0},
};
