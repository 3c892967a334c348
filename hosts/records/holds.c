/* Finding an object's hold, so that it has one proxy. The first holds are named in their objects'
 * host bits, and are reused first. The rest are found by identity hash. */
#include "records.h"

#include <stdlib.h>

static rec_id *bucket(rec_heap *heap, uint32_t hash) {
    return &heap->buckets[hash & (heap->bucket_count - 1)];
}

static void link_far(rec_heap *heap, rec_id id) {
    rec_id *first = bucket(heap, heap->holds[id].hash);
    heap->holds[id].next = *first;
    *first = id;
}

/* Only when no far hold is free, so all of them are linked again. */
static bool grow(rec_heap *heap) {
    size_t capacity = heap->hold_capacity ? 2 * (size_t)heap->hold_capacity : 64;
    if (capacity > UINT32_MAX) return false;
    rec_hold *holds = realloc(heap->holds, capacity * sizeof *holds);
    if (!holds) return false;
    heap->holds = holds;
    if (capacity > REC_FAR) {
        rec_id *buckets = calloc(capacity, sizeof *buckets);
        if (!buckets) return false;
        free(heap->buckets);
        heap->buckets = buckets;
        heap->bucket_count = (rec_id)capacity;
        for (rec_id id = REC_FAR; id <= heap->last_hold; id++) link_far(heap, id);
    }
    heap->hold_capacity = (rec_id)capacity;
    return true;
}

rec_id rec_hold_slow(rec_heap *heap, void *object) {
    rec_id id = heap->free_far;
    if (id) {
        heap->free_far = heap->holds[id].next;
        tn_handle_set(heap->holds[id].handle, object);
    } else {
        id = heap->last_hold + 1;
        if (id >= heap->hold_capacity && !grow(heap)) return rec_lack_memory(heap);
        heap->holds[id] = (rec_hold){.handle = tn_handle_new(heap->mutator, object)};
        if (!heap->holds[id].handle) return 0;
        heap->last_hold = id;
    }
    ((tn_header *)object)->host = id < REC_FAR ? (uint16_t)id : REC_FAR;
    if (id >= REC_FAR) {
        heap->holds[id].hash = tn_hash(heap->mutator, object);
        link_far(heap, id);
    }
    return id;
}

rec_id rec_find_far(rec_heap *heap, void *object) {
    rec_id id = *bucket(heap, tn_hash(heap->mutator, object));
    while (rec_held(heap, id) != object) id = heap->holds[id].next;
    return id;
}

void rec_release_far(rec_heap *heap, rec_id id) {
    rec_id *link = bucket(heap, heap->holds[id].hash);
    while (*link != id) link = &heap->holds[*link].next;
    *link = heap->holds[id].next;
    heap->holds[id].next = heap->free_far;
    heap->free_far = id;
}
