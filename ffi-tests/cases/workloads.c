/* Shapes of program that strain the allocator or the sizing policy. */
#include "harness.h"

#define STEADY .cycles = NO_PAUSE_GOAL

/* The verifier's time goes with the live data and the collections. */
static size_t scaled(size_t count) { return verifying() ? count / 8 : count; }

static void check_filled(const bytes *array, unsigned char with) {
    if (!array) return;
    CHECK(tn_is(array, bytes_klass) && array->at[0] == with);
    CHECK(!memcmp(array->at, array->at + 1, tn_array_length(array) - 1));
}

TEST(arrays_of_random_sizes_in_a_tight_heap_stay_whole, FREES, .options = "-Xmx8m") {
    static bytes *table[20000];
    seed_case();
    CHECK(tn_root_add(heap, table, COUNT(table), "table"));
    FOR(i, scaled(320000)) {
        size_t index = random_below(COUNT(table));
        size_t length = random_below(1000) ? 40 + random_below(480) : 20000;
        check_filled(table[index], (unsigned char)index);
        table[index] = NULL;
        table[index] = tn_alloc_array(mutator, bytes_klass, length);
        if (table[index]) memset(table[index]->at, (unsigned char)index, length);
        else CHECK(!moves()); /* Only compaction can promise a hole that is large enough. */
    }
    FOR(i, COUNT(table)) check_filled(table[i], (unsigned char)i);
}

static const tn_klass *aligned_klass;

static size_t random_length(void) {
    size_t dice = random_below(1000);
    return dice < 1 ? 9000 : dice < 8 ? 2500 : dice < 100 ? 100 : 2 + random_below(20);
}

/* Each vector starts with a pair that holds its hash, or 0, and ends with itself. */
static void renew_vectors(size_t thread) {
    enum { SLOTS = 3000 };
    seed_random(thread + 1);
    vector *table = new_vector(SLOTS);
    FOR(i, scaled(40000)) {
        size_t index = random_below(SLOTS);
        vector *held = table->at[index];
        if (held) {
            uint64_t hash = ((pair *)held->at[0])->value;
            CHECK_EQ(held->at[tn_array_length(held) - 1], held);
            CHECK(is_pair(held->at[0], hash ? tn_hash(mutator, held) : 0));
            CHECK(!tn_is(held, aligned_klass) || (uintptr_t)held % 16 == 0);
        }
        if (!held || random_below(2)) {
            held = new_array(random_below(2) ? aligned_klass : vector_klass, random_length());
            held->at[tn_array_length(held) - 1] = held;
        }
        TN_STORE(mutator, held, at[0], new_pair(random_below(2) ? tn_hash(mutator, held) : 0));
        TN_STORE(mutator, table, at[index], held);
    }
}

TEST(threads_mix_sizes_alignments_and_hashes_in_a_tight_heap, COLLECTS | OWN_HEAP) {
    open_heap(moves() ? "-Xmx10m" : "-Xmx20m");
    aligned_klass =
        KLASS(.size = sizeof(vector), .element_size = 8, ELEMENT_REFS(0), .alignment = 16);
    run_threads(renew_vectors, 4);
}

static pair *first, *last;

static NOINLINE void enqueue(size_t count) {
    FOR(i, count) {
        pair *added = new_pair(last->value + 1);
        TN_STORE(mutator, last, tail, added);
        last = added;
        if (last->value - first->value == 100) first = first->tail;
    }
}

/* One stale word in the library's own frames would hold every node since. */
TEST(a_short_queue_stays_short_with_conservative_stacks, COLLECTS, STEADY, .options = "-Xmx16m") {
    CHECK(tn_root_add(heap, &first, 1, "first") && tn_root_add(heap, &last, 1, "last"));
    first = last = new_pair(0);
    enqueue(scaled(4000000));
    CHECK_EQ(last->value - first->value, 99);
    if (moves()) CHECK(!stats().full_collections && stats().promoted < MIB);
}

TEST(holes_too_small_to_use_do_not_count_as_room, FREES, STEADY) {
    const tn_klass *tiny = KLASS(.size = 16);
    size_t length = scaled(2000000);
    TN_ROOTS(mutator, &first);
    FOR(i, length) {
        pair *added = new_pair(i + 1);
        added->tail = first;
        first = added;
        new_object(tiny);
    }
    FOR(i, length) new_pair(i);
    CHECK(is_list(first, length));
    CHECK_THAT(collections(), <, 100);
}

TEST(pretenured_garbage_has_room_after_eden_has_grown, GENERATIONS | PRECISE, STEADY,
     .options = "-XX:PretenureSizeThreshold=1k") {
    TN_ROOTS(mutator, &first);
    first = new_list(scaled(150000));
    new_list(scaled(3000000));
    uint64_t before = collections();
    FOR(i, scaled(100000)) new_array(bytes_klass, 2000);
    CHECK_THAT(collections() - before, <, 150);
    CHECK(is_list(first, scaled(150000)));
}

TEST(a_slowly_growing_soft_cache_does_not_thrash, FREES, STEADY, .options = "-Xmx8m") {
    static void *cache[8192];
    size_t count = verifying() ? COUNT(cache) * 5 / 8 : COUNT(cache);
    CHECK(tn_root_add(heap, cache, COUNT(cache), "cache"));
    FOR(i, count) {
        cache[i] = new_ref(TN_REF_SOFT, new_bytes(2 * KIB), NULL, NULL);
        churn(14 * KIB);
    }
    CHECK(has_pattern(tn_ref_get(mutator, cache[count - 1])));
    CHECK_THAT(stats().full_collections, <, 100);
}

TEST(blocks_of_many_sizes_use_eden_well, FREES, STEADY) {
    size_t asked = 0;
    seed_case();
    FOR(i, scaled(200000)) {
        size_t size = i % 8 ? random_below(248) : (256 + random_below(256)) << random_below(6);
        new_block(size, true);
        asked += size;
    }
    CHECK_THAT(stats().allocated, <, 2 * asked);
    CHECK_THAT(collections(), <, asked / MIB);
}
