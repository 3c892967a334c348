#include "sparse.h"

vector *kept;
/* Negated, so that no scan takes them for references. */
static uintptr_t *addresses;

void make_sparse(size_t size, size_t percent) {
    size_t count = PAIRS_IN(size) * percent / 100;
    kept = NULL;
    CHECK(tn_root_add(heap, &kept, 1, "kept"));
    /* Whatever is in place now keeps its order, so the survivors are evenly spread. */
    pair *dead = NULL;
    TN_ROOTS(mutator, &dead);
    kept = new_vector(count);
    collect_full();
    tn_collect_disable(heap);
    for (size_t i = 0, made = 0; i < count; made++) {
        pair *fresh = new_pair(i);
        if (made * percent / 100 < i) {
            fresh->tail = dead;
            dead = fresh;
        } else {
            TN_STORE(mutator, kept, at[i], fresh);
            i++;
        }
    }
    CHECK(tn_collect_enable(heap));
    collect_full();
    addresses = realloc(addresses, count * sizeof *addresses);
    FOR(i, count) addresses[i] = -(uintptr_t)kept->at[i];
}

void start_mixing(void) {
    uint64_t before = stats().mixed_collections;
    start_cycle();
    while (tn_collect_step(mutator, 1000) && stats().mixed_collections == before) {}
    CHECK_EQ(stats().mixed_collections, before + 1);
}

bool has_moved(size_t index) { return -(uintptr_t)kept->at[index] != addresses[index]; }

size_t check_kept(void) {
    size_t moved = 0;
    FOR(i, tn_array_length(kept)) {
        CHECK(!kept->at[i] || is_pair(kept->at[i], i));
        moved += kept->at[i] && has_moved(i);
    }
    return moved;
}

size_t regions_holding(const vector *objects) {
    bool seen[4096] = {0};
    size_t count = 0;
    FOR(i, tn_array_length(objects)) {
        size_t region = ((uintptr_t)objects->at[i] - mutator->heap_base) / REGION;
        CHECK_THAT(region, <, COUNT(seen));
        count += !seen[region];
        seen[region] = true;
    }
    return count;
}
