/* A host's own weak table, kept through the weak hook. */
#include "harness.h"

enum { ENTRIES = 60 };

/* Each value lives as long as its key. */
static struct {
    void *key, *value;
} table[ENTRIES];
/* Dropped when weak references are, and revived at that point. */
static void *dropped_early, *revived;
static bool was_revived;

/* A letter for each call: capitals in a full collection. */
static char phases[1024];

static void keep_table(tn_visitor *visitor, tn_weak_phase phase, bool young, void *data) {
    CHECK_EQ(data, table);
    size_t calls = strlen(phases);
    if (calls + 1 < sizeof phases) phases[calls] = (young ? "mcs" : "MCS")[phase];
    switch (phase) {
    case TN_WEAK_MARK:
        FOR(i, ENTRIES)
            if (tn_survives(visitor, &table[i].key)) tn_visit(visitor, &table[i].value);
        break;
    case TN_WEAK_CLEAR:
        if (!tn_survives(visitor, &dropped_early)) dropped_early = NULL;
        was_revived |= !tn_survives(visitor, &revived);
        tn_visit(visitor, &revived);
        break;
    case TN_WEAK_SWEEP:
        FOR(i, ENTRIES) {
            if (tn_survives(visitor, &table[i].key)) CHECK(tn_survives(visitor, &table[i].value));
            else table[i].key = table[i].value = NULL;
        }
        if (!tn_survives(visitor, &dropped_early)) FAIL("it survived the clearing");
        if (!tn_survives(visitor, &revived)) FAIL("it was revived");
    }
}

static const char *phases_of(void (*collection)(void)) {
    memset(phases, 0, sizeof phases);
    collection();
    return phases;
}

TEST(the_phases_come_in_order_until_the_hook_is_removed, PRECISE) {
    tn_heap_set_weak_hook(heap, keep_table, table);
    /* The verifier reads the table through a sweep of its own, before and after. */
    const char *young = verifying() ? "^Sm+cm*s+S$" : "^m+cm*s+$";
    const char *full = !collects() ? "^S?$" : verifying() ? "^SM+CM*S+$" : "^M+CM*S+$";
    phases_of(collect_young);
    CHECK_MATCHES(phases, has_generations() ? young : full);
    phases_of(collect_full);
    CHECK_MATCHES(phases, full);
    tn_heap_set_weak_hook(heap, NULL, NULL);
    CHECK(!*phases_of(shake));
}

/* Each value is the key of the entry before, so that one call resolves only one link. */
static void check_hooked_table(void) {
    static void *root, *garbage;
    CHECK(tn_root_add(heap, &root, 1, "root") && tn_root_add(heap, &garbage, 1, "garbage"));
    tn_heap_set_weak_hook(heap, keep_table, table);
    garbage = encode(new_bytes(20 * KIB), 0);
    collect_full();
    FOR(i, ENTRIES) {
        void *key = encode(new_pair(i), i);
        table[i].value = root;
        table[i].key = root = key;
    }
    FOR(step, 5) {
        if (step == 3) garbage = NULL; /* Compaction then moves the rest. */
        tn_collect(mutator, step < 2 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
        churn(2 * KIB);
        CHECK_EQ(table[ENTRIES - 1].key, root);
        FOR(i, ENTRIES) {
            CHECK(is_pair(decode(table[i].key), i));
            CHECK_EQ(table[i].key, encode(decode(table[i].key), i));
            CHECK_EQ(table[i].value, i ? table[i - 1].key : NULL);
        }
    }
    root = table[ENTRIES / 2].key;
    collect_full();
    FOR(i, ENTRIES) CHECK(i > ENTRIES / 2 ? !table[i].key : is_pair(decode(table[i].key), i));
}

TEST_ENCODINGS(hooked_table, FREES, .stress = 7)

TEST(a_young_collection_drops_young_keys_and_keeps_old_ones, GENERATIONS | PRECISE) {
    tn_heap_set_weak_hook(heap, keep_table, table);
    pair *old = new_pair(0);
    TN_ROOTS(mutator, &old);
    collect_full();
    table[0].key = old;
    table[0].value = new_pair(1);
    table[1].key = new_pair(2);
    old = NULL;
    collect_young();
    CHECK(is_pair(table[0].key, 0) && is_pair(table[0].value, 1) && !table[1].key);
}

TEST(the_hook_clears_before_finalizers_revive_and_sweeps_after, FREES, .stress = 1) {
    tn_heap_set_weak_hook(heap, keep_table, table);
    pair *object = new_pair(1);
    TN_ROOTS(mutator, &object);
    table[0].key = dropped_early = object;
    table[0].value = new_pair(2);
    CHECK(tn_finalizer_add(mutator, object, revive_into, &object));
    object = NULL;
    collect_newborn();
    CHECK(!dropped_early && run_finalizers() == 1);
    CHECK(table[0].key == object && is_pair(table[0].value, 2));
}

TEST(the_hook_revives_objects_of_its_own, FREES, .stress = 1) {
    tn_heap_set_weak_hook(heap, keep_table, table);
    table[0].key = revived = new_list(20);
    tn_weak *weak = watch(revived);
    table[0].value = new_pair(2);
    shake();
    CHECK(was_revived && is_list(revived, 20) && !watched(weak));
    CHECK(table[0].key == revived && is_pair(table[0].value, 2));
}

TEST(the_hook_and_ephemerons_feed_each_other, FREES, .stress = 3) {
    tn_heap_set_weak_hook(heap, keep_table, table);
    vector *ephemerons = new_vector(10);
    pair *first = NULL, *key = NULL;
    TN_ROOTS(mutator, &ephemerons, &first, &key);
    first = key = new_pair(0);
    FOR(i, 10) {
        table[i].key = key;
        table[i].value = new_pair(0);
        key = new_pair(i + 1);
        TN_STORE(mutator, ephemerons, at[i], new_ref(TN_REF_EPHEMERON, table[i].value, key, NULL));
    }
    key = NULL;
    shake();
    FOR(i, 10) CHECK(is_pair(tn_ref_value(mutator, ephemerons->at[i]), i + 1));
    first = NULL;
    collect_full();
    FOR(i, 10) CHECK(!table[i].key && !tn_ref_value(mutator, ephemerons->at[i]));
}
