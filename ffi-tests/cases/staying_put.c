/* Pins, immovable klasses, collectors that move nothing, and registered ambiguous roots. */
#include "harness.h"

TEST(pins_count_and_keep_an_object_alive_and_in_place, PRECISE | NO_ADAPTING, .stress = 1) {
    FOR(old, 2) {
        pair *before = new_list(20), *object = NULL;
        TN_ROOTS(mutator, &before, &object);
        object = new_list(5);
        if (old) collect_full();
        pair *pinned = object;
        tn_weak *weak = watch(pinned);
        before = object = NULL;
        FOR(i, 3) CHECK(tn_pin(mutator, pinned));
        FOR(i, 3) {
            TN_STORE(mutator, pinned, head, new_pair(i));
            shake();
            CHECK(watched(weak) == pinned && is_list(pinned, 5) && is_pair(pinned->head, i));
            CHECK(tn_unpin(mutator, pinned));
        }
        CHECK_REFUSED(tn_unpin(mutator, pinned), "pinned");
        collect_full();
        CHECK_EQ(!watched(weak), collects());
    }
}

TEST(an_unpinned_object_moves_again, EXACT) {
    pair *object = new_pair(1), *was = object;
    TN_ROOTS(mutator, &object);
    CHECK(tn_pin(mutator, object));
    collect_young();
    CHECK(object == was && tn_unpin(mutator, object));
    collect_young();
    CHECK(object != was && is_pair(object, 1));
}

static void check_pins_take_plain_addresses(void) {
    bytes *pinned = new_bytes(100);
    void *root = encode(pinned, 1);
    TN_ROOTS(mutator, &root);
    CHECK(tn_pin(mutator, pinned));
    shake();
    CHECK(root == encode(pinned, 1) && has_pattern(pinned));
}

TEST_ENCODINGS(pins_take_plain_addresses, PRECISE | NO_ADAPTING)

enum { THREADS = 4, PINS = 300 };
static pair *pinned_by[THREADS][PINS];

static void pin_many(size_t thread) {
    FOR(i, PINS) {
        CHECK(tn_pin(mutator, pinned_by[thread][i] = new_pair(i)));
        churn(KIB);
        if (i % 100 == thread) collect_young();
    }
}

TEST(pins_outlive_their_thread_and_any_thread_undoes_them, PRECISE, .stress = 200) {
    run_threads(pin_many, THREADS);
    shake();
    FOR(thread, THREADS) FOR(i, PINS)
        CHECK(is_pair(pinned_by[thread][i], i) && tn_unpin(mutator, pinned_by[thread][i]));
}

TEST(only_objects_of_the_heap_are_pinned, ANY) {
    static pair outside;
    CHECK_REFUSED(tn_pin(mutator, &outside), "heap");
    CHECK(!tn_pin(mutator, NULL));
}

/* Keeps objects of `klass` among garbage, through every kind of collection, and then drops them. */
static void check_never_moved(const tn_klass *klass) {
    enum { OBJECTS = 600 };
    static vector *born_at[OBJECTS];
    static uint32_t hashes[OBJECTS];
    vector *all = new_vector(OBJECTS);
    TN_ROOTS(mutator, &all);
    FOR(i, OBJECTS) {
        new_bytes(i);
        TN_STORE(mutator, all, at[i], born_at[i] = new_array(klass, i == 7 ? 9000 : 1 + i % 40));
        hashes[i] = tn_hash(mutator, born_at[i]);
    }
    tn_weak *weak = watch(born_at[0]);
    FOR(round, 3) {
        for (size_t i = round; i < OBJECTS; i++)
            if (all->at[i]) TN_STORE(mutator, born_at[i], at[0], new_pair(i + round));
        shake();
        FOR(i, OBJECTS) {
            if (i % 4 < round) continue;
            CHECK(all->at[i] == born_at[i] && is_pair(born_at[i]->at[0], i + round));
            CHECK_EQ(tn_hash(mutator, born_at[i]), hashes[i]);
            if (i % 4 == round) TN_STORE(mutator, all, at[i], NULL);
        }
    }
    CHECK_EQ(!watched(weak), collects());
}

static const tn_klass *immovable_vectors(void) {
    return KLASS(.size = sizeof(vector), .element_size = 8, ELEMENT_REFS(0), .immovable = true);
}

TEST(immovable_objects_never_move_but_die, PRECISE | NO_ADAPTING, .stress = 100) {
    check_never_moved(immovable_vectors());
}

TEST(immovable_garbage_is_reclaimed, FREES, .options = "-Xmx2m") {
    const tn_klass *fixed = KLASS(.size = sizeof(pair), .immovable = true, .alignment = 16);
    const tn_klass *array = immovable_vectors();
    FOR(i, 20000) {
        CHECK_EQ((uintptr_t)TN_NEW(mutator, pair, fixed) % 16, 0);
        CHECK(is_zero(((vector *)new_array(array, 50))->at, 400));
    }
    CHECK_THAT(stats().allocated, >, 8 * MIB);
}

TEST(no_object_moves_unless_the_collector_may_move_it, PRECISE | BLOCKS, .stress = 100) {
    check_never_moved(vector_klass);
}

TEST(without_moving_survivors_are_promoted_in_place, PRECISE | GENERATIONS,
     .options = "-XX:-MoveObjects", .stress = 100) {
    check_never_moved(vector_klass);
    pair *young = new_pair(1), *was = young;
    TN_ROOTS(mutator, &young);
    tn_weak *weak = watch(new_pair(2));
    uint64_t full = stats().full_collections;
    collect_young();
    CHECK(young == was && is_old(young) && !watched(weak));
    CHECK(stats().full_collections == full && !stats().compactions && !stats().survivor_used);
}

TEST(mark_sweep_has_one_generation_and_watches_nothing, PRECISE | BLOCKS | COLLECTS) {
    vector *small = new_vector(1), *large = NULL;
    TN_ROOTS(mutator, &small, &large);
    large = new_vector(REGION);
    CHECK(!is_old(large));
    collect_young();
    CHECK(!tn_watched_(small) && !tn_watched_(large));
    CHECK(stats().full_collections == 1 && !stats().young_collections && !stats().compactions);
}

/* ---- Ambiguous roots ---- */

static void check_words_hold(void *volatile *words) {
    bytes *array = new_bytes(100);
    words[0] = &array->at[51];
    pair *list = new_list(10);
    words[1] = encode(list, 1);
    words[2] = (void *)(mutator->heap_base + mutator->heap_size / 2);
    shake();
    CHECK(has_pattern(array) && is_list(list, 10));
    CHECK(words[0] == &array->at[51] && words[1] == encode(list, 1));
}

TEST(an_ambiguous_range_holds_objects_in_place_until_removed, PRECISE | NO_ADAPTING, .stress = 1) {
    void **range = calloc(4, sizeof *range);
    CHECK(tn_root_add_ambiguous(heap, range, 3 * sizeof *range, "range"));
    check_words_hold(range);
    tn_weak *inside = watch(range[1]), *beyond = watch(range[3] = new_pair(0));
    collect_full();
    CHECK(watched(inside) && !watched(beyond) == collects());
    CHECK(tn_root_remove(heap, range));
    collect_full();
    CHECK_EQ(!watched(inside), collects());
    CHECK_REFUSED(tn_root_add_ambiguous(heap, NULL, 8, "nowhere"), "NULL");
}

TEST(static_data_is_a_root_only_once_it_is_registered, PRECISE | NO_ADAPTING, .stress = 3) {
    static void *volatile zeroed[3], *volatile initialised[3] = {&heap};
    tn_weak *weak = watch(zeroed[0] = new_pair(0));
    collect_full();
    CHECK_EQ(!watched(weak), collects());
    tn_root_add_static_data(heap);
    check_words_hold(zeroed);
    check_words_hold(initialised);
}

/* ---- Disabling collections ---- */

TEST(disabling_nests_and_stops_every_collection, PRECISE, .options = "-Xmx64m", .stress = 100) {
    FOR(i, 2) tn_collect_disable(heap);
    pair *unrooted = new_pair(1);
    FOR(i, 2) {
        churn(10 * MIB);
        shake();
        CHECK(is_pair(unrooted, 1) && !collections());
        CHECK(tn_collect_enable(heap));
    }
    CHECK_REFUSED(tn_collect_enable(heap), "disable");
    CHECK(!collections());
    collect_full();
    CHECK_EQ(stats().used < MIB, collects());
}

TEST(a_disabled_heap_grows_to_its_limit_and_recovers, FREES, .options = "-Xmx16m") {
    tn_collect_disable(heap);
    pair *unrooted = NULL;
    CHECK_THAT(fill_heap(&unrooted), >=, PAIRS_IN(15 * MIB));
    CHECK(!collections() && tn_collect_enable(heap));
    CHECK(has_pattern(new_bytes(8 * MIB)));
}
