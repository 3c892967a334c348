/* G1's mixed collections: every kind of reference follows an old object that moves. */
#include "fiber.h"
#include "sparse.h"
#include "stores.h"

#define ROOMY .options = "-Xms32m -XX:G1HeapWastePercent=0 " NO_PAUSE_GOAL

enum { SIZE = 4 * MIB, PERCENT = 10, KEPT = PAIRS_IN(SIZE) * PERCENT / 100 };

static vector *holder;

static void add_holder(void) {
    CHECK(tn_root_add(heap, &holder, 1, "holder"));
    holder = new_vector(KEPT);
}

static void finish_and_check(void) {
    finish_cycle();
    CHECK_THAT(check_kept(), >, KEPT * 9 / 10);
}

static void check_holder(void) { FOR(i, KEPT) CHECK(holder->at[i] == kept->at[i]); }

TEST(mixed_collections_compact_old_space, MIXING, STEPPED, ROOMY) {
    make_sparse(SIZE, PERCENT);
    uint32_t hashes = 0;
    FOR(i, KEPT) hashes += tn_hash(mutator, kept->at[i]);
    uint64_t promoted = stats().promoted;
    start_cycle();
    finish_and_check();
    FOR(i, KEPT) hashes -= tn_hash(mutator, kept->at[i]);
    CHECK(!hashes && stats().promoted == promoted && !stats().remembered_set_bytes);
    CHECK_THAT(stats().old_used, <, MIB);
    CHECK_THAT(regions_holding(kept), <, SIZE / REGION / 5);
}

/* ---- Stores after the sets are built ---- */

static void store_late(store_form *store) {
    add_holder();
    make_sparse(SIZE, PERCENT);
    start_mixing();
    FOR(i, KEPT) store(holder, i, kept->at[i]);
    finish_and_check();
    check_holder();
}

TEST(a_late_store_is_remembered, MIXING, STEPPED, ROOMY) { store_late(store_macro); }
TEST(a_late_bulk_store_is_remembered, MIXING, STEPPED, ROOMY) { store_late(bulk_copy); }
TEST(a_late_whole_object_store_is_remembered, MIXING, STEPPED, ROOMY) { store_late(object_barrier); }

TEST(a_late_store_without_a_barrier_is_caught, MIXING, STEPPED,
     .options = "-Xms32m -XX:+VerifyBeforeGC", .aborts = "no remembered set & write barrier") {
    store_late(plain_store);
}

TEST(stores_at_every_step_of_the_rebuild_are_remembered, MIXING, STEPPED, ROOMY) {
    add_holder();
    make_sparse(SIZE, PERCENT);
    start_cycle();
    finish_marking();
    size_t next = 0;
    for (; tn_collect_step(mutator, 1); next++) {
        TN_STORE(mutator, holder, at[next * 31], kept->at[next * 31]);
        if (next % 8 == 0) collect_young();
    }
    CHECK_BETWEEN(next, 100, KEPT / 31);
    FOR(i, next) CHECK(holder->at[i * 31] == kept->at[i * 31]);
    CHECK(check_kept());
}

TEST(a_young_holder_is_updated_and_then_remembered, MIXING | NO_ADAPTING, STEPPED,
     .options = "-Xms32m -XX:G1HeapWastePercent=0 -XX:MaxTenuringThreshold=2") {
    add_holder();
    make_sparse(SIZE, PERCENT);
    start_mixing();
    FOR(i, KEPT) {
        pair *young = new_pair(0);
        young->head = kept->at[i];
        TN_STORE(mutator, holder, at[i], young);
    }
    finish_and_check();
    FOR(i, KEPT) CHECK(is_old(holder->at[i]) && ((pair *)holder->at[i])->head == kept->at[i]);
}

TEST(candidates_that_refer_to_each_other_stay_linked, MIXING, STEPPED, ROOMY) {
    make_sparse(SIZE, PERCENT);
    seed_case();
    size_t *order = shuffled(KEPT);
    FOR(i, KEPT) TN_STORE(mutator, (pair *)kept->at[i], head, kept->at[order[i]]);
    start_mixing();
    FOR(i, KEPT) TN_STORE(mutator, (pair *)kept->at[order[i]], tail, kept->at[i]);
    finish_and_check();
    FOR(i, KEPT) {
        pair *from = kept->at[i], *to = kept->at[order[i]];
        CHECK(from->head == to && to->tail == from);
    }
}

/* ---- Holders outside the heap ---- */

static void *outside[KEPT];

static void trace_outside(tn_visitor *visitor, void *object, void *data) {
    (void)object, (void)data;
    tn_visit_range(visitor, outside, KEPT);
}

TEST(a_trace_callbacks_slots_follow, MIXING, STEPPED, ROOMY) {
    void *owner = new_object(KLASS(.size = 8, .trace = trace_outside));
    TN_ROOTS(mutator, &owner);
    make_sparse(SIZE, PERCENT);
    tn_barrier_object(mutator, owner);
    FOR(i, KEPT / 2) outside[i] = kept->at[i];
    start_mixing();
    tn_barrier_object(mutator, owner);
    FOR(i, KEPT) outside[i] = kept->at[i];
    finish_and_check();
    FOR(i, KEPT) CHECK(outside[i] == kept->at[i]);
}

static void sweep_outside(tn_visitor *visitor, tn_weak_phase phase, bool young, void *data) {
    (void)data;
    if (phase != TN_WEAK_SWEEP || young) return;
    FOR(i, KEPT) if (!tn_survives(visitor, &outside[i])) outside[i] = NULL;
}

TEST(a_weak_hook_that_skips_young_collections_sees_mixed_ones, MIXING, STEPPED, ROOMY) {
    make_sparse(SIZE, PERCENT);
    FOR(i, KEPT) outside[i] = kept->at[i];
    tn_heap_set_weak_hook(heap, sweep_outside, NULL);
    start_cycle();
    finish_and_check();
    FOR(i, KEPT) CHECK(outside[i] == kept->at[i]);
}

TEST(handles_references_statics_and_fibers_follow, MIXING, STEPPED, ROOMY) {
    enum { EVERY = 500, SOME = KEPT / EVERY };
    tn_handle *handles[SOME];
    tn_weak *weaks[SOME];
    fiber *fibers[SOME];
    add_holder();
    void **statics = tn_klass_statics(KLASS(.size = 8, .static_count = SOME));
    make_sparse(SIZE, PERCENT);
    FOR(i, SOME) {
        void **at = &kept->at[i * EVERY]; /* A large vector stays in place. */
        handles[i] = tn_handle_new(mutator, at[0]);
        weaks[i] = watch(at[1]);
        statics[i] = at[2];
        TN_STORE(mutator, holder, at[i],
                 new_ref(i % 2 ? TN_REF_WEAK : TN_REF_EPHEMERON, at[3], at[4], NULL));
        fibers[i] = start_fiber(wait_for_mail, i * EVERY + 5);
        tn_fiber_touch(mutator, fibers[i]->handle);
        *fibers[i]->mailbox = at[5];
    }
    start_cycle();
    finish_and_check();
    FOR(i, SOME) {
        void **at = &kept->at[i * EVERY];
        CHECK(tn_handle_get(handles[i]) == at[0] && watched(weaks[i]) == at[1] && statics[i] == at[2]);
        CHECK(tn_ref_get(mutator, holder->at[i]) == at[3] && tn_ref_value(mutator, holder->at[i]) == at[4]);
        CHECK(*fibers[i]->mailbox == at[5]);
        finish_fiber(fibers[i]);
    }
}

TEST(what_dies_after_the_remark_is_finalized_by_a_mixed_collection, MIXING, STEPPED, ROOMY) {
    atomic_int finalized = 0;
    make_sparse(SIZE, PERCENT);
    FOR(i, KEPT) CHECK(tn_finalizer_add(mutator, kept->at[i], count_finalizing, &finalized));
    collect_young();
    start_cycle();
    finish_marking();
    FOR(i, KEPT / 2) TN_STORE(mutator, kept, at[2 * i], NULL);
    finish_cycle();
    CHECK_BETWEEN(run_finalizers(), KEPT / 2 * 9 / 10, KEPT / 2);
    collect_full();
    run_finalizers();
    CHECK_EQ(finalized, KEPT / 2);
    check_kept();
}

/* ---- Staying in place ---- */

TEST(pinned_objects_stay_and_their_neighbours_go, MIXING, STEPPED, ROOMY) {
    make_sparse(SIZE, PERCENT);
    static char *inside;
    inside = (char *)kept->at[1] + 9;
    CHECK(tn_root_add_ambiguous(heap, &inside, sizeof inside, "inside"));
    FOR(i, KEPT / 100) CHECK(tn_pin(mutator, kept->at[i * 100]));
    FOR(i, KEPT - 1) TN_STORE(mutator, (pair *)kept->at[i], head, kept->at[i + 1]);
    start_cycle();
    finish_and_check();
    CHECK(!has_moved(1) && !stats().promotion_failures);
    FOR(i, KEPT / 100) CHECK(!has_moved(i * 100) && tn_unpin(mutator, kept->at[i * 100]));
    FOR(i, KEPT - 1) CHECK(((pair *)kept->at[i])->head == kept->at[i + 1]);
}

/* The heap is full to its last region when the mixed collections come. */
static void fail_to_evacuate(store_form *store) {
    add_holder();
    make_sparse(SIZE, PERCENT);
    FOR(i, KEPT - 1) TN_STORE(mutator, (pair *)kept->at[i], head, kept->at[i + 1]);
    start_cycle();
    finish_marking();
    while (!stats().remembered_set_bytes) CHECK(tn_collect_step(mutator, 1));
    tn_collect_disable(heap);
    pair *filler = NULL;
    TN_ROOTS(mutator, &filler);
    size_t length = fill_heap(&filler);
    CHECK(tn_collect_enable(heap));
    while (!stats().mixed_collections) CHECK(tn_collect_step(mutator, 1000));
    CHECK(stats().promotion_failures && !check_kept());
    FOR(i, KEPT) store(holder, i, kept->at[i]);
    finish_cycle();
    check_holder();
    FOR(i, KEPT - 1) CHECK(((pair *)kept->at[i])->head == kept->at[i + 1]);
    CHECK(is_list(filler, length));

    filler = NULL;
    start_cycle();
    finish_and_check();
    check_holder();
}

#define TIGHT "-Xms8m -Xmx8m -XX:G1HeapWastePercent=0 "

TEST(an_evacuation_failure_loses_nothing, MIXING, STEPPED, .options = TIGHT) {
    fail_to_evacuate(store_macro);
}

TEST(a_missing_barrier_after_an_evacuation_failure_is_caught, MIXING, STEPPED,
     .options = TIGHT "-XX:+VerifyBeforeGC", .aborts = "no remembered set & write barrier") {
    fail_to_evacuate(plain_store);
}

/* ---- Limits ---- */

TEST(remembered_sets_keep_under_three_percent, MIXING, STEPPED,
     .options = "-Xms24m -Xmx24m -XX:G1HeapWastePercent=0") {
    enum { COPIES = 16 };
    make_sparse(2 * SIZE, PERCENT);
    vector *many = new_vector(2 * KEPT * COPIES);
    TN_ROOTS(mutator, &many);
    FOR(i, 2 * KEPT * COPIES) TN_STORE(mutator, many, at[i], kept->at[i / COPIES]);
    start_cycle();
    uint64_t most = 0;
    while (tn_collect_step(mutator, 1))
        if (stats().remembered_set_bytes > most) most = stats().remembered_set_bytes;
    CHECK_BETWEEN(most, 24 * MIB / 50, 24 * MIB * 3 / 100);
    CHECK_BETWEEN(check_kept(), 1, KEPT);
    FOR(i, 2 * KEPT * COPIES) CHECK(many->at[i] == kept->at[i / COPIES]);
}

TEST(a_popular_object_stays_and_what_it_refers_to_still_moves, MIXING, STEPPED, ROOMY) {
    enum { FANS = 100000, POPULAR = KEPT / 2 };
    make_sparse(SIZE, PERCENT);
    vector *fans = new_vector(FANS);
    TN_ROOTS(mutator, &fans);
    tn_fill(mutator, fans, fans->at, kept->at[POPULAR], FANS);
    FOR(i, KEPT) TN_STORE(mutator, (pair *)kept->at[i], head, kept->at[i * 101 % KEPT]);
    start_cycle();
    finish_cycle();
    CHECK(!has_moved(POPULAR) && check_kept() > KEPT * 8 / 10);
    FOR(i, KEPT) CHECK(((pair *)kept->at[i])->head == kept->at[i * 101 % KEPT]);
}

TEST(a_full_collection_ends_the_mixed_ones_at_any_step, MIXING | OWN_HEAP, STEPPED, ROOMY) {
    for (size_t steps = 0, done = 0; !done; steps++) {
        open_heap("");
        make_sparse(MIB, PERCENT);
        start_cycle();
        finish_marking();
        FOR(i, steps) if (!done) done = !tn_collect_step(mutator, 1000);
        shake();
        check_kept();
        CHECK(!stats().remembered_set_bytes);
    }
}

TEST(dead_large_objects_go_without_a_full_collection, G1_CYCLES | PRECISE, STEPPED,
     .options = "-Xmx32m") {
    vector *window = new_vector(12);
    TN_ROOTS(mutator, &window);
    FOR(i, 300) TN_STORE(mutator, window, at[i % 12], new_vector(MIB / 8));
    CHECK(stats().promoted > 100 * MIB && !stats().full_collections);
}

/* Each round fills a share of the table with objects of the next size, and then keeps one in ten. */
TEST(a_fragmenting_host_runs_in_half_as_much_again_as_its_live_data, MIXING, STEPPED,
     .options = "-Xmx36m") {
    enum { SURVIVORS = 38, BATCH = 5 * MIB };
    static const size_t sizes[] = {24, 400, 4400, 56, 1000, 12000, 160, 2200};
    /* What is live at the end of a round is a batch, and 38 tenths of one: 24 MiB. */
    vector *generations = new_vector(SURVIVORS), *batch = NULL;
    TN_ROOTS(mutator, &generations, &batch);
    FOR(round, verifying() ? 50 : 600) {
        size_t size = sizes[round % COUNT(sizes)], count = BATCH / (size + 24);
        batch = new_vector(count);
        FOR(i, count) TN_STORE(mutator, batch, at[i], new_bytes(size));
        TN_STORE(mutator, generations, at[round % SURVIVORS], new_vector(count / 10));
        vector *tenth = generations->at[round % SURVIVORS];
        FOR(i, count / 10) TN_STORE(mutator, tenth, at[i], batch->at[10 * i]);
    }
    FOR(i, SURVIVORS) FOR(j, tn_array_length(generations->at[i]))
        CHECK(has_pattern(((vector *)generations->at[i])->at[j]));
    CHECK(stats().mixed_collections && !stats().full_collections);
}

TEST(slow_evacuation_does_not_let_the_heap_grow, MIXING | SLOW, STEPPED,
     .options = "-Xmn16m -XX:G1MixedGCCountTarget=1000 -XX:G1HeapRegionSize=64k") {
    make_sparse(32 * MIB, PERCENT);
    start_mixing();
    vector *window = new_vector(10000);
    TN_ROOTS(mutator, &window);
    FOR(i, 400000) TN_STORE(mutator, window, at[i % 10000], new_array(bytes_klass, 2000));
    CHECK_THAT(stats().committed, <, 300 * MIB);
    check_kept();
}
