/* Soft, weak and phantom references, their queues, and weak handles. */
#include "harness.h"

static const tn_strength strengths[] = {TN_REF_SOFT, TN_REF_WEAK, TN_REF_PHANTOM, TN_REF_EPHEMERON};

static void check_strength(tn_strength strength) {
    void *queue = encode(new_queue(), 0), *referent = NULL, *reference = NULL;
    TN_ROOTS(mutator, &queue, &referent, &reference);
    referent = encode(new_pair(1), 1);
    void *value = encode(new_pair(2), 1);
    reference = encode(new_ref(strength, referent, value, decode(queue)), 0);
    ((tn_header *)decode(reference))->host = 77;
    shake();
    CHECK(is_pair(decode(referent), 1) && !tn_queue_poll(mutator, decode(queue)));
    CHECK_EQ(tn_ref_get(mutator, decode(reference)), strength == TN_REF_PHANTOM ? NULL : referent);
    value = tn_ref_value(mutator, decode(reference));
    CHECK(is_pair(decode(value), 2) && value == encode(decode(value), 1));

    referent = NULL;
    shake();
    bool cleared = collects() && strength != TN_REF_SOFT;
    void *found = tn_ref_get(mutator, decode(reference));
    CHECK(cleared || strength == TN_REF_PHANTOM ? !found : is_pair(decode(found), 1));
    value = tn_ref_value(mutator, decode(reference));
    CHECK(cleared && strength == TN_REF_EPHEMERON ? !value : is_pair(decode(value), 2));
    CHECK_EQ(tn_queue_poll(mutator, decode(queue)), cleared ? decode(reference) : NULL);
    shake();
    CHECK(!tn_queue_poll(mutator, decode(queue)));
    CHECK_EQ(((tn_header *)decode(reference))->host, 77);
}

static void check_every_strength(void) { FOR(i, COUNT(strengths)) check_strength(strengths[i]); }

TEST_ENCODINGS(every_strength, PRECISE, .stress = 1)

static void check_non_references_stay(void) {
    static pair outside;
    void *values[] = {lookalike(new_pair(0)), encode(&outside, 0)}, *reference = NULL;
    TN_ROOTS(mutator, &reference);
    FOR(i, COUNT(values)) {
        tn_weak *weak = tn_weak_new(mutator, values[i]);
        reference =
            encode(new_ref(i ? TN_REF_WEAK : TN_REF_EPHEMERON, values[i], values[i], NULL), 0);
        shake();
        CHECK_EQ(tn_ref_get(mutator, decode(reference)), values[i]);
        CHECK_EQ(tn_ref_value(mutator, decode(reference)), values[i]);
        CHECK_EQ(tn_weak_get(mutator, weak), values[i]);
    }
}

TEST_ENCODINGS(non_references_stay, PRECISE)

TEST(a_young_collection_clears_and_queues, FREES, .stress = 1) {
    void *queue = new_queue(), *reference = NULL;
    TN_ROOTS(mutator, &queue, &reference);
    FOR(old_queue, 2) {
        if (old_queue) collect_full();
        for (tn_strength strength = TN_REF_WEAK; strength <= TN_REF_EPHEMERON; strength++) {
            pair *referent = new_pair(1);
            reference = new_ref(strength, referent, NULL, queue);
            ((tn_header *)reference)->host = (uint16_t)strength;
            collect_newborn();
            CHECK(!tn_ref_get(mutator, reference));
            reference = NULL; /* Now the queue alone holds it. */
            collect_young();
            churn(KIB);
            tn_header *polled = tn_queue_poll(mutator, queue);
            CHECK(polled && polled->host == strength && !tn_queue_poll(mutator, queue));
        }
    }
}

TEST(a_young_collection_leaves_an_old_referent_alone, GENERATIONS | PRECISE) {
    void *held = new_pair(1);
    TN_ROOTS(mutator, &held);
    collect_full();
    held = new_ref(TN_REF_WEAK, held, NULL, NULL);
    collect_young();
    CHECK(is_pair(tn_ref_get(mutator, held), 1));
    collect_full();
    CHECK(!tn_ref_get(mutator, held));
}

/* References are born old, and the smaller pairs young. */
TEST(an_old_reference_follows_and_loses_a_young_referent, FREES, .stress = 1,
     .generations = "-XX:PretenureSizeThreshold=16") {
    const tn_klass *tiny = KLASS(.size = 8, .host_bits = 5);
    void *queue = new_queue(), *referent = NULL, *reference = NULL;
    TN_ROOTS(mutator, &queue, &referent, &reference);
    FOR(i, COUNT(strengths)) FOR(survived, 3) {
        referent = new_object(tiny);
        reference = new_ref(strengths[i], referent, NULL, queue);
        FOR(age, survived) {
            collect_young();
            CHECK_EQ(tn_ref_get(mutator, reference),
                     strengths[i] == TN_REF_PHANTOM ? NULL : referent);
        }
        referent = NULL;
        collect_young();
        collect_full();
        if (strengths[i] == TN_REF_SOFT) CHECK(tn_is(tn_ref_get(mutator, reference), tiny));
        else CHECK_EQ(tn_queue_poll(mutator, queue), reference);
    }
}

TEST(an_old_reference_keeps_a_young_value, PRECISE, .stress = 1) {
    void *referent = new_pair(0), *reference = NULL;
    TN_ROOTS(mutator, &referent, &reference);
    FOR(i, COUNT(strengths)) {
        reference = new_ref(strengths[i], referent, NULL, NULL);
        collect_full();
        pair *young = new_pair(i);
        tn_ref_set_value(mutator, reference, young);
        shake();
        CHECK(is_pair(tn_ref_value(mutator, reference), i));
    }
}

TEST(a_reference_keeps_its_queue, FREES, .stress = 1) {
    void *referent = new_pair(0), *reference = NULL;
    TN_ROOTS(mutator, &referent, &reference);
    void *queue = new_queue();
    tn_weak *weak = watch(queue);
    reference = new_ref(TN_REF_WEAK, referent, NULL, queue);
    shake();
    CHECK(queue = watched(weak));
    TN_ROOTS(mutator, &queue);
    referent = NULL;
    collect_full();
    CHECK_EQ(tn_queue_poll(mutator, queue), reference);
}

TEST(references_that_are_cleared_by_hand_or_dead_join_no_queue, FREES, .stress = 1) {
    void *queue = new_queue(), *referent = NULL, *reference = NULL;
    TN_ROOTS(mutator, &queue, &referent, &reference);
    FOR(i, COUNT(strengths)) {
        referent = new_pair(1);
        tn_weak *weak = watch(referent);
        new_ref(strengths[i], referent, NULL, queue);
        reference = new_ref(strengths[i], referent, NULL, queue);
        tn_ref_clear(mutator, reference);
        CHECK(!tn_ref_get(mutator, reference));
        referent = NULL;
        collect_full();
        CHECK(!watched(weak) && !tn_queue_poll(mutator, queue));
    }
}

enum { SHARED = 4000 };
static void *shared_queue;
static atomic_int times_polled[SHARED];

static void drain_shared_queue(size_t index) {
    for (void *reference; (reference = tn_queue_poll(mutator, shared_queue));) {
        uint64_t number = ((pair *)tn_ref_value(mutator, reference))->value;
        times_polled[number]++;
        if (number % 1000 == index) collect_young();
    }
}

TEST(threads_share_a_queue, FREES, .stress = 500) {
    vector *references = new_vector(SHARED);
    pair *referent = NULL;
    TN_ROOTS(mutator, &references, &referent, &shared_queue);
    shared_queue = new_queue();
    FOR(i, SHARED) {
        referent = new_pair(0);
        pair *number = new_pair(i);
        TN_STORE(mutator, references, at[i],
                 new_ref(TN_REF_PHANTOM, referent, number, shared_queue));
    }
    referent = NULL;
    collect_full();
    references = NULL;
    run_threads(drain_shared_queue, 4);
    FOR(i, SHARED) CHECK_EQ(times_polled[i], 1);
}

TEST(a_stack_word_keeps_a_referent, ANY, .stress = 1) {
    pair *referent = new_pair(1);
    void *reference = new_ref(TN_REF_WEAK, referent, NULL, NULL);
    tn_weak *weak = watch(referent);
    shake();
    CHECK(tn_ref_get(mutator, reference) == referent && watched(weak) == referent);
}

TEST(an_unknown_strength_is_refused, ANY) {
    CHECK_REFUSED(tn_ref_new(mutator, TN_REF_EPHEMERON + 1, NULL, NULL, NULL), "tn_strength");
    CHECK_REFUSED(tn_ref_new(mutator, UINT32_MAX, NULL, NULL, NULL), "tn_strength");
}

TEST(other_objects_are_refused_as_references_and_queues, ANY) {
    pair *other = new_pair(0);
    CHECK_REFUSED(tn_ref_get(mutator, other), "reference");
    CHECK_REFUSED(tn_queue_poll(mutator, other), "queue");
    CHECK_REFUSED(tn_ref_new(mutator, TN_REF_WEAK, other, NULL, other), "queue");
}

/* ---- Soft ---- */

TEST(a_soft_array_gives_way_to_a_larger_one, FREES, .options = "-Xmx10m", .stress = 1) {
    void *soft = new_ref(TN_REF_SOFT, new_bytes(5 * MIB), NULL, NULL);
    TN_ROOTS(mutator, &soft);
    collect_full();
    churn(stressed() ? KIB : 20 * MIB);
    CHECK(has_pattern(tn_ref_get(mutator, soft)));
    CHECK(has_pattern(new_bytes(6 * MIB)));
    CHECK(!tn_ref_get(mutator, soft));
}

TEST(soft_references_are_cleared_least_recently_used_first, FREES, .options = "-Xmx10m",
     .stress = 3) {
    enum { CACHED = 16, SIZE = 8 * REGION - 64 };
    vector *cache = new_vector(CACHED), *hoard = NULL;
    void *queue = NULL;
    TN_ROOTS(mutator, &cache, &hoard, &queue);
    hoard = new_vector(2 * CACHED);
    queue = new_queue();
    tn_weak *arrays[CACHED];
    FOR(i, CACHED) {
        void *array = new_array(bytes_klass, SIZE);
        arrays[i] = watch(array);
        TN_STORE(mutator, cache, at[i], new_ref(TN_REF_SOFT, array, NULL, queue));
    }
    seed_case();
    size_t *uses = shuffled(CACHED), cleared = 0;
    FOR(i, CACHED) CHECK(tn_ref_get(mutator, cache->at[uses[i]]));
    for (size_t hoarded = 0; cleared < CACHED / 2; hoarded++) {
        TN_STORE(mutator, hoard, at[hoarded], new_array(bytes_klass, SIZE));
        size_t before = cleared;
        while (tn_queue_poll(mutator, queue)) cleared++;
        CHECK_THAT(cleared - before, <=, CACHED / 4 + CACHED / 8); /* Ahead of need, and on it. */
        FOR(i, CACHED) CHECK_EQ(!watched(arrays[uses[i]]), i < cleared);
    }
}

TEST(all_soft_references_go_before_the_heap_is_full, FREES, .options = "-Xmx4m") {
    vector *cache = new_vector(100);
    pair *list = NULL, *strong = NULL;
    TN_ROOTS(mutator, &cache, &list, &strong);
    FOR(i, 100) TN_STORE(mutator, cache, at[i], new_ref(TN_REF_SOFT, new_list(500), NULL, NULL));
    strong = tn_ref_get(mutator, cache->at[0]);
    CHECK_THAT(fill_heap(&list), >=, PAIRS_IN(3 * MIB));
    FOR(i, 100) CHECK_EQ(tn_ref_get(mutator, cache->at[i]), i ? NULL : strong);
}

TEST(a_soft_cache_of_many_times_the_heap_never_runs_out, FREES, .options = "-Xmx4m") {
    enum { ENTRIES = 400 };
    vector *cache = new_vector(ENTRIES);
    TN_ROOTS(mutator, &cache);
    FOR(i, ENTRIES)
        TN_STORE(mutator, cache, at[i], new_ref(TN_REF_SOFT, new_list(1000), NULL, NULL));
    CHECK(!tn_ref_get(mutator, cache->at[0]));
    CHECK(is_list(tn_ref_get(mutator, cache->at[ENTRIES - 1]), 1000));
}

/* ---- Weak handles ---- */

static void check_weak_handles(void) {
    enum { HANDLES = 1500 };
    static void *strong[HANDLES];
    static tn_weak *weak[HANDLES];
    CHECK(tn_root_add(heap, strong, HANDLES, "strong"));
    FOR(round, 2) { /* The second reuses the handles of the first. */
        FOR(i, HANDLES) {
            void *value = encode(new_pair(i), i / 3);
            CHECK(weak[i] = tn_weak_new(mutator, value));
            strong[i] = i % 3 ? value : NULL;
        }
        collect_newborn();
        FOR(i, HANDLES) CHECK_EQ(tn_weak_get(mutator, weak[i]), strong[i]);
        FOR(i, HANDLES) if (i % 3 == 1) strong[i] = NULL;
        shake();
        FOR(i, HANDLES) {
            CHECK_EQ(tn_weak_get(mutator, weak[i]), strong[i]);
            tn_weak_free(mutator, weak[i]);
        }
    }
    tn_weak_free(mutator, NULL);
    CHECK(!*tn_last_error());
}

TEST_ENCODINGS(weak_handles, FREES, .stress = 200)
