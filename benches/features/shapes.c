/* Heaps of awkward shapes, whose time should follow their size. */
#include "feature.h"

static uint64_t long_list(mutator *self, size_t size) {
    cell *list = list_range(self, 0, size);
    collect_all(self);
    return list_sum(list);
}

static uint64_t huge_array(mutator *self, size_t size) {
    enum { SLOTS_PER_BOX = 100 };
    vector *array = NEW_ARRAY(self, vector, size);
    box *shared = NULL;
    for (size_t i = 0; i < size; i++) {
        if (i % SLOTS_PER_BOX == 0) shared = new_box(self, i);
        STORE(self, array, at[i], shared);
    }
    collect_all(self);
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i += SLOTS_PER_BOX) checksum += ((box *)array->at[i])->value;
    return checksum;
}

static uint64_t churn_a_little(mutator *self, size_t thread_index) {
    uint64_t checksum = 0;
    for (size_t i = 0; i < 100; i++) checksum += churn(self, 100 + thread_index % 10);
    return checksum;
}

static uint64_t many_threads(mutator *self, size_t size) {
    return sum_over_threads(self, size, churn_a_little);
}

#ifndef ON_BOEHM
static uint64_t many_handles(mutator *self, size_t size) {
    tn_handle **handles = outside_heap(size, sizeof *handles);
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        handles[i] = checked(tn_handle_new(self, new_box(self, i)));
        checksum += churn(self, 4);
    }
    collect_all(self);
    for (size_t i = 0; i < size; i++) checksum += ((box *)tn_handle_get(handles[i]))->value;
    return checksum;
}

/* Fills 98% of -Xmx with live data, and goes on making garbage. */
static uint64_t nearly_full(mutator *self, size_t size) {
    size_t room = tn_heap_stats(bench_heap).max_capacity / 100 * 98;
    cell *list = list_range(self, 0, room / (sizeof(cell) + sizeof(box)));
    uint64_t checksum = 0;
    for (size_t i = 0; i < size / 10; i++) checksum += churn(self, 100);
    return mix(checksum, list_sum(list));
}
#endif

FEATURES({"long-list", long_list}, {"huge-array", huge_array}, {"many-threads", many_threads},
         {"many-handles", TENURE_ONLY(many_handles)}, {"nearly-full", TENURE_ONLY(nearly_full)})
