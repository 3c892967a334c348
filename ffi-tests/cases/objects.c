/* Headers, padding, alignment and identity hashes. */
#include "harness.h"

TEST(the_header_names_the_klass, ANY, .stress = 1) {
    CHECK_EQ(sizeof(tn_header), 8);
    CHECK_EQ(sizeof(tn_array_header), 16);
    char name[] = "thing";
    const tn_klass *klass = KLASS(.name = name, .size = 8, .data = &heap);
    name[0] = '?';
    void *object = new_object(klass);
    TN_ROOTS(mutator, &object);
    shake();
    CHECK(tn_is(object, klass) && !tn_is(object, pair_klass));
    CHECK_EQ(tn_klass_of(heap, object), klass);
    CHECK(!strcmp(tn_klass_name(klass), "thing"));
    CHECK_EQ(tn_klass_data(klass), &heap);
}

TEST(host_bits_start_from_the_klass_and_move_with_the_object, PRECISE, .stress = 1) {
    const tn_klass *klass = KLASS(.size = 8, .host_bits = 0xBEEF);
    tn_header *kept = new_object(klass), *changed = NULL;
    TN_ROOTS(mutator, &kept, &changed);
    changed = new_object(klass);
    changed->host = 0xFFFF;
    tn_hash(mutator, changed);
    shake();
    tn_barrier_object(mutator, changed);
    shake();
    CHECK_EQ(kept->host, 0xBEEF);
    CHECK_EQ(changed->host, 0xFFFF);
    CHECK_EQ(new_pair(0)->header.host, 0);
}

TEST(sizes_are_padded_to_eight, ANY, .options = "-XX:TLABSize=32k") {
    for (size_t size = 8; size <= 40; size++) {
        const tn_klass *klass = KLASS(.size = size);
        uintptr_t first = (uintptr_t)new_object(klass);
        CHECK_EQ(first % 8, 0);
        CHECK_EQ((uintptr_t)new_object(klass) - first, (size + 7) / 8 * 8);
    }
    FOR(length, 20) {
        uintptr_t first = (uintptr_t)new_bytes(length);
        CHECK_EQ((uintptr_t)new_bytes(0) - first, sizeof(bytes) + (length + 7) / 8 * 8);
    }
}

TEST(arrays_keep_their_length_and_contents, PRECISE, .stress = 3) {
    vector *all = new_vector(100);
    TN_ROOTS(mutator, &all);
    FOR(i, 100) TN_STORE(mutator, all, at[i], new_bytes(i));
    shake();
    FOR(i, 100) {
        CHECK_EQ(tn_array_length(all->at[i]), i);
        CHECK(has_pattern(all->at[i]));
    }
}

/* Drops every third element in turn, so that compaction slides the rest by odd numbers of words. */
TEST(alignment_holds_through_moves_and_compaction, PRECISE, .stress = 40) {
    enum { OBJECTS = 900 };
    const tn_klass *fixed = KLASS(.size = 24, .alignment = 16);
    const tn_klass *array = KLASS(.size = 16, .element_size = 8, .alignment = 16);
    vector *all = new_vector(OBJECTS);
    TN_ROOTS(mutator, &all);
    FOR(i, OBJECTS) {
        void *made = i % 4 == 0   ? new_object(fixed)
                     : i % 4 == 1 ? new_array(array, i == 5 ? 9000 : i % 7)
                                  : new_bytes(i % 23);
        ((tn_header *)made)->host = (uint16_t)i;
        TN_STORE(mutator, all, at[i], made);
    }
    uint32_t hashes[OBJECTS];
    FOR(round, 6) {
        FOR(i, OBJECTS) {
            tn_header *object = all->at[i];
            if (!object) continue;
            CHECK_EQ(object->host, i);
            if (i % 4 < 2) CHECK_EQ((uintptr_t)object % 16, 0);
            else CHECK(has_pattern((bytes *)object));
            if (i % 5 == round) hashes[i] = tn_hash(mutator, object);
            if (i % 5 < round) CHECK_EQ(tn_hash(mutator, object), hashes[i]);
            if (round >= 3 && i % 3 == round - 3) TN_STORE(mutator, all, at[i], NULL);
        }
        tn_collect(mutator, round < 2 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
    }
}

TEST(a_hash_survives_scavenges_promotion_and_compaction, EXACT) {
    pair *before = new_list(5000), *object = NULL;
    TN_ROOTS(mutator, &before, &object);
    collect_full();
    object = new_pair(7);
    uint32_t hash = tn_hash(mutator, object);
    while (!is_old(object)) {
        pair *was = object;
        collect_young();
        CHECK(object != was && is_pair(object, 7));
        CHECK_EQ(tn_hash(mutator, object), hash);
    }
    before = NULL;
    collect_full();
    CHECK(is_pair(object, 7));
    CHECK_EQ(tn_hash(mutator, object), hash);
}

/* Each grows by a word when it first moves, and only one word before them all comes free. */
TEST(compaction_makes_room_for_the_hashes_of_dense_objects, PRECISE | COLLECTS) {
    enum { LENGTH = 20000 };
    static uint32_t hashes[LENGTH + 1];
    void *gap = new_object(KLASS(.size = 8));
    pair *list = NULL;
    TN_ROOTS(mutator, &gap, &list);
    list = new_list(LENGTH);
    collect_full();
    for (pair *at = list; at; at = at->tail) hashes[at->value] = tn_hash(mutator, at);
    gap = NULL;
    FOR(round, 3) {
        collect_full();
        CHECK(is_list(list, LENGTH));
        for (pair *at = list; at; at = at->tail) CHECK_EQ(tn_hash(mutator, at), hashes[at->value]);
        for (pair *at = list; at; at = at->tail)
            if (at->value % 1000 == 0) TN_STORE(mutator, at, head, round ? NULL : at);
    }
}

static int compare_hashes(const void *left, const void *right) {
    return memcmp(left, right, sizeof(uint32_t));
}

TEST(hashes_spread_though_the_nursery_reuses_addresses, PRECISE) {
    enum { ROUNDS = 16, HASHES = 16384, BUCKETS = 64 };
    static uint32_t hashes[HASHES];
    size_t low[BUCKETS] = {0}, high[BUCKETS] = {0}, repeats = 0;
    FOR(i, HASHES) {
        if (i % (HASHES / ROUNDS) == 0) collect_young();
        hashes[i] = tn_hash(mutator, new_pair(0));
        low[hashes[i] % BUCKETS]++;
        high[hashes[i] >> 26]++;
    }
    FOR(i, BUCKETS) {
        CHECK_BETWEEN(low[i], HASHES / BUCKETS / 2, HASHES / BUCKETS * 2);
        CHECK_BETWEEN(high[i], HASHES / BUCKETS / 2, HASHES / BUCKETS * 2);
    }
    qsort(hashes, HASHES, sizeof *hashes, compare_hashes);
    FOR(i, HASHES - 1) repeats += hashes[i] == hashes[i + 1];
    CHECK_THAT(repeats, <, 8);
}

TEST(an_address_outside_the_heap_has_a_hash_and_is_not_written, ANY) {
    static pair outside;
    uint32_t hash = tn_hash(mutator, &outside), of_null = tn_hash(mutator, NULL);
    shake();
    CHECK_EQ(tn_hash(mutator, &outside), hash);
    CHECK_EQ(tn_hash(mutator, NULL), of_null);
    CHECK(is_zero(&outside, sizeof outside));
}
