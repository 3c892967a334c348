/* Values that live as long as their keys. */
#include "harness.h"

TEST(a_value_that_points_at_its_key_is_collected, FREES, .stress = 1) {
    pair *key = NULL;
    void *ephemeron = NULL;
    TN_ROOTS(mutator, &key, &ephemeron);
    FOR(old, 2) {
        key = new_pair(1);
        pair *value = new_pair(2);
        value->head = key;
        tn_weak *weak = watch(value);
        ephemeron = new_ref(TN_REF_EPHEMERON, key, value, NULL);
        if (old) shake();
        CHECK_EQ(((pair *)tn_ref_value(mutator, ephemeron))->head, key);
        key = NULL;
        (old ? collect_full : collect_newborn)();
        CHECK(!tn_ref_get(mutator, ephemeron) && !tn_ref_value(mutator, ephemeron));
        CHECK(!watched(weak));
    }
}

TEST(a_dead_ephemeron_keeps_no_value, FREES, .stress = 1) {
    pair *key = new_pair(1);
    TN_ROOTS(mutator, &key);
    pair *value = new_pair(2);
    tn_weak *weak = watch(value);
    new_ref(TN_REF_EPHEMERON, key, value, NULL);
    collect_newborn();
    CHECK(!watched(weak));
}

TEST(a_value_may_be_another_ephemeron_or_a_weak_referent, FREES, .stress = 1) {
    pair *key = new_pair(1);
    void *outer = NULL, *weak = NULL;
    TN_ROOTS(mutator, &key, &outer, &weak);
    outer = new_pair(2);
    weak = new_ref(TN_REF_WEAK, outer, NULL, NULL);
    FOR(depth, 2) outer = new_ref(TN_REF_EPHEMERON, key, outer, NULL);
    shake();
    CHECK(is_pair(tn_ref_get(mutator, weak), 2));
    CHECK_EQ(tn_ref_value(mutator, tn_ref_value(mutator, outer)), tn_ref_get(mutator, weak));
    key = NULL;
    collect_full();
    CHECK(!tn_ref_get(mutator, weak));
}

/* Each value is the next key, and the table lists the links in a random order. */
static void check_chain(tn_collection kind, bool rooted) {
    size_t length = stressed() ? 3000 : verifying() ? 20000 : 100000, *places = shuffled(length);
    vector *table = new_vector(length);
    pair *first = NULL, *key = NULL, *next = NULL;
    TN_ROOTS(mutator, &table, &first, &key, &next);
    first = key = new_pair(0);
    FOR(i, length) {
        next = new_pair(i + 1);
        TN_STORE(mutator, table, at[places[i]], new_ref(TN_REF_EPHEMERON, key, next, NULL));
        key = next;
    }
    key = next = NULL;
    if (!rooted) first = NULL;
    tn_collect(mutator, stressed() && !rooted ? TN_COLLECT_FULL : kind);
    churn(REGION);
    key = first;
    FOR(i, length) {
        CHECK_EQ(tn_ref_get(mutator, table->at[places[i]]), key);
        key = tn_ref_value(mutator, table->at[places[i]]);
        CHECK(rooted ? is_pair(key, i + 1) : !key);
    }
}

#define CHAIN(name, flags, kind)                                                         \
    TEST(name, flags, .options = "-Xms128m", .generations = "-Xmn64m", .stress = 1000) { \
        seed_case();                                                                     \
        check_chain(kind, true);                                                         \
        check_chain(kind, false);                                                        \
    }

CHAIN(a_shuffled_chain_resolves_in_a_young_collection, GENERATIONS | PRECISE, TN_COLLECT_YOUNG)
CHAIN(a_shuffled_chain_resolves_in_a_full_collection, FREES, TN_COLLECT_FULL)

TEST(a_finalizable_key_keeps_its_value_until_it_is_gone_for_good, FREES, .stress = 1) {
    pair *key = NULL;
    void *ephemeron = NULL;
    TN_ROOTS(mutator, &key, &ephemeron);
    FOR(old, 2) {
        key = new_pair(1);
        CHECK(tn_finalizer_add(mutator, key, revive_into, &key));
        pair *value = new_pair(2);
        ephemeron = new_ref(TN_REF_EPHEMERON, key, value, NULL);
        if (old) collect_full();
        key = NULL;
        shake();
        CHECK_EQ(run_finalizers(), 1);
        CHECK(is_pair(key, 1) && tn_ref_get(mutator, ephemeron) == key);
        CHECK(is_pair(tn_ref_value(mutator, ephemeron), 2));
        key = NULL;
        collect_full();
        CHECK(!tn_ref_get(mutator, ephemeron) && !tn_ref_value(mutator, ephemeron));
    }
}

TEST(a_finalizable_value_waits_for_its_key, FREES, .stress = 1) {
    static atomic_int finalized;
    pair *key = new_pair(1);
    void *ephemeron = NULL;
    TN_ROOTS(mutator, &key, &ephemeron);
    pair *value = new_pair(2);
    CHECK(tn_finalizer_add(mutator, value, count_finalizing, &finalized));
    ephemeron = new_ref(TN_REF_EPHEMERON, key, value, NULL);
    shake();
    CHECK_EQ(run_finalizers(), 0);
    key = NULL;
    collect_full();
    CHECK(run_finalizers() == 1 && !tn_ref_value(mutator, ephemeron));
}
