/* References, finalizers, owned klasses and the rest, when a cycle decides what is dead. */
#include "cycle.h"

static void *roots[8];
static vector *black;

static void add_roots(void) {
    CHECK(tn_root_add(heap, roots, COUNT(roots), "roots") && tn_root_add(heap, &black, 1, "black"));
    black = new_vector(2);
}

/* Makes all that is live old, and then drops the first root. */
static void let_die_old(void) {
    collect_full();
    roots[0] = NULL;
}

/* Starts a cycle and marks `black`. */
static void start_marking(void) { start_race_for_list(&black); }

/* ---- References ---- */

TEST(a_cycle_clears_and_queues_what_is_not_soft, EXACT_CYCLES, STEPPED) {
    enum { QUEUE = 1, FIRST = 2, STRENGTHS = 4 };
    add_roots();
    roots[QUEUE] = new_queue();
    roots[0] = new_vector(STRENGTHS);
    FOR(strength, STRENGTHS) {
        pair *referent = new_pair(strength);
        TN_STORE(mutator, (vector *)roots[0], at[strength], referent);
        roots[FIRST + strength] = new_ref(strength, referent, NULL, roots[QUEUE]);
    }
    collect_full();
    run_cycle();
    CHECK(!tn_queue_poll(mutator, roots[QUEUE]));
    CHECK(is_pair(tn_ref_get(mutator, roots[FIRST + TN_REF_WEAK]), TN_REF_WEAK));
    roots[0] = NULL;
    run_cycle();
    CHECK(is_pair(tn_ref_get(mutator, roots[FIRST + TN_REF_SOFT]), TN_REF_SOFT));
    for (void *cleared; (cleared = tn_queue_poll(mutator, roots[QUEUE]));) {
        CHECK(!tn_ref_get(mutator, cleared));
        FOR(i, STRENGTHS) if (roots[FIRST + i] == cleared) roots[FIRST + i] = NULL;
    }
    FOR(strength, STRENGTHS) CHECK_EQ(!roots[FIRST + strength], strength != TN_REF_SOFT);
}

TEST(a_referent_that_is_read_and_stored_during_marking_survives, EXACT_CYCLES, STEPPED) {
    add_roots();
    roots[0] = new_list(5);
    roots[1] = new_ref(TN_REF_WEAK, roots[0], NULL, NULL);
    start_race(&black, &roots[0]);
    cut_path();
    TN_STORE(mutator, black, at[0], tn_ref_get(mutator, roots[1]));
    finish_cycle();
    CHECK(tn_ref_get(mutator, roots[1]) == black->at[0] && is_list(black->at[0], 5));
}

TEST(a_reference_made_during_marking_does_not_keep_its_referent, EXACT_CYCLES, STEPPED) {
    add_roots();
    start_marking();
    roots[0] = new_ref(TN_REF_WEAK, cut_path(), NULL, NULL);
    finish_with_floating_garbage();
    CHECK(!tn_ref_get(mutator, roots[0]));
}

/* The reference is born old and white, and the collector itself stores it in the black queue. */
TEST(a_reference_that_a_young_collection_queues_during_marking_survives, EXACT_CYCLES, STEPPED,
     .options = "-XX:PretenureSizeThreshold=16") {
    add_roots();
    roots[1] = new_queue();
    start_race_for_list(&roots[1]);
    void *referent = new_object(KLASS(.size = 8));
    roots[0] = new_ref(TN_REF_WEAK, referent, cut_path(), roots[1]);
    collect_young();
    CHECK(is_old(roots[0]) && !tn_ref_get(mutator, roots[0]));
    roots[0] = NULL;
    check_list_survives();
    CHECK(is_pair(tn_ref_value(mutator, tn_queue_poll(mutator, roots[1])), 3));
}

/* A race for the key of an ephemeron, which is the second root. Gives a handle on its value. */
static tn_weak *start_race_for_key(void) {
    add_roots();
    roots[0] = new_pair(1);
    pair *value = new_list(5);
    tn_weak *weak = watch(value);
    roots[1] = new_ref(TN_REF_EPHEMERON, roots[0], value, NULL);
    start_race(&black, &roots[0]);
    return weak;
}

TEST(a_key_that_is_found_late_keeps_its_value, EXACT_CYCLES, STEPPED) {
    tn_weak *value = start_race_for_key();
    TN_STORE(mutator, black, at[0], cut_path());
    finish_cycle();
    CHECK(is_list(watched(value), 5) && tn_ref_value(mutator, roots[1]) == watched(value));
}

TEST(a_key_that_dies_during_marking_takes_its_value, EXACT_CYCLES, STEPPED) {
    tn_weak *value = start_race_for_key();
    cut_path();
    finish_with_floating_garbage();
    CHECK(!watched(value) && !tn_ref_value(mutator, roots[1]));
}

TEST(a_value_that_is_read_during_marking_outlives_its_key, EXACT_CYCLES, STEPPED) {
    tn_weak *value = start_race_for_key();
    cut_path();
    TN_STORE(mutator, black, at[0], tn_ref_value(mutator, roots[1]));
    finish_with_floating_garbage();
    CHECK(is_list(watched(value), 5) && !tn_ref_get(mutator, roots[1]));
}

/* ---- Weak handles, interning and pins ---- */

TEST(a_weak_handle_gives_its_object_until_the_remark_and_never_after, CMS_CYCLES | PRECISE, STEPPED) {
    add_roots();
    tn_weak *weak = watch(roots[0] = new_pair(1));
    let_die_old();
    start_cycle();
    CHECK(is_pair(watched(weak), 1));
    finish_marking();
    CHECK(!watched(weak));
}

static bytes *intern_name(void) {
    bytes *name = tn_intern(mutator, bytes_klass, "name", 4);
    CHECK(name && !memcmp(name->at, "name", 4));
    return name;
}

static void intern_a_marked_name(void) {
    add_roots();
    roots[0] = intern_name();
    ((tn_header *)roots[0])->host = 1;
}

TEST(a_white_symbol_that_is_interned_again_survives, EXACT_CYCLES, STEPPED) {
    intern_a_marked_name();
    start_race(&black, &roots[0]);
    cut_path();
    TN_STORE(mutator, black, at[0], intern_name());
    finish_cycle();
    CHECK(intern_name() == black->at[0] && intern_name()->header.header.host);
}

TEST(a_dead_symbol_is_not_found_before_it_is_swept, EXACT_CYCLES, STEPPED) {
    intern_a_marked_name();
    let_die_old();
    start_cycle();
    finish_marking();
    CHECK(!intern_name()->header.header.host);
}

TEST(a_pin_holds_through_cycles_until_it_is_undone, EXACT_CYCLES, STEPPED) {
    pair *pinned = new_list(5);
    CHECK(tn_pin(mutator, pinned));
    tn_weak *weak = watch(pinned);
    FOR(i, 2) run_cycle();
    CHECK(watched(weak) == pinned && is_list(pinned, 5) && tn_unpin(mutator, pinned));
    run_cycle();
    CHECK(!watched(weak));
}

TEST(a_word_that_points_at_the_unswept_dead_revives_nothing, EXACT_CYCLES, STEPPED) {
    static void *word;
    add_roots();
    CHECK(tn_root_add_ambiguous(heap, &word, sizeof word, "word"));
    roots[0] = new_list(PAIRS_IN(2 * MIB));
    collect_full();
    void *dead = roots[0];
    roots[0] = NULL;
    start_cycle();
    finish_marking();
    word = dead;
    collect_young();
    finish_cycle();
    run_cycle();
    CHECK_THAT(stats().used, <, MIB);
}

/* ---- Finalizers ---- */

TEST(a_cycle_finalizes_and_the_next_one_cleans, EXACT_CYCLES, STEPPED) {
    atomic_int cleaned = 0;
    add_roots();
    roots[0] = new_list(100);
    CHECK(tn_finalizer_add(mutator, roots[0], revive_into, &roots[1]));
    CHECK(tn_cleaner_add(mutator, roots[0], count_cleaning, &cleaned));
    CHECK(tn_external_add(mutator, roots[0], KIB));
    let_die_old();
    FOR(i, 2) run_cycle(); /* The queue keeps it through the second. */
    CHECK(run_finalizers() == 1 && is_list(roots[1], 100) && stats().external == KIB);
    roots[1] = NULL;
    run_cycle();
    CHECK(run_finalizers() == 1 && cleaned == 1 && !stats().external);
}

TEST(a_finalizer_that_is_added_during_marking_is_queued, EXACT_CYCLES, STEPPED) {
    add_roots();
    start_marking();
    CHECK(tn_finalizer_add(mutator, cut_path(), revive_into, &roots[0]));
    finish_with_floating_garbage();
    CHECK_EQ(stats().pending_finalizers, 1);
    shake();
    CHECK(run_finalizers() == 1 && is_list(roots[0], 3));
}

TEST(a_young_object_that_awaits_its_finalizer_keeps_a_white_one, EXACT_CYCLES, STEPPED) {
    add_roots();
    start_marking();
    pair *young = new_pair(1);
    young->head = cut_path();
    CHECK(tn_finalizer_add(mutator, young, revive_into, &roots[0]));
    collect_young();
    CHECK_EQ(stats().pending_finalizers, 1);
    check_list_survives();
    CHECK(run_finalizers() == 1 && is_list(((pair *)roots[0])->head, 3));
}

/* ---- Owned klasses ---- */

/* The first root becomes its owner, and its static slot holds a list. */
static const tn_klass *new_klass_with_a_static(void) {
    add_roots();
    roots[0] = new_pair(1);
    const tn_klass *klass =
        tn_klass_new_owned(mutator, roots[0], &(tn_klass_desc){.size = 16, .static_count = 1});
    CHECK(klass);
    *tn_klass_statics(klass) = new_list(5);
    return klass;
}

TEST(a_cycle_unloads_a_klass_once_its_owner_and_instances_are_dead, EXACT_CYCLES, STEPPED) {
    const tn_klass *klass = new_klass_with_a_static();
    tn_weak *statics = watch(*tn_klass_statics(klass));
    roots[1] = new_object(klass);
    let_die_old();
    run_cycle();
    CHECK(!stats().klasses_unloaded && is_list(watched(statics), 5));
    roots[1] = NULL;
    run_cycle();
    CHECK(stats().klasses_unloaded == 1 && !watched(statics));
}

TEST(an_instance_made_during_marking_keeps_a_white_owner, EXACT_CYCLES, STEPPED) {
    const tn_klass *klass = new_klass_with_a_static();
    tn_weak *owner = watch(roots[0]), *statics = watch(*tn_klass_statics(klass));
    start_race(&black, &roots[0]);
    TN_STORE(mutator, black, at[0], new_object(klass));
    cut_path();
    finish_cycle();
    CHECK(!stats().klasses_unloaded && is_pair(watched(owner), 1) && is_list(watched(statics), 5));
}

TEST(hide_in_a_static_slot_of_an_owned_klass, EXACT_CYCLES, STEPPED) {
    const tn_klass *klass = new_klass_with_a_static();
    start_race_for_list(&roots[0]);
    *tn_klass_statics(klass) = cut_path();
    check_list_survives();
}

TEST(a_klass_loaded_during_marking_keeps_its_statics, EXACT_CYCLES, STEPPED) {
    start_race_for_list(NULL);
    const tn_klass *klass = new_klass_with_a_static();
    *tn_klass_statics(klass) = cut_path();
    check_list_survives();
}
