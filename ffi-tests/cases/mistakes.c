/* Hosts with faults, which show that the verifier and stress mode can fail a case. */
#include "harness.h"

#include <ucontext.h>

#define VERIFY "-XX:+VerifyBeforeGC"

static void omit_barrier(size_t length) {
    vector *holder = new_vector(length);
    TN_ROOTS(mutator, &holder);
    collect_full();
    pair *young = new_pair(1);
    holder->at[length - 1] = young;
    collect_young();
}

TEST(an_omitted_barrier_is_caught, COLLECTS, .options = VERIFY, .aborts = "barrier") {
    omit_barrier(1);
}

TEST(an_omitted_barrier_in_a_large_array_is_caught, COLLECTS, .options = VERIFY,
     .aborts = "\"vector\"") {
    omit_barrier(20000);
}

TEST(the_lost_reference_is_caught_after_the_collection, EXACT, .options = "-XX:+VerifyAfterGC",
     .aborts = "\"vector\"") {
    omit_barrier(1);
}

TEST(a_slot_that_points_into_an_object_is_caught, COLLECTS, .options = VERIFY,
     .aborts = "\"pair\"") {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    TN_STORE(mutator, holder, head, (pair *)&holder->value);
    collect_young();
}

TEST(a_dangling_root_is_caught_by_name, EXACT, .options = VERIFY, .aborts = "stale global") {
    static void *global;
    global = new_pair(1);
    collect_young();
    CHECK(tn_root_add(heap, &global, 1, "stale global"));
    collect_young();
}

TEST(an_overwritten_header_is_caught, COLLECTS, .options = VERIFY, .aborts = "tenure: ") {
    pair *object = new_pair(1);
    TN_ROOTS(mutator, &object);
    object->header.klass = 0x7FFFFFF1;
    collect_young();
}

/* The collection comes with the next allocation, which is too small to cover the word read. */
TEST(an_omitted_root_reads_poison, PRECISE | COLLECTS, .options = "-XX:GCStressInterval=1") {
    const tn_klass *tiny = KLASS(.size = 8);
    FOR(i, 20) {
        volatile pair *unrooted = new_pair(1);
        new_object(tiny);
        CHECK_EQ(unrooted->value, POISON);
    }
}

TEST(a_stale_copy_of_a_root_reads_poison, EXACT, .options = "-XX:GCStressInterval=1") {
    const tn_klass *tiny = KLASS(.size = 8);
    pair *rooted = new_pair(1);
    TN_ROOTS(mutator, &rooted);
    volatile pair *stale = rooted;
    new_object(tiny);
    CHECK(is_pair(rooted, 1));
    CHECK_EQ(stale->value, POISON);
}

TEST(stress_collects_at_its_interval, COLLECTS, .options = "-XX:GCStressInterval=10") {
    FOR(i, 800) new_pair(i);
    CHECK_BETWEEN(collections(), 79, 80);
    CHECK_BETWEEN(stats().full_collections, 9, 10);
    CHECK_EQ(stats().compactions, stats().full_collections);
}

TEST(collecting_on_an_unknown_stack_is_caught, COLLECTS, .aborts = "stack") {
    static char stack[256 * KIB];
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, collect_young, 0);
    swapcontext(&caller, &coroutine);
}
