/* Memory outside the heap that objects own. */
#include "harness.h"

static void own(void *object, ptrdiff_t size) { CHECK(tn_external_add(mutator, object, size)); }

TEST(external_bytes_count_until_their_owner_is_gone, PRECISE, .stress = 1) {
    pair *owner = new_pair(1);
    TN_ROOTS(mutator, &owner);
    own(owner, 1000);
    shake();
    own(owner, 500);
    own(owner, -200);
    own(new_pair(2), 40);
    own(new_block(8, true), 2);
    CHECK_BETWEEN(stats().external, 1302, 1342);
    collect_full();
    CHECK_EQ(stats().external, collects() ? 1300 : 1342);
    owner = NULL;
    collect_full();
    CHECK_EQ(stats().external, collects() ? 0 : 1342);
}

TEST(a_young_collection_releases_a_young_owners_bytes, FREES, .stress = 1) {
    own(new_pair(0), 1000);
    collect_newborn();
    CHECK_EQ(stats().external, 0);
}

TEST(a_revived_owner_keeps_its_bytes, FREES, .stress = 1) {
    pair *owner = new_pair(1);
    TN_ROOTS(mutator, &owner);
    own(owner, 1000);
    CHECK(tn_finalizer_add(mutator, owner, revive_into, &owner));
    owner = NULL;
    shake();
    CHECK(run_finalizers() == 1 && stats().external == 1000);
    owner = NULL;
    collect_full();
    CHECK_EQ(stats().external, 0);
}

TEST(the_owner_stays_in_place_while_its_bytes_start_a_collection, STRICT) {
    while (collections() < 3) {
        pair *unrooted = new_pair(1);
        tn_weak *weak = watch(unrooted);
        own(unrooted, 8 * MIB);
        CHECK(watched(weak) == unrooted && is_pair(unrooted, 1));
        CHECK_THAT(stats().external, <, 1024 * MIB);
    }
}

static void free_buffer(tn_mutator *runner, void *wrapper, void *buffer) {
    own(wrapper, -2 * (ptrdiff_t)MIB);
    CHECK_EQ(runner, mutator);
    free(buffer);
}

/* The last `window` wrappers stay alive, so that with a long one they die old. */
static void churn_wrappers(size_t window, bool by_finalizer) {
    vector *recent = new_vector(window);
    TN_ROOTS(mutator, &recent);
    FOR(i, 200) {
        TN_STORE(mutator, recent, at[i % window], new_pair(i));
        own(recent->at[i % window], 2 * MIB);
        volatile char *buffer = malloc(2 * MIB);
        for (size_t at = 0; at < 2 * MIB; at += 4 * KIB) buffer[at] = 1;
        void *wrapper = recent->at[i % window];
        CHECK(by_finalizer ? tn_finalizer_add(mutator, wrapper, free_buffer, (void *)buffer)
                           : tn_cleaner_add(mutator, wrapper, free, (void *)buffer));
        run_finalizers();
        CHECK_THAT(resident_bytes(), <, 128 * MIB);
    }
}

TEST(churning_wrappers_keeps_the_process_small, COLLECTS, .stress = 50) {
    churn_wrappers(1, false);
}

TEST(wrappers_that_die_old_keep_the_process_small, FREES) { churn_wrappers(10, true); }

/* The bytes of owners that wait for a finalizer must not raise the next threshold without end. */
TEST(finalizable_owners_keep_the_count_bounded_in_a_long_run, FREES) {
    vector *recent = new_vector(10);
    TN_ROOTS(mutator, &recent);
    FOR(i, 3000) {
        pair *owner = TN_STORE(mutator, recent, at[i % 10], new_pair(i));
        CHECK(tn_finalizer_add(mutator, owner, free_buffer, NULL));
        own(owner, 2 * MIB);
        run_finalizers();
        CHECK_THAT(stats().external, <, 512 * MIB);
    }
}

#define LIMITED "-XX:MaxDirectMemorySize=8m"

TEST(the_limit_refuses_live_bytes_and_counts_nothing, PRECISE, .options = LIMITED, .stress = 1) {
    pair *owner = new_pair(1);
    TN_ROOTS(mutator, &owner);
    own(owner, 6 * MIB);
    CHECK_REFUSED(tn_external_add(mutator, owner, 2 * MIB + 1), "out of memory (direct memory)");
    CHECK_CONTAINS(tn_last_error(), "MaxDirectMemorySize");
    CHECK(!tn_external_add(mutator, owner, PTRDIFF_MAX));
    CHECK_EQ(stats().external, 6 * MIB);
    own(owner, 2 * MIB);
}

static void own_in_turn(size_t index) {
    FOR(i, 30) {
        pair *owner = new_pair(index);
        TN_ROOTS(mutator, &owner);
        own(owner, 2 * MIB);
        CHECK_THAT(stats().external, <=, 8 * MIB);
        if (i % 4 == 0) collect_full();
    }
}

TEST(the_limit_collects_before_it_refuses, FREES, .options = LIMITED, .stress = 5) {
    run_threads(own_in_turn, 3);
}

TEST(giving_back_too_much_leaves_no_trace_once_the_owner_is_gone, FREES) {
    static pair outside;
    pair *other = new_pair(2);
    TN_ROOTS(mutator, &other);
    own(other, 100);
    tn_external_add(mutator, new_pair(1), -500);
    CHECK_THAT(stats().external, <=, 100);
    collect_full();
    CHECK_EQ(stats().external, 100);
    CHECK_REFUSED(tn_external_add(mutator, &outside, 10), "heap");
}
