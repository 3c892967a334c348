/* G1 marks what was reachable when the cycle started, so the barrier that matters is the one on
 * the store that cuts a path. */
#include "cycle.h"
#include "stores.h"

#define SNAPSHOT (G1_CYCLES | PRECISE)

enum { SMALL = 3, LARGE = 20000 };

static vector *black;
static void *root;

static void add_roots(void) {
    CHECK(tn_root_add(heap, &black, 1, "black") && tn_root_add(heap, &root, 1, "root"));
    black = new_vector(1);
}

/* A white vector holds the only reference to a list, which moves to the black one. */
static void cut_with(store_form *store, size_t length) {
    add_roots();
    root = new_vector(length);
    TN_STORE(mutator, (vector *)root, at[length - 1], new_list(5));
    tn_weak *list = watch(((vector *)root)->at[length - 1]);
    start_race(&black, &root);
    vector *white = cut_path();
    TN_STORE(mutator, black, at[0], white->at[length - 1]);
    store(white, length - 1, NULL);
    finish_cycle();
    CHECK(watched(list) == black->at[0]);
    shake();
    CHECK(is_list(black->at[0], 5));
}

#define TEST_CUT(form)                                                   \
    TEST(cut_with_##form, SNAPSHOT, STEPPED) { cut_with(form, SMALL); } \
    TEST(cut_in_a_large_array_with_##form, SNAPSHOT, STEPPED) { cut_with(form, LARGE); }
EACH_STORE_FORM(TEST_CUT)

TEST(a_cut_without_a_barrier_is_caught, SNAPSHOT, STEPPED, .options = "-XX:+VerifyAfterGC",
     .aborts = "verifying the remark & write barrier") {
    cut_with(plain_store, SMALL);
}

TEST(so_is_one_that_happens_to_lose_only_garbage, SNAPSHOT, STEPPED,
     .options = "-XX:+VerifyAfterGC", .aborts = "reachable when it started & write barrier") {
    add_roots();
    root = new_list(2);
    start_race(NULL, &root);
    ((pair *)cut_path())->tail = NULL;
    finish_cycle();
}

TEST(a_cut_with_a_tagged_store, SNAPSHOT, STEPPED) {
    typedef struct {
        tn_header header;
        void *payload;
        uint8_t tag;
    } cell;
    add_roots();
    root = new_object(KLASS(.size = sizeof(cell), REFERENCE_TAGS(1),
                            TAGGED({offsetof(cell, payload), offsetof(cell, tag)})));
    pair *list = new_list(5);
    tn_weak *weak = watch(list);
    tn_store_tagged(mutator, root, &((cell *)root)->payload, list, &((cell *)root)->tag, 1);
    start_race(&black, &root);
    cell *white = cut_path();
    TN_STORE(mutator, black, at[0], white->payload);
    tn_store_tagged(mutator, white, &white->payload, (void *)7, &white->tag, 0);
    finish_cycle();
    CHECK(is_list(watched(weak), 5));
}

/* Leaves a list old, and held only by what `hold` makes of it. Gives a handle on the list. */
static tn_weak *start_with_a_survivor(void *(*hold)(void *list)) {
    add_roots();
    tn_weak *list = watch(root = new_list(5));
    collect_full();
    root = hold(root);
    start_cycle();
    CHECK(!is_old(root));
    return list;
}

static void *hold_in_a_pair(void *list) {
    TN_ROOTS(mutator, &list);
    pair *holder = new_pair(0);
    holder->head = list;
    return holder;
}

static void *hold_in_a_pinned_pair(void *list) {
    pair *holder = hold_in_a_pair(list);
    CHECK(tn_pin(mutator, holder));
    return holder;
}

static void *hold_weakly(void *list) { return new_ref(TN_REF_WEAK, list, NULL, NULL); }

static void check_survivor_was_scanned(void *(*hold)(void *list)) {
    tn_weak *list = start_with_a_survivor(hold);
    finish_cycle();
    CHECK(is_list(watched(list), 5));
}

TEST(the_start_scans_survivors, SNAPSHOT | COPYING, STEPPED) {
    check_survivor_was_scanned(hold_in_a_pair);
}

TEST(the_start_scans_pinned_survivors, SNAPSHOT | COPYING, STEPPED) {
    check_survivor_was_scanned(hold_in_a_pinned_pair);
}

TEST(a_young_reference_keeps_its_old_referent_for_one_cycle, SNAPSHOT | COPYING, STEPPED) {
    check_survivor_was_scanned(hold_weakly);
    run_cycle();
    CHECK(!tn_ref_get(mutator, root));
}

/* ---- Reading what the snapshot never reached ---- */

/* Makes `root` old and drops it. Then, during marking, stores what `read` gives in the black
 * vector, which is a barrier only for the word that it replaces. */
static void check_read_survives(void *(*read)(void)) {
    tn_weak *weak = watch(root);
    pair *ballast = new_list(PATH_LENGTH);
    TN_ROOTS(mutator, &ballast);
    collect_full();
    root = NULL;
    start_cycle();
    mark_for_a_while();
    TN_STORE(mutator, black, at[0], read());
    finish_cycle();
    CHECK(black->at[0] && watched(weak) == black->at[0]);
}

static tn_weak *weak_handle;
static tn_handle *reference;

static void *read_handle(void) { return watched(weak_handle); }
static void *read_referent(void) { return tn_ref_get(mutator, tn_handle_get(reference)); }
static void *read_value(void) { return tn_ref_value(mutator, tn_handle_get(reference)); }
static void *read_symbol(void) { return tn_intern(mutator, bytes_klass, "name", 4); }

static void *read_finalized(void) {
    tn_finalizers_queue_all(mutator);
    CHECK_EQ(run_finalizers(), 1);
    void *revived = root;
    root = NULL;
    return revived;
}

TEST(reading_a_weak_handle_keeps_its_object, SNAPSHOT, STEPPED) {
    add_roots();
    weak_handle = watch(root = new_list(5));
    check_read_survives(read_handle);
    CHECK(is_list(black->at[0], 5));
}

TEST(reading_a_referent_keeps_it, SNAPSHOT, STEPPED) {
    add_roots();
    root = new_list(5);
    reference = tn_handle_new(mutator, new_ref(TN_REF_WEAK, root, NULL, NULL));
    check_read_survives(read_referent);
    CHECK(read_referent() == black->at[0]);
}

TEST(reading_an_ephemerons_value_keeps_it, SNAPSHOT, STEPPED) {
    add_roots();
    root = new_list(5);
    /* The value is its own key, so nothing but the read can keep it. */
    reference = tn_handle_new(mutator, new_ref(TN_REF_EPHEMERON, root, root, NULL));
    check_read_survives(read_value);
}

TEST(interning_keeps_what_it_finds, SNAPSHOT, STEPPED) {
    add_roots();
    root = read_symbol();
    check_read_survives(read_symbol);
}

TEST(running_a_finalizer_keeps_its_object, SNAPSHOT, STEPPED) {
    add_roots();
    CHECK(tn_finalizer_add(mutator, root = new_list(5), revive_into, &root));
    check_read_survives(read_finalized);
}

TEST(reading_a_weak_handle_in_a_loop_takes_no_memory, SNAPSHOT, STEPPED) {
    add_roots();
    weak_handle = watch(root = new_pair(1));
    collect_full();
    root = NULL;
    start_cycle();
    size_t before = resident_bytes();
    FOR(i, 4000000) CHECK(read_handle());
    CHECK_THAT(resident_bytes(), <, before + 2 * MIB);
    finish_cycle();
}

/* The collector itself moves the queue's old, white reference behind a newer one. */
TEST(queueing_a_young_reference_keeps_the_one_before_it, SNAPSHOT | COPYING, STEPPED) {
    add_roots();
    root = new_queue();
    void *first = NULL, *second = NULL;
    TN_ROOTS(mutator, &first, &second);
    first = new_list(5);
    tn_weak *list = watch(first);
    second = new_pair(0);
    first = new_ref(TN_REF_WEAK, second, first, root);
    second = NULL;
    collect_full();
    first = NULL;
    start_race(NULL, &root);
    void *queue = cut_path();
    second = new_pair(0);
    second = new_ref(TN_REF_WEAK, second, NULL, queue);
    collect_young();
    finish_cycle();
    CHECK(is_list(watched(list), 5));
}

TEST(weak_reads_that_never_stop_do_not_put_off_the_remark, SNAPSHOT | SLOW, STEPPED) {
    enum { NAMES = 200000, WINDOW = 10000 };
    vector *recent = new_vector(NAMES / 4), *window = NULL;
    TN_ROOTS(mutator, &recent, &window);
    window = new_vector(WINDOW);
    seed_case();
    FOR(i, 2 * NAMES) {
        size_t name = i < NAMES ? i : random_below(NAMES);
        TN_STORE(mutator, recent, at[i % (NAMES / 4)], tn_intern(mutator, bytes_klass, &name, 8));
        if (i >= NAMES) TN_STORE(mutator, window, at[i % WINDOW], new_array(bytes_klass, 2000));
    }
    CHECK_THAT(stats().committed, <, 150 * MIB);
}
