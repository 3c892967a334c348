/* Many threads, safepoints, blocking regions and several heaps. */
#include "harness.h"

#include <sched.h>

static atomic_int stage, finished;

static void build_lists(size_t index) {
    FOR(round, 4) {
        size_t length = 100 + index + round;
        pair *list = new_list(length);
        TN_ROOTS(mutator, &list);
        churn(has_generations() ? 16 * KIB : 48 * KIB);
        if (round == 0) {
            stage++;
            block_until(&stage, 100);
        }
        CHECK(is_list(list, length));
    }
}

static void run_a_hundred_threads(void) {
    run_threads(build_lists, 100);
    CHECK_THAT(collections(), >, 0);
}

TEST(a_hundred_threads, COLLECTS, .generations = "-Xmn2m") { run_a_hundred_threads(); }
TEST(a_hundred_precise_threads, FREES, .generations = "-Xmn2m", .stress = 2000) {
    run_a_hundred_threads();
}
TEST(a_hundred_threads_without_buffers, COLLECTS, .options = "-XX:-UseTLAB",
     .generations = "-Xmn2m") {
    run_a_hundred_threads();
}

static pair *stack_top;

static void push_pairs(size_t index) {
    FOR(i, 5000) {
        pair *pushed = new_pair(index * 5000 + i), *expected = NULL;
        do TN_STORE(mutator, pushed, tail, expected);
        while (!tn_compare_and_swap(mutator, stack_top, &stack_top->tail, &expected, pushed));
        if (i % 2000 == 0) collect_young();
    }
}

TEST(threads_share_a_lock_free_stack, PRECISE, .stress = 1000) {
    static bool seen[4 * 5000];
    stack_top = new_pair(0);
    TN_ROOTS(mutator, &stack_top);
    collect_full();
    run_threads(push_pairs, 4);
    size_t count = 0;
    for (pair *at = stack_top->tail; at; at = at->tail, count++) {
        CHECK(at->value < COUNT(seen) && !seen[at->value]);
        seen[at->value] = true;
    }
    CHECK_EQ(count, COUNT(seen));
}

static void attach_repeatedly(size_t index) {
    FOR(i, 40) {
        tn_detach(mutator);
        CHECK(mutator = tn_attach(heap));
        pair *list = new_list(20);
        TN_ROOTS(mutator, &list);
        tn_collect(mutator, (i + index) % 8 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
        CHECK(is_list(list, 20));
    }
}

TEST(threads_attach_and_detach_during_collections, ANY) { run_threads(attach_repeatedly, 4); }

static tn_weak *left_behind;

static void end_while_attached(size_t index) {
    CHECK_EQ(tn_attach(heap), mutator);
    pair *local = new_pair(index);
    TN_ROOTS(mutator, &local);
    CHECK(tn_thread_root_add(mutator, &local, 1, "local"));
    left_behind = watch(local);
    pthread_exit(NULL);
}

TEST(a_thread_that_ends_without_detaching_holds_nothing_up, FREES, .stress = 10) {
    run_threads(end_while_attached, 1);
    shake();
    CHECK(!watched(left_behind));
    close_heap();
    CHECK(!*tn_last_error());
}

enum { INCREMENTS = 20000 };
static atomic_int counting_done;

static void *count_in_host_bits(void *object) {
    FOR(i, INCREMENTS) __atomic_fetch_add(&((tn_header *)object)->host, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

static void count_while_blocked(size_t index) {
    FOR(round, 200) {
        pair *counter = new_pair(index);
        tn_call_blocking(mutator, count_in_host_bits, counter);
        CHECK_EQ(counter->header.host, INCREMENTS);
    }
    counting_done++;
}

TEST(collections_lose_no_update_of_a_pinned_objects_host_bits, COLLECTS) {
    pthread_t thread = start_thread(count_while_blocked, 0, 0);
    for (size_t i = 1; !counting_done; i++) (i % 8 ? collect_young : collect_full)();
    join_thread(thread);
}

TEST(attachments_nest, ANY) {
    pair *list = new_list(10);
    TN_ROOTS(mutator, &list);
    CHECK_EQ(tn_attach(heap), mutator);
    tn_detach(mutator);
    shake();
    CHECK(is_list(list, 10));
}

static void wait_for_stage_two(size_t index) {
    (void)index;
    stage++;
    block_until(&stage, 2);
    CHECK(is_pair(new_pair(1), 1));
    CHECK(!*tn_last_error()); /* The other thread's failure is its own. */
}

TEST(a_heap_is_not_freed_under_another_thread, ANY) {
    pthread_t thread = start_thread(wait_for_stage_two, 0, 0);
    block_until(&stage, 1);
    tn_heap_free(heap);
    CHECK_CONTAINS(tn_last_error(), "attached");
    stage++;
    join_thread(thread);
}

static void shake_and_finish(size_t index) {
    (void)index;
    shake();
    finished++;
}

/* Only once, since a second move could bring an object back to its first address. */
static void scavenge_and_finish(size_t index) {
    (void)index;
    collect_young();
    finished++;
}

/* Another thread moves this one's object while it waits. */
static void check_stops_in(void (*wait)(atomic_int *, int)) {
    pair *mine = new_pair(1), *was = mine;
    TN_ROOTS(mutator, &mine);
    pthread_t thread = start_thread(scavenge_and_finish, 0, 0);
    wait(&finished, 1);
    join_thread(thread);
    CHECK(mine != was && is_pair(mine, 1));
}

static void allocate_until(atomic_int *counter, int value) {
    while (*counter < value) {
        new_pair(0);
        sched_yield();
    }
}

TEST(a_thread_stops_at_a_poll, EXACT) { check_stops_in(poll_until); }
TEST(a_thread_stops_at_an_allocation, EXACT, .options = "-Xmn256m") {
    check_stops_in(allocate_until);
}
TEST(a_blocked_thread_counts_as_stopped, EXACT) { check_stops_in(block_until); }

TEST(a_collection_waits_for_a_running_thread, EXACT) {
    pair *mine = new_pair(1), *was = mine;
    TN_ROOTS(mutator, &mine);
    pthread_t thread = start_thread(scavenge_and_finish, 0, 0);
    while (!__atomic_load_n(&mutator->poll, __ATOMIC_RELAXED)) sched_yield();
    FOR(i, 100) sched_yield();
    CHECK(mine == was && !finished);
    join_thread(thread);
    CHECK(mine != was);
}

static void *nest_blocked(void *depth);

static void *nest_running(void *depth) {
    pair *mine = new_pair((uintptr_t)depth);
    TN_ROOTS(mutator, &mine);
    void *result = depth ? tn_call_blocking(mutator, nest_blocked, depth) : &stage;
    run_threads(shake_and_finish, 1);
    CHECK(is_pair(mine, (uintptr_t)depth));
    return result;
}

static void *nest_blocked(void *depth) {
    void *less = (void *)((uintptr_t)depth - 1);
    void *result = (uintptr_t)depth % 3 == 0 ? tn_call_blocking(mutator, nest_blocked, less)
                                             : tn_call_unblocked(mutator, nest_running, less);
    /* Still blocked: this would deadlock otherwise. */
    CHECK_EQ(pthread_join(start_thread(shake_and_finish, 0, 0), NULL), 0);
    return result;
}

TEST(blocking_regions_nest_and_call_back_in, ANY, .stress = 3) {
    CHECK_EQ(nest_running((void *)6), &stage);
}

TEST(precise_blocking_regions_nest_and_call_back_in, PRECISE) {
    CHECK_EQ(nest_running((void *)6), &stage);
}

static void *write_while_others_collect(void *buffer) {
    pthread_t thread = start_thread(shake_and_finish, 0, 0);
    spin_until(&finished, 1);
    strcpy(buffer, "written while blocked");
    pthread_join(thread, NULL);
    return NULL;
}

TEST(a_blocked_thread_may_write_into_a_pinned_object, COLLECTS | NO_ADAPTING, .stress = 1) {
    tn_handle *handle = tn_handle_new(mutator, new_bytes(64));
    tn_call_blocking(mutator, write_while_others_collect, ((bytes *)tn_handle_get(handle))->at);
    CHECK(!strcmp((char *)((bytes *)tn_handle_get(handle))->at, "written while blocked"));
}

static void *allocate_pair(void *unused) {
    (void)unused;
    return tn_alloc(mutator, pair_klass);
}

static void *collect_elsewhere(void *unused) {
    CHECK_EQ(pthread_join(start_thread(shake_and_finish, 0, 0), NULL), 0);
    return unused;
}

/* Leaves the address of a dead object all over the stack that the next call will use. */
static NOINLINE tn_weak *litter_stack(void) {
    void *volatile words[512];
    pair *dead = new_pair(1);
    FOR(i, COUNT(words)) words[i] = dead;
    return watch(words[0]);
}

TEST(blocking_leaves_no_stale_word_to_scan, COLLECTS | SLOW) {
    tn_weak *dead = litter_stack();
    tn_call_blocking(mutator, collect_elsewhere, NULL);
    CHECK(!watched(dead));
}

/* The object's address is still in the result register when the blocking call is made. */
TEST(waiting_for_an_object_to_die_does_not_keep_it_alive, COLLECTS | SLOW) {
    tn_weak *dying = litter_stack();
    scrub_stack();
    for (size_t waits = 0; tn_weak_get(mutator, dying); waits++) {
        CHECK_EQ(waits, 0);
        tn_call_blocking(mutator, collect_elsewhere, NULL);
    }
}

static void *collect_and_read(void *held) {
    collect_elsewhere(NULL);
    CHECK(is_pair(held, 7));
    return held;
}

TEST(the_argument_of_a_blocking_call_is_a_root, COLLECTS) {
    CHECK(is_pair(tn_call_blocking(mutator, collect_and_read, new_pair(7)), 7));
}

TEST(allocating_while_blocked_is_refused, ANY) {
    new_pair(0); /* The thread has a buffer with room. */
    CHECK_REFUSED(tn_call_blocking(mutator, allocate_pair, NULL), "block");
    CHECK(allocate_pair(NULL));
}

/* ---- A second heap ---- */

static tn_heap *other_heap;
static const tn_klass *other_klass;

static tn_mutator *open_other_heap(void) {
    other_heap = new_heap("");
    CHECK(other_klass = tn_klass_new(other_heap, &pair_desc));
    return tn_attach(other_heap);
}

static void use_both_heaps(size_t index) {
    tn_mutator *other = tn_attach(other_heap);
    pair *here = NULL, *there = NULL;
    TN_ROOTS(mutator, &here);
    {
        TN_ROOTS(other, &there);
        FOR(i, 150) {
            here = new_pair(i);
            CHECK(there = TN_NEW(other, pair, other_klass));
            there->value = i;
            tn_collect((i + index) % 2 ? mutator : other,
                       i % 16 < 2 ? TN_COLLECT_FULL : TN_COLLECT_YOUNG);
            CHECK(is_pair(here, i) && tn_is(there, other_klass) && there->value == i);
        }
    }
    tn_detach(other);
}

static atomic_int two_heaps_stage;

static void poll_one_of_two_heaps(size_t index) {
    (void)index;
    tn_mutator *other = tn_attach(other_heap);
    two_heaps_stage++;
    poll_until(&two_heaps_stage, 2);
    tn_detach(other);
}

TEST(a_poll_in_one_heap_lets_the_threads_other_heap_collect, COLLECTS) {
    tn_mutator *other = open_other_heap();
    pthread_t thread = start_thread(poll_one_of_two_heaps, 0, 0);
    block_until(&two_heaps_stage, 1);
    tn_collect(other, TN_COLLECT_FULL);
    CHECK(tn_heap_stats(other_heap).full_collections == 1 && !collections());
    two_heaps_stage++;
    join_thread(thread);
}

TEST(heaps_are_independent, EXACT) {
    tn_mutator *other = open_other_heap();
    CHECK(other && other != mutator);
    pair *foreign = tn_alloc(other, other_klass), *local = new_pair(1), *was = local;
    foreign->value = 2;
    local->head = foreign;
    TN_ROOTS(mutator, &local);
    collect_young();
    CHECK(local != was && local->head == foreign && foreign->value == 2);
    CHECK_EQ(tn_heap_stats(other_heap).young_collections, 0);
    TN_STORE(mutator, local, head, NULL);
    tn_heap_free(other_heap);
    shake();
    CHECK(is_pair(local, 1));
}

TEST(one_thread_in_two_heaps, ANY, .stress = 1) {
    CHECK(open_other_heap());
    use_both_heaps(0);
}

/* Each thread stops one heap while the other stops the second, and the main one is blocked. */
TEST(two_threads_collect_the_same_two_heaps, ANY) {
    CHECK(open_other_heap());
    run_threads(use_both_heaps, 2);
}

TEST(precise_threads_collect_the_same_two_heaps, PRECISE, .stress = 5) {
    CHECK(open_other_heap());
    run_threads(use_both_heaps, 4);
}

TEST(a_klass_of_another_heap_is_refused_on_the_slow_path, ANY) {
    tn_mutator *other = open_other_heap();
    CHECK_REFUSED(tn_alloc(other, pair_klass), "heap");
}
