/* Each barrier lets an old object hold the only reference to a young one. */
#include "stores.h"

static void check_form(store_form *store) {
    static const size_t lengths[] = {3, 1000, 20000};
    FOR(i, COUNT(lengths)) {
        const size_t places[] = {0, lengths[i] / 2, lengths[i] - 1};
        vector *holder = new_vector(lengths[i]);
        TN_ROOTS(mutator, &holder);
        FOR(round, 4) {
            if (round == 1) collect_full();
            FOR(p, COUNT(places)) {
                pair *young = new_pair(round + p);
                store(holder, places[p], young);
            }
            FOR(age, 2) { /* The slot stays remembered while its object is young. */
                collect_young();
                churn(KIB);
                FOR(p, COUNT(places)) CHECK(is_pair(holder->at[places[p]], round + p));
            }
        }
    }
}

#define TEST_FORM(name)                                    \
    TEST(name, PRECISE, .stress = 3) { check_form(name); } \
    TEST(name##_and_copying, EXACT) { check_form(name); }
EACH_STORE_FORM(TEST_FORM)

TEST(copy_may_overlap_and_fill_covers_its_count, PRECISE, .stress = 30) {
    vector *holder = new_vector(400);
    TN_ROOTS(mutator, &holder);
    collect_full();
    FOR(i, 150) TN_STORE(mutator, holder, at[i], new_pair(i));
    tn_copy(mutator, holder, &holder->at[70], holder->at, 150 * sizeof(void *));
    pair *filler = new_pair(999);
    tn_fill(mutator, holder, &holder->at[221], filler, 178);
    tn_fill(mutator, holder, &holder->at[400], filler, 0);
    tn_copy(mutator, holder, &holder->at[400], holder->at, 0);
    shake();
    FOR(i, 220) CHECK(is_pair(holder->at[i], i < 70 ? i : i - 70));
    FOR(i, 178) CHECK(is_pair(holder->at[221 + i], 999));
    CHECK(!holder->at[220] && !holder->at[399]);
}

TEST(a_range_barrier_skips_the_plain_words_in_its_range, EXACT | LOOKALIKES) {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    collect_full();
    pair *young = new_pair(1), image = {.tail = young, .value = (uintptr_t)young};
    tn_copy(mutator, holder, &holder->head, &image.head, sizeof(pair) - sizeof(tn_header));
    collect_young();
    CHECK(holder->tail != young && is_pair(holder->tail, 1));
    CHECK_EQ(holder->value, young);
}

TEST(the_store_macro_evaluates_the_value_and_then_the_object_once, PRECISE, .stress = 1) {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    uint64_t step = 0;
    TN_STORE(mutator, (step *= 10, holder), head, new_pair(++step));
    CHECK_EQ(step, 10);
    CHECK(is_pair(TN_STORE(mutator, holder, tail, holder->head), 1));
}

TEST(a_store_into_an_object_outside_the_heap_is_plain, ANY) {
    static pair outside;
    TN_ROOTS(mutator, &outside.head);
    TN_STORE(mutator, &outside, head, new_pair(1));
    shake();
    CHECK(is_pair(outside.head, 1));
}

TEST(promotion_remembers_references_to_objects_that_stay_young, EXACT,
     .options = "-XX:MaxTenuringThreshold=2") {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    FOR(i, 2) collect_young();
    TN_STORE(mutator, holder, head, new_pair(1));
    collect_young();
    CHECK(is_old(holder) && !is_old(holder->head));
    shake();
    CHECK(is_pair(holder->head, 1));
}

TEST(stores_hashes_and_registration_never_collect, PRECISE | COLLECTS,
     .options = "-XX:GCStressInterval=1") {
    vector *holder = new_vector(4);
    TN_ROOTS(mutator, &holder);
    collect_full();
    void *young = new_pair(1);
    uint64_t before = collections();
    store_form *const forms[] = {store_function, bulk_copy, bulk_fill, object_barrier};
    FOR(i, COUNT(forms)) forms[i](holder, i, young);
    tn_hash(mutator, young);
    tn_handle_free(mutator, tn_handle_new(mutator, young));
    CHECK(tn_root_add(heap, &young, 1, NULL) && tn_root_remove(heap, &young));
    CHECK_EQ(collections(), before);
}

TEST(rewriting_one_old_slot_uses_bounded_memory, PRECISE | COLLECTS) {
    vector *holder = new_vector(1);
    TN_ROOTS(mutator, &holder);
    collect_full();
    pair *young = new_pair(1);
    size_t before = resident_bytes();
    FOR(i, 1000000) (i % 2 ? store_function : bulk_fill)(holder, 0, young);
    FOR(i, 1000000) object_barrier(holder, 0, young);
    CHECK_THAT(resident_bytes(), <, before + 3 * MIB);
    shake();
    CHECK(is_pair(holder->at[0], 1));
}

/* A run of stores has the rest of its card logged, but nothing past the end of the array. */
TEST(an_old_array_that_is_filled_in_order_keeps_its_referents, GENERATIONS | PRECISE) {
    vector *array = NULL;
    bytes *after = NULL;
    TN_ROOTS(mutator, &array, &after);
    for (size_t length = 3; length < 300; length += 37) {
        array = new_vector(length);
        after = new_bytes(512);
        collect_full();
        FOR(i, length) TN_STORE(mutator, array, at[i], new_pair(i));
        collect_young();
        churn(MIB);
        FOR(i, length) CHECK(is_pair(array->at[i], i));
        CHECK(has_pattern(after));
    }
}
