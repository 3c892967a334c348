/* How cycles start, free memory, fail and end. */
#include "cycle.h"
#include "log.h"

#include <sched.h>

static void *roots[64];

static void add_roots(void) { CHECK(tn_root_add(heap, roots, COUNT(roots), "roots")); }

/* ---- Stepping ---- */

TEST(a_step_is_a_full_collection_where_there_are_no_cycles, PRECISE | NO_CYCLES) {
    tn_weak *weak = watch(new_pair(1));
    CHECK(!tn_collect_step(mutator, 1));
    CHECK(stats().full_collections == collects() && !watched(weak) == collects());
    CHECK(!stats().cycles && !stats().cycle_pauses);
}

TEST(a_step_counts_as_explicit, COLLECTS, .options = "-XX:+DisableExplicitGC") {
    CHECK(!tn_collect_step(mutator, 1) && !collections() && !stats().cycle_pauses);
}

TEST(a_step_starts_nothing_while_collection_is_disabled, COLLECTS) {
    tn_collect_disable(heap);
    CHECK(!tn_collect_step(mutator, 1) && !collections() && !stats().cycle_pauses);
}

static size_t steps_in_a_cycle(size_t work) {
    size_t steps = 1;
    while (tn_collect_step(mutator, work)) steps++;
    return steps;
}

TEST(a_step_does_about_the_work_that_it_is_given, EXACT_CYCLES, STEPPED) {
    add_roots();
    roots[0] = new_list(50000);
    size_t small_steps = steps_in_a_cycle(100), whole_steps = steps_in_a_cycle(SIZE_MAX);
    CHECK_BETWEEN(small_steps, 250, 1000);
    CHECK_BETWEEN(whole_steps, 3, 10);
    CHECK_THAT(steps_in_a_cycle(0), >, 1000);
    CHECK(stats().cycles == 3 && stats().cycle_pauses == (is_cms() ? 6 : 3) && stats().cycle_pause_ns);
}

TEST(the_log_has_a_cycles_pauses_and_phases, CMS_CYCLES | PRECISE | OWN_HEAP, STEPPED) {
    FILE *log = open_logged_heap("");
    add_roots();
    roots[0] = new_list(1000);
    run_cycle();
    collect_young();
    CHECK_MATCHES(contents(log), "Sweep\n" PAUSE("0", "Initial Mark")
                                 PHASE("0", "Mark")
                                 PHASE("0", "Preclean")
                                 PAUSE("1", "Young \\(System.gc\\(\\)\\)")
                                 PHASE("0", "Abortable Preclean")
                                 PAUSE("2", "Remark")
                                 PHASE("0", "Sweep")
                                 PHASE("0", "Reset")
                                 PAUSE("3", "Young \\(System.gc\\(\\)\\)") "$");
}

/* ---- Freeing ---- */

TEST(a_cycle_frees_old_garbage_and_moves_nothing_old, EXACT_CYCLES, STEPPED, .options = "-Xms32m") {
    add_roots();
    roots[0] = new_list(PAIRS_IN(2 * MIB));
    roots[1] = new_bytes(2 * MIB);
    roots[2] = new_list(1000);
    collect_full();
    void *kept = roots[2];
    roots[0] = roots[1] = NULL;
    CHECK_THAT(stats().old_used, >, 4 * MIB);
    run_cycle();
    CHECK_THAT(stats().old_used, <, REGION);
    CHECK(roots[2] == kept && is_list(kept, 1000));
}

/* Lists die old, at several times the heap's limit. */
TEST(assists_alone_keep_up_with_garbage, EXACT_CYCLES | NO_ADAPTING, STEPPED,
     .options = "-Xmx16m -Xmn1m") {
    enum { LENGTH = PAIRS_IN(32 * KIB) };
    add_roots();
    FOR(i, verifying() ? 512 : 4096) roots[i % COUNT(roots)] = new_list(LENGTH);
    FOR(i, COUNT(roots)) CHECK(is_list(roots[i], LENGTH));
    CHECK_THAT(stats().promoted, >, (verifying() ? 12 : 100) * MIB);
    CHECK(stats().cycles && stats().assists && !stats().full_collections);
}

/* Eden must leave the cycle room, and the host must help each time that it reaches its limit. */
TEST(assists_alone_keep_up_in_a_nearly_full_heap, CYCLES | PRECISE | SLOW, STEPPED,
     .options = NO_PAUSE_GOAL "-Xmx64m") {
    enum { LENGTH = PAIRS_IN(8 * KIB), LISTS = 54 * MIB / (8 * KIB) };
    vector *lists = new_vector(LISTS);
    TN_ROOTS(mutator, &lists);
    FOR(i, 4 * LISTS) {
        pair *list = new_list(LENGTH);
        TN_STORE(mutator, lists, at[i % LISTS], list);
    }
    FOR(i, LISTS) CHECK(is_list(lists->at[i], LENGTH));
    CHECK_EQ(stats().full_collections, 0);
}

TEST(cycles_start_by_prediction_as_the_heap_grows, EXACT_CYCLES | OWN_HEAP, STEPPED,
     .options = NO_PAUSE_GOAL) {
    open_heap(is_cms() ? "-XX:CMSInitiatingOccupancyFraction=100" : "-XX:InitiatingHeapOccupancyPercent=100");
    size_t length = PAIRS_IN(verifying() ? MIB / 2 : MIB);
    uint64_t first_capacity = stats().capacity;
    add_roots();
    FOR(i, COUNT(roots)) roots[i] = new_list(length);
    CHECK(stats().cycles && !stats().full_collections);
    CHECK_THAT(stats().capacity, >, first_capacity);
    FOR(i, COUNT(roots)) CHECK(is_list(roots[i], length));
}

/* The remark has just freed most of the heap, and only the sweep stands in the way. */
TEST(an_allocation_waits_for_the_sweep_rather_than_go_full, EXACT_CYCLES | NO_ADAPTING, STEPPED,
     .options = "-Xms12m -Xmx12m -Xmn1m") {
    add_roots();
    roots[0] = new_bytes(8 * MIB);
    collect_full();
    roots[0] = NULL;
    start_cycle();
    finish_marking();
    CHECK(has_pattern(new_bytes(6 * MIB)));
    CHECK_EQ(stats().full_collections, 1);
}

/* ---- Failing ---- */

enum { LIVE = PAIRS_IN(4 * MIB) };

/* Leaves a list in the first root, and 8 MiB of garbage that a cycle, if asked for, has marked. */
static FILE *crowd_the_heap(bool marking) {
    char options[256];
    snprintf(options, sizeof options, "-Xms16m -Xmx16m -Xmn6m %s", NO_PREDICTED_CYCLES);
    FILE *log = open_logged_heap(options);
    add_roots();
    roots[0] = new_list(LIVE / 2);
    roots[1] = new_bytes(8 * MIB);
    collect_full();
    if (marking) start_cycle();
    roots[1] = NULL;
    return log;
}

TEST(concurrent_mode_failure_loses_nothing, EXACT_CYCLES | NO_ADAPTING | OWN_HEAP, STEPPED) {
    FILE *log = crowd_the_heap(true);
    void *was = roots[0];
    roots[2] = new_list(100);
    roots[3] = new_bytes(8 * MIB);
    CHECK_CONTAINS(contents(log), "Pause Full (Concurrent Mode Failure)");
    /* The allocation finishes the cycle first, but that has already marked the garbage. */
    CHECK(stats().concurrent_mode_failures == 1 && stats().cycles == 1);
    CHECK(moves() || roots[0] == was);
    run_cycle();
    CHECK(is_list(roots[0], LIVE / 2) && is_list(roots[2], 100) && has_pattern(roots[3]));
}

static void fail_to_promote(void) {
    roots[2] = new_list(LIVE);
    collect_young();
    CHECK_EQ(stats().promotion_failures, 1);
    CHECK_THAT(stats().used, <, 7 * MIB);
    run_cycle();
    CHECK(is_list(roots[0], LIVE / 2) && is_list(roots[2], LIVE));
}

TEST(promotion_failure_between_cycles_loses_nothing, CMS_CYCLES | EXACT | OWN_HEAP, STEPPED) {
    FILE *log = crowd_the_heap(false);
    fail_to_promote();
    CHECK_CONTAINS(contents(log), "Pause Full (Promotion Failure)");
    CHECK(!stats().concurrent_mode_failures);
}

TEST(promotion_failure_during_marking_loses_nothing, CMS_CYCLES | EXACT | OWN_HEAP, STEPPED) {
    FILE *log = crowd_the_heap(true);
    fail_to_promote();
    CHECK_CONTAINS(contents(log), "Pause Full (Concurrent Mode Failure)");
    CHECK_EQ(stats().concurrent_mode_failures, 1);
}

/* ---- Ending early ---- */

/* Opens a heap and takes `steps` of a cycle. False if the cycle is shorter than that. */
static bool stop_after(size_t steps) {
    open_heap("");
    memset(roots, 0, sizeof roots);
    add_roots();
    roots[0] = new_list(8000);
    roots[1] = new_list(10);
    FOR(i, steps) if (!tn_collect_step(mutator, stats().cycles ? 64 : 2000)) return false;
    return true;
}

TEST(an_explicit_collection_ends_a_cycle_at_any_step, EXACT_CYCLES | OWN_HEAP, STEPPED) {
    for (size_t steps = 1; stop_after(steps); steps++) {
        tn_weak *dropped = watch(roots[1]);
        roots[1] = NULL;
        collect_full();
        CHECK(!watched(dropped) && !stats().concurrent_mode_failures);
        tn_weak *end = watch(((pair *)roots[0])->tail);
        run_cycle();
        CHECK(is_list(watched(end), 7999));
    }
}

TEST(a_heap_is_freed_at_any_step, EXACT_CYCLES | OWN_HEAP, STEPPED) {
    size_t steps = 1;
    for (; stop_after(steps); steps++) {
        close_heap();
        CHECK(!*tn_last_error());
    }
    CHECK_THAT(steps, >, 5);
}

static void set_background_threads_to_work(void) {
    open_heap("-Xms32m -XX:ConcGCThreads=2 -XX:ParallelGCThreads=1");
    pair *list = new_list(PAIRS_IN(2 * MIB));
    CHECK(tn_handle_new(mutator, list));
    start_cycle();
    CHECK(stats().worker_threads == 2 && !stats().cycles);
}

TEST(freeing_a_heap_stops_its_background_threads, EXACT_CYCLES | OWN_HEAP) {
    FOR(i, 6) {
        set_background_threads_to_work();
        if (i % 2) finish_marking();
        close_heap();
        while (process_status("Threads:") > 1) sched_yield(); /* A joined one lingers briefly. */
    }
}

TEST(the_process_may_exit_during_a_cycle, EXACT_CYCLES | OWN_HEAP) {
    set_background_threads_to_work();
    exit(0);
}
