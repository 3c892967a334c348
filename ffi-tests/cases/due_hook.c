/* A host that chooses where collections start. */
#include "harness.h"

static int calls;

static void note_due(void *data) {
    CHECK_EQ(data, &calls);
    calls++;
}

static void take_charge(void) { tn_heap_set_due_hook(heap, note_due, &calls); }

TEST(allocation_waits_for_the_host, FREES, .stress = 50) {
    take_charge();
    pair *unrooted = new_pair(7);
    tn_weak *weak = watch(unrooted);
    while (!calls) churn(KIB);
    churn(2 * MIB);
    new_bytes(MIB);
    CHECK_EQ(collections(), 0);
    CHECK(is_pair(unrooted, 7));
    CHECK(tn_collect_due(mutator, TN_COLLECT_YOUNG));
    CHECK_THAT(collections(), >, 0);
    CHECK(!watched(weak));
}

TEST(a_host_that_answers_the_hook_keeps_the_heap_small, FREES | NO_CYCLES) {
    take_charge();
    pair *list = new_list(1000);
    TN_ROOTS(mutator, &list);
    FOR(round, 2000) {
        churn(32 * KIB);
        if (calls) CHECK(tn_collect_due(mutator, TN_COLLECT_YOUNG));
        calls = 0;
        CHECK_THAT(stats().used, <, 24 * MIB);
    }
    CHECK(is_list(list, 1000));
    CHECK_BETWEEN(collections(), 1, 200);
}

TEST(the_limit_fails_at_once_and_the_host_makes_room, FREES, .options = "-Xmx4m") {
    take_charge();
    while (tn_alloc_array(mutator, bytes_klass, 100 * KIB)) continue;
    CHECK_EQ(tn_last_oom(mutator), TN_OOM_HEAP_SPACE);
    CHECK_EQ(collections(), 0);
    CHECK(tn_collect_due(mutator, TN_COLLECT_YOUNG));
    CHECK(new_bytes(100 * KIB));
}

TEST(a_refused_allocation_deepens_the_collection, FREES, .options = "-Xmx4m") {
    bytes *old = new_bytes(2 * MIB);
    TN_ROOTS(mutator, &old);
    collect_full();
    old = NULL;
    take_charge();
    CHECK(!tn_alloc_array(mutator, bytes_klass, 3 * MIB));
    CHECK(tn_collect_due(mutator, TN_COLLECT_YOUNG));
    CHECK(new_bytes(3 * MIB));
}

TEST(a_due_collection_is_not_explicit, FREES, .options = "-XX:+DisableExplicitGC") {
    pair *object = new_pair(1);
    TN_ROOTS(mutator, &object);
    tn_weak *weak = watch(object);
    CHECK(tn_collect_due(mutator, TN_COLLECT_FULL));
    CHECK(watched(weak));
    object = NULL;
    CHECK(tn_collect_due(mutator, TN_COLLECT_FULL));
    CHECK(!watched(weak));
}

TEST(external_bytes_wait_too, FREES) {
    take_charge();
    CHECK(tn_external_add(mutator, new_pair(1), 1024 * MIB));
    CHECK(calls && !collections());
    CHECK(tn_collect_due(mutator, TN_COLLECT_YOUNG));
    CHECK_EQ(stats().external, 0);
}

TEST(without_the_hook_allocation_collects_again, FREES) {
    take_charge();
    tn_heap_set_due_hook(heap, NULL, NULL);
    churn(32 * MIB);
    CHECK(!calls && collections());
}

TEST(a_host_can_ask_whether_marking_is_concurrent, ANY) {
    CHECK_EQ(tn_heap_marks_concurrently(heap), configured("ConcMarkSweep") || configured("UseG1"));
}
