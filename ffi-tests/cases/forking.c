/* A child can go on using the heaps that it was forked with. */
#include "cycle.h"

#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 20000, FORKS = 8 };

static pair *shared_list;
static atomic_int started, stopping;

static void *await_child(void *child) {
    int status;
    CHECK_EQ(waitpid(*(pid_t *)child, &status, 0), *(pid_t *)child);
    CHECK_EQ(status, 0);
    return NULL;
}

static void in_a_child(void (*body)(void)) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(50);
        body();
        _exit(0);
    }
    if (mutator) tn_call_blocking(mutator, await_child, &child);
    else await_child(&child);
}

static void share_a_list(void) {
    CHECK(tn_root_add(heap, &shared_list, 1, "shared"));
    shared_list = new_list(LENGTH);
}

static void use_the_heap(void) {
    if (!mutator) CHECK(mutator = tn_attach(heap));
    pair *own = new_list(LENGTH);
    churn(2 * MIB);
    while (tn_collect_step(mutator, 1000)) {}
    shake();
    CHECK(is_list(own, LENGTH) && is_list(shared_list, LENGTH));
}

static void use_the_heap_and_exec(void) {
    use_the_heap();
    execlp("true", "true", NULL);
    FAIL("cannot exec");
}

static void use_the_heap_and_free_it(void) {
    use_the_heap();
    close_heap();
    CHECK_EQ(*tn_last_error(), 0);
}

/* Stores new objects into an old one that only its stack holds, and into one that all can reach. */
static void keep_busy(size_t index) {
    vector *own = new_vector(1000);
    started++;
    for (size_t i = 0; !stopping; i++) {
        if (collects() || i < 1000) {
            TN_STORE(mutator, own, at[i % 1000], new_list(20));
            TN_STORE(mutator, shared_list, head, new_list(3));
        }
        tn_safepoint(mutator);
        if (index && i % 64 == 0) tn_collect_step(mutator, 100);
    }
}

/* Takes the locks that need no attachment. */
static void *keep_registering(void *unused) {
    static void *slot;
    while (!stopping) {
        CHECK(tn_root_add(heap, &slot, 1, "passing") && tn_root_remove(heap, &slot));
        CHECK(tn_heap_stats(heap).max_capacity);
        tn_heap_free(tn_heap_new("-Xmx2m"));
    }
    return unused;
}

static void *join_unattached(void *thread) {
    CHECK_EQ(pthread_join(*(pthread_t *)thread, NULL), 0);
    return NULL;
}

static void while_others_work(void (*action)(void)) {
    share_a_list();
    pthread_t busy[] = {start_thread(keep_busy, 0, 0), start_thread(keep_busy, has_cycles(), 0)}, other;
    CHECK_EQ(pthread_create(&other, NULL, keep_registering, NULL), 0);
    block_until(&started, 2);
    action();
    stopping = 1;
    FOR(i, 2) join_thread(busy[i]);
    tn_call_blocking(mutator, join_unattached, &other);
    use_the_heap();
}

static void check_the_others_stores(void) {
    CHECK(!shared_list->head || is_list(shared_list->head, 3));
    use_the_heap_and_free_it();
}

static void fork_many(void) {
    FOR(i, FORKS) in_a_child(i % 2 || !mutator ? use_the_heap_and_exec : check_the_others_stores);
}

TEST(fork_from_an_attached_thread, ANY) { while_others_work(fork_many); }

static void *fork_many_unattached(void *unused) {
    fork_many();
    return unused;
}

static void fork_from_two_new_threads(void) {
    pthread_t threads[2];
    FOR(i, 2) CHECK_EQ(pthread_create(&threads[i], NULL, fork_many_unattached, NULL), 0);
    FOR(i, 2) tn_call_blocking(mutator, join_unattached, &threads[i]);
}

TEST(fork_from_unattached_threads, ANY) { while_others_work(fork_from_two_new_threads); }

static void *fork_and_return(void *child) {
    *(pid_t *)child = fork();
    return NULL;
}

TEST(fork_inside_a_blocking_region, ANY) {
    share_a_list();
    pid_t child;
    tn_call_blocking(mutator, fork_and_return, &child);
    use_the_heap();
    if (child == 0) _exit(0);
    await_child(&child);
}

static void fork_again(void) { in_a_child(use_the_heap_and_free_it); }

TEST(fork_at_every_step_of_a_cycle, CYCLES, STEPPED) {
    share_a_list();
    FOR(i, 4 * LENGTH) TN_STORE(mutator, shared_list, head, new_pair(i));
    collect_full();
    start_cycle();
    do in_a_child(fork_again);
    while (tn_collect_step(mutator, 10000));
}

static void check_helpers_start_anew(void) {
    CHECK_EQ(process_status("Threads:"), 1);
    collect_full();
    CHECK_EQ(process_status("Threads:"), 2);
    close_heap();
}

TEST(a_child_starts_its_own_helpers, ONCE) {
    open_heap("-XX:ParallelGCThreads=2");
    vector *lists = new_vector(1000);
    FOR(i, 1000) TN_STORE(mutator, lists, at[i], new_list(300));
    collect_full();
    CHECK_EQ(process_status("Threads:"), 2);
    in_a_child(check_helpers_start_anew);
    tn_keep_alive(lists);
}

static tn_weak *held_by_a_stack;

static void hold_and_wait(size_t index) {
    pair *held = new_pair(index);
    TN_ROOTS(mutator, &held);
    held_by_a_stack = watch(held);
    started++;
    block_until(&stopping, 1);
}

static void check_it_is_let_go(void) {
    collect_full();
    CHECK(!watched(held_by_a_stack));
}

TEST(the_other_threads_roots_end_in_the_child, FREES) {
    pthread_t thread = start_thread(hold_and_wait, 0, 0);
    block_until(&started, 1);
    in_a_child(check_it_is_let_go);
    collect_full();
    CHECK(watched(held_by_a_stack));
    stopping = 1;
    join_thread(thread);
}

static void *fork_once_the_pause_has_begun(void *unused) {
    spin_until(&started, 1);
    stopping = 1;
    in_a_child(use_the_heap);
    return unused;
}

static bool outlast_the_forks_spinning(void *object, const tn_klass *klass, size_t size, void *data) {
    (void)object, (void)klass, (void)size, (void)data;
    started = 1;
    spin_until(&stopping, 1);
    usleep(50000);
    return false;
}

TEST(the_only_attached_threads_pause_wakes_a_fork, ANY) {
    share_a_list();
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, fork_once_the_pause_has_begun, NULL), 0);
    CHECK(tn_heap_walk(mutator, false, outlast_the_forks_spinning, NULL));
    tn_call_blocking(mutator, join_unattached, &thread);
}

static void *keep_publishing_heaps(void *unused) {
    while (!stopping) tn_heap_free(tn_heap_new("-Xmx2m -Xlog:gc*:/dev/null"));
    return unused;
}

static void take_the_counters_locks(void) {
    alarm(20);
    CHECK(tn_heap_stats(heap).max_capacity);
    CHECK_EQ(tn_heap_pause_percentile(heap, 50), 0);
}

/* Freeing a published heap samples the others. */
TEST(fork_while_the_counters_are_sampled, ONCE) {
    open_heap("-Xmx2m -XX:+UsePerfData");
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, keep_publishing_heaps, NULL), 0);
    FOR(i, 500) in_a_child(take_the_counters_locks);
    stopping = 1;
    tn_call_blocking(mutator, join_unattached, &thread);
}

static void read_the_counters(void) { CHECK(!heap || stats().max_capacity); }

TEST(the_hosts_own_fork_handlers_may_use_the_heap, OWN_HEAP) {
    CHECK_EQ(pthread_atfork(read_the_counters, read_the_counters, read_the_counters), 0);
    open_heap("");
    share_a_list();
    in_a_child(use_the_heap);
}

static void never_poll(size_t index) {
    pair *list = new_list(10 + index);
    started++;
    while (!stopping) usleep(1000);
    CHECK(is_list(list, 10 + index));
}

static void check_the_heap_is_refused(void) {
    CHECK_REFUSED(TN_NEW(mutator, pair, pair_klass), "this child cannot use the heap");
    CHECK_REFUSED(tn_root_add(heap, &shared_list, 1, "late"), "this child cannot use the heap");
    heap = NULL;
    open_heap("");
    share_a_list();
    use_the_heap_and_exec();
}

TEST(a_thread_that_never_polls_delays_a_fork_and_costs_the_child_that_heap, ONCE | SLOW) {
    open_heap("");
    share_a_list();
    pthread_t thread = start_thread(never_poll, 0, 0);
    block_until(&started, 1);
    in_a_child(check_the_heap_is_refused);
    stopping = 1;
    join_thread(thread);
    use_the_heap();
}

static void do_nothing(void) {}

static void *keep_forking(void *unused) {
    FOR(i, 5 * FORKS) in_a_child(do_nothing);
    stopping = 1;
    return unused;
}

/* The fork must be woken when a pause ends, and must not pass for a collection. */
TEST(an_outsider_forks_while_a_shared_mutator_collects, FREES) {
    tn_detach(mutator);
    CHECK(mutator = tn_attach_shared(heap));
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, keep_forking, NULL), 0);
    while (!stopping) {
        tn_stats before = tn_heap_stats(heap);
        CHECK(tn_collect_due(mutator, TN_COLLECT_YOUNG));
        tn_stats after = tn_heap_stats(heap);
        CHECK_THAT(after.young_collections + after.full_collections, >,
                   before.young_collections + before.full_collections);
    }
    CHECK_EQ(pthread_join(thread, NULL), 0);
    tn_heap_free(heap);
    heap = NULL;
}
