/* Hosts with faults, which show that the verifier and stress mode can fail a case. */
#include "fiber.h"

#include <unistd.h>

#define VERIFY "-XX:+VerifyBeforeGC"

static void omit_barrier(size_t length) {
    vector *holder = new_vector(length);
    TN_ROOTS(mutator, &holder);
    collect_full();
    pair *young = new_pair(1);
    holder->at[length - 1] = young;
    collect_young();
}

TEST(an_omitted_barrier_is_caught, GENERATIONS, .options = VERIFY,
     .aborts = "barrier & \"vector\" & \"pair\"") {
    omit_barrier(1);
}

TEST(an_omitted_barrier_in_a_large_array_is_caught, GENERATIONS, .options = VERIFY,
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

TEST(a_dangling_root_is_caught_by_name, FREES, .options = VERIFY, .aborts = "stale global") {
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
    if (has_generations()) CHECK_BETWEEN(stats().full_collections, 9, 10);
    CHECK_EQ(stats().compactions, moves() ? stats().full_collections : 0);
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

static void omit_barrier_for_tail(void) {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    collect_full();
    pair *lost = (pair *)new_bytes(8);
    holder->tail = lost;
    collect_young();
    CHECK(has_pattern((bytes *)holder->tail));
}

TEST(an_omitted_barrier_names_the_holder_the_field_and_the_lost_klass, GENERATIONS,
     .options = VERIFY,
     .aborts = "barrier & \"pair\" & the field \"tail\" at offset 16 & \"bytes\"") {
    omit_barrier_for_tail();
}

TEST(mark_sweep_needs_no_barrier, BLOCKS | PRECISE, .stress = 1) { omit_barrier_for_tail(); }

/* ---- Missing roots ---- */

#define MISSING_ROOT .options = "-XX:GCStressInterval=1", .aborts = "missing root"

TEST(a_store_into_a_freed_object_is_a_missing_root, FREES, MISSING_ROOT) {
    pair *unrooted = new_pair(1);
    TN_STORE(mutator, unrooted, head, new_pair(2));
}

TEST(a_store_into_a_moved_object_is_a_missing_root, EXACT, MISSING_ROOT) {
    pair *rooted = new_pair(1), *stale = rooted;
    TN_ROOTS(mutator, &rooted);
    TN_STORE(mutator, stale, head, new_pair(2));
}

TEST(a_field_that_refers_to_a_freed_object_is_a_missing_root, FREES, MISSING_ROOT) {
    pair *unrooted = new_pair(1), *holder = new_pair(2);
    holder->head = unrooted;
    TN_ROOTS(mutator, &holder);
    new_pair(3);
}

TEST(a_root_that_comes_too_late_is_a_missing_root, FREES, MISSING_ROOT) {
    pair *late = new_pair(1);
    new_pair(2);
    TN_ROOTS(mutator, &late);
    new_pair(3);
}

/* ---- Wrong reference maps ---- */

static pair *new_forgetful_pair(void) {
    return new_object(KLASS(.name = "forgetful", .size = sizeof(pair), REFS(offsetof(pair, head))));
}

static void collect_twice(void) {
    collect_young();
    collect_full();
}

static const char *warnings_of_an_unmapped_address(void) {
    pair *holder = new_forgetful_pair();
    TN_ROOTS(mutator, &holder);
    pair *unmapped = new_pair(1);
    holder->tail = unmapped;
    return output_of(collect_twice, STDERR_FILENO);
}

TEST(the_warning_of_an_unmapped_address_can_be_turned_off, FREES,
     .options = VERIFY " -XX:-VerifyReferenceMaps") {
    CHECK_EQ(strlen(warnings_of_an_unmapped_address()), 0);
}

TEST(an_address_outside_the_map_gives_one_warning, FREES, .options = VERIFY) {
    const char *warning = warnings_of_an_unmapped_address();
    CHECK_MATCHES(warning, "^tenure: warning:[^\n]*\n$");
    CHECK_CONTAINS(warning, "\"forgetful\"");
    CHECK_CONTAINS(warning, "offset 16");
}

TEST(a_number_in_the_map_is_named, COLLECTS, .options = VERIFY,
     .aborts = "\"pair\" & the field \"head\" at offset 8") {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    holder->head = (pair *)(mutator->heap_base + mutator->heap_size / 2);
    collect_young();
}

/* ---- Locals and fibers ---- */

static NOINLINE void leak_a_local(pair **holder, bool collect_inside) {
    TN_LOCAL(mutator, pair, local, pair_klass);
    pair *disguised = local;
    __asm__("" : "+r"(disguised)); /* Or GCC would refuse to compile the mistake. */
    TN_STORE(mutator, *holder, tail, disguised);
    if (collect_inside) collect_young();
}

/* Far enough down that the frames of the next call do not take the local's place. */
static NOINLINE void leak_far_down(pair **holder, bool collect_inside) {
    volatile char padding[4 * KIB];
    padding[0] = collect_inside;
    leak_a_local(holder, padding[0]);
    padding[0] = 0;
}

static void let_a_local_escape(bool collect_inside) {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    leak_far_down(&holder, collect_inside);
    collect_young();
}

TEST(a_local_that_an_object_refers_to_is_caught, COLLECTS, .options = VERIFY,
     .aborts = "escaped & \"pair\" & the field \"tail\" at offset 16") {
    let_a_local_escape(true);
}

TEST(a_local_that_outlives_its_frame_is_caught, COLLECTS, .options = VERIFY,
     .aborts = "escaped & the field \"tail\" at offset 16") {
    let_a_local_escape(false);
}

TEST(a_store_into_a_parked_fiber_without_a_touch_is_caught, GENERATIONS | PRECISE,
     .options = VERIFY, .aborts = "tn_fiber_touch") {
    fiber *parked = start_fiber(wait_for_mail, 1);
    collect_full();
    *parked->mailbox = new_pair(1);
    collect_young();
}
