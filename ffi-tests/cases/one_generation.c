/* While young collections would not pay, the barrier is off. */
#include "harness.h"

static bool has_barrier(const void *object) { return ((const tn_header *)object)->mark & TN_WATCHED; }

/* Grows a list, all of which survives, until its oldest pair has lost its barrier or it is long. */
static void grow(pair **list, pair **oldest) {
    *list = *oldest = new_pair(0);
    FOR(i, PAIRS_IN(64 * MIB)) {
        pair *link = new_pair(0);
        link->tail = *list;
        *list = link;
        if (is_old(*oldest) && !has_barrier(*oldest)) break;
    }
    CHECK(is_old(*oldest));
    CHECK_EQ(has_barrier(*oldest), has_cycles() || verifying());
}

TEST(a_young_collection_is_a_full_one_while_the_barrier_is_off, GENERATIONS | PRECISE | SLOW) {
    pair *list = NULL, *oldest = NULL;
    TN_ROOTS(mutator, &list, &oldest);
    grow(&list, &oldest);
    TN_STORE(mutator, oldest, head, new_pair(7));
    collect_young();
    CHECK(has_barrier(oldest));
    churn(32 * MIB);
    CHECK(is_pair(oldest->head, 7));
}

TEST(the_barrier_comes_back_when_objects_die_young, GENERATIONS | PRECISE | SLOW) {
    pair *list = NULL, *oldest = NULL;
    TN_ROOTS(mutator, &list, &oldest);
    grow(&list, &oldest);
    uint64_t young_collections = stats().young_collections;
    FOR(i, 300) {
        TN_STORE(mutator, oldest, head, new_pair(i));
        churn(MIB);
        CHECK(is_pair(oldest->head, i));
    }
    CHECK(has_barrier(oldest));
    CHECK_THAT(stats().young_collections, >, young_collections);
}

TEST(a_pause_goal_keeps_the_barrier_on, GENERATIONS | PRECISE | SLOW, .generations = NO_PAUSE_GOAL) {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    list = new_list(PAIRS_IN(64 * MIB));
    for (const pair *link = list; link; link = link->tail) CHECK_EQ(has_barrier(link), is_old(link));
}
