/* The lost-object race: the only reference to a white object moves to where the marker has been. */
#include "cycle.h"
#include "fiber.h"
#include "stores.h"

#define PRETENURE "-XX:PretenureSizeThreshold=1k"

enum { SMALL = 3, BORN_OLD = 200, LARGE = 20000 };

static vector *black;

static void start_race_with_vector(size_t length) {
    CHECK(tn_root_add(heap, &black, 1, "black"));
    black = new_vector(length);
    start_race_for_list(&black);
}

/* ---- In a black object ---- */

static void race(store_form *store, size_t length) {
    start_race_with_vector(length);
    store(black, length - 1, cut_path());
    check_list_survives();
}

#define TEST_RACE(form)                                                  \
    TEST(race_with_##form, EXACT_CYCLES, STEPPED) { race(form, SMALL); } \
    TEST(race_in_a_large_array_with_##form, EXACT_CYCLES, STEPPED) { race(form, LARGE); }
EACH_STORE_FORM(TEST_RACE)

#define CAUGHT .options = "-XX:+VerifyAfterGC", .aborts = "verifying the remark & write barrier"

TEST(race_without_a_barrier_is_caught, CMS_CYCLES | PRECISE, STEPPED, CAUGHT) { race(plain_store, SMALL); }

TEST(race_in_a_large_array_without_a_barrier_is_caught, CMS_CYCLES | PRECISE, STEPPED, CAUGHT) {
    race(plain_store, LARGE);
}

TEST(race_with_a_tagged_store, EXACT_CYCLES, STEPPED) {
    typedef struct {
        tn_header header;
        void *payload;
        uint8_t tag;
    } cell;
    cell *holder = new_object(KLASS(.size = sizeof(cell), REFERENCE_TAGS(1),
                                    TAGGED({offsetof(cell, payload), offsetof(cell, tag)})));
    TN_ROOTS(mutator, &holder);
    start_race_for_list(&holder);
    tn_store_tagged(mutator, holder, &holder->payload, cut_path(), &holder->tag, 1);
    check_list_survives();
}

TEST(race_with_a_references_value, EXACT_CYCLES, STEPPED) {
    /* Only precleaning makes a reference black, and an ephemeron's value is marked after that. */
    void *key = new_pair(0), *reference = NULL, *held = NULL;
    TN_ROOTS(mutator, &key, &reference, &held);
    held = new_list(PATH_LENGTH);
    reference = new_ref(TN_REF_EPHEMERON, key, held, NULL);
    tn_weak *white = watch(held = new_list(5));
    collect_full();
    held = NULL;
    start_cycle();
    mark_for_a_while();
    tn_ref_set_value(mutator, reference, watched(white));
    finish_cycle();
    CHECK(is_list(watched(white), 5));
}

static void store_and_detach(size_t index) { store_macro(black, index, cut_path()); }

TEST(race_with_a_thread_that_detaches, EXACT_CYCLES, STEPPED) {
    start_race_with_vector(SMALL);
    run_threads(store_and_detach, 1);
    check_list_survives();
}

TEST(race_with_no_young_collection_before_the_remark, CMS_CYCLES | PRECISE, STEPPED,
     .options = "-XX:-CMSScavengeBeforeRemark") {
    race(store_macro, SMALL);
}

static void race_past_young_collections(store_form *store) {
    start_race_with_vector(SMALL);
    store(black, 0, cut_path());
    FOR(i, 3) collect_young();
    check_list_survives();
}

TEST(a_young_collection_hands_a_card_to_the_cycle, EXACT_CYCLES, STEPPED) {
    race_past_young_collections(store_macro);
}

TEST(a_young_collection_hands_a_logged_object_to_the_cycle, EXACT_CYCLES, STEPPED) {
    race_past_young_collections(object_barrier);
}

/* ---- In a new object ---- */

/* The new object takes a plain store, and only the black one refers to it. */
static vector *hide_in_new_vector(size_t length) {
    start_race_with_vector(SMALL);
    vector *hider = new_vector(length);
    hider->at[length - 1] = cut_path();
    TN_STORE(mutator, black, at[0], hider);
    return hider;
}

TEST(hide_in_young, EXACT_CYCLES, STEPPED) {
    CHECK(!is_old(hide_in_new_vector(SMALL)));
    check_list_survives();
}

TEST(hide_in_young_that_the_remark_promotes, CMS_CYCLES | PRECISE, STEPPED,
     .options = "-XX:-CMSScavengeBeforeRemark") {
    CHECK(!is_old(hide_in_new_vector(SMALL)));
    check_list_survives();
}

TEST(hide_in_young_that_ages_and_is_promoted, EXACT_CYCLES | COPYING, STEPPED) {
    hide_in_new_vector(SMALL);
    size_t age = 0;
    for (; !is_old(black->at[0]); age++) collect_young();
    CHECK_THAT(age, >, 1);
    check_list_survives();
}

TEST(hide_in_young_that_is_pinned_for_a_while, EXACT_CYCLES, STEPPED) {
    vector *hider = hide_in_new_vector(SMALL);
    CHECK(tn_pin(mutator, hider));
    FOR(i, 16) collect_young();
    CHECK(black->at[0] == hider && is_old(hider) && tn_unpin(mutator, hider));
    check_list_survives();
}

TEST(hide_in_born_old, EXACT_CYCLES, STEPPED, .options = PRETENURE) {
    hide_in_new_vector(BORN_OLD);
    CHECK_EQ(stats().eden_used, 0);
    check_list_survives();
}

TEST(hide_in_a_new_large_array, EXACT_CYCLES, STEPPED) {
    hide_in_new_vector(LARGE);
    check_list_survives();
}

TEST(objects_born_old_at_every_step_survive, EXACT_CYCLES, STEPPED, .options = PRETENURE) {
    enum { MOST = 500 };
    static bytes *born[MOST];
    CHECK(tn_root_add(heap, born, MOST, "born"));
    pair *ballast = new_list(PAIRS_IN(MIB));
    TN_ROOTS(mutator, &ballast);
    size_t count = 0, after_the_remark = 0;
    start_cycle();
    while (tn_collect_step(mutator, stats().cycles ? 1 : 500)) {
        CHECK_THAT(count, <, MOST);
        born[count] = new_bytes(count % 16 ? 2 * KIB : REGION);
        count++;
        after_the_remark += stats().cycles;
    }
    CHECK_BETWEEN(after_the_remark, 1, count - 1);
    FOR(i, 1000) new_array(bytes_klass, 2 * KIB);
    FOR(i, count) CHECK(has_pattern(born[i]));
}

/* ---- In a root ---- */

static void *root;

static void hide_in(void **slot) {
    start_race_for_list(NULL);
    *slot = cut_path();
    check_list_survives();
}

TEST(hide_in_a_global_root, EXACT_CYCLES, STEPPED) {
    CHECK(tn_root_add(heap, &root, 1, "root"));
    hide_in(&root);
}

TEST(hide_in_a_frame, EXACT_CYCLES, STEPPED) {
    TN_ROOTS(mutator, &root);
    hide_in(&root);
}

TEST(hide_in_an_ambiguous_root, EXACT_CYCLES, STEPPED) {
    CHECK(tn_root_add_ambiguous(heap, &root, sizeof root, "root"));
    hide_in(&root);
}

TEST(hide_in_a_scanning_hook, EXACT_CYCLES, STEPPED) {
    tn_heap_set_scan_hook(heap, tn_visit, &root);
    hide_in(&root);
}

TEST(hide_in_a_static_slot, EXACT_CYCLES, STEPPED) {
    hide_in(tn_klass_statics(KLASS(.size = 8, .static_count = 1)));
}

TEST(hide_in_a_stack_word, CYCLES, STEPPED) {
    start_race_for_list(NULL);
    void *local = cut_path();
    check_list_survives();
    tn_keep_alive(local);
}

TEST(hide_in_a_new_handle, EXACT_CYCLES, STEPPED) {
    start_race_for_list(NULL);
    CHECK(tn_handle_new(mutator, cut_path()));
    check_list_survives();
}

TEST(hide_in_a_pin, EXACT_CYCLES, STEPPED) {
    start_race_for_list(NULL);
    CHECK(tn_pin(mutator, cut_path()));
    check_list_survives();
}

TEST(hide_in_a_parked_fiber, EXACT_CYCLES, STEPPED) {
    fiber *parked = start_fiber(wait_for_mail, 3);
    start_race_for_list(NULL);
    tn_fiber_touch(mutator, parked->handle);
    *parked->mailbox = cut_path();
    collect_young(); /* After which young collections skip it again. */
    check_list_survives();
    finish_fiber(parked);
}

static void take_the_white_list(fiber *self) {
    pair *list = cut_path();
    TN_ROOTS(mutator, &list);
    park(self);
    CHECK(is_pair(list, 3));
}

TEST(hide_in_a_new_fiber, EXACT_CYCLES, STEPPED) {
    start_race_for_list(NULL);
    fiber *parked = start_fiber(take_the_white_list, 0);
    check_list_survives();
    finish_fiber(parked);
}
