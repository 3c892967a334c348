/* Adaptive sizing and helper threads. Goals are extreme, so that no machine's speed matters. */
#include "harness.h"

#include <sched.h>
#include <unistd.h>

TEST(the_heap_starts_tiny_and_may_take_most_of_memory, ANY) {
    new_pair(0);
    CHECK_THAT(stats().committed, <=, MIB);
    CHECK_THAT(resident_bytes(), <, 16 * MIB);
    size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    CHECK_BETWEEN(stats().max_capacity, 64 * MIB, physical / 4 * 3 + MIB);
}

/* The statistics after 40 MiB were live, and a collection has found `kept` MiB of them left. */
static tn_stats after_a_peak(const char *options, size_t kept) {
    open_heap(options);
    vector *arrays = new_vector(40);
    TN_ROOTS(mutator, &arrays);
    FOR(i, 40) TN_STORE(mutator, arrays, at[i], new_array(bytes_klass, MIB - sizeof(bytes)));
    collect_full();
    CHECK_THAT(stats().capacity, >=, 40 * MIB);
    tn_fill(mutator, arrays, &arrays->at[kept], NULL, 40 - kept);
    FOR(i, 8) collect_full();
    return stats();
}

TEST(the_heap_follows_live_data, OWN_HEAP | PRECISE | COLLECTS) {
    tn_stats emptied = after_a_peak("", 0);
    CHECK_THAT(emptied.capacity, <=, 16 * MIB);
    CHECK_THAT(emptied.committed, <=, 16 * MIB);
    CHECK_THAT(resident_bytes(), <, 24 * MIB);
}

TEST(the_capacity_stays_at_the_initial_size_or_above, OWN_HEAP | PRECISE | COLLECTS) {
    CHECK_THAT(after_a_peak("-Xms50m", 0).capacity, >=, 50 * MIB);
}

TEST(free_ratios_bound_the_capacity, OWN_HEAP | PRECISE | COLLECTS) {
    CHECK_THAT(after_a_peak("-XX:MinHeapFreeRatio=75 -XX:MaxHeapFreeRatio=90", 40).capacity, >=,
               160 * MIB);
    CHECK_THAT(after_a_peak("-XX:MinHeapFreeRatio=10 -XX:MaxHeapFreeRatio=30", 30).capacity, <=,
               44 * MIB);
    CHECK_THAT(after_a_peak("-XX:MaxHeapFreeRatio=100", 0).capacity, >=, 40 * MIB);
}

/* Allocates `total` bytes of lists, of which the last `window` are live. */
static tn_stats after_a_sliding_window(const char *options, size_t window, size_t total) {
    enum { PIECE = 16 * KIB };
    open_heap(options);
    vector *lists = new_vector(window / PIECE);
    TN_ROOTS(mutator, &lists);
    FOR(i, total / PIECE)
        TN_STORE(mutator, lists, at[i % (window / PIECE)], new_list(PAIRS_IN(PIECE)));
    FOR(i, window / PIECE) CHECK(is_list(lists->at[i], PAIRS_IN(PIECE)));
    return stats();
}

TEST(a_throughput_goal_grows_eden, ONCE | PRECISE, .options = "-Xmx256m") {
    tn_stats relaxed = after_a_sliding_window("-XX:GCTimeRatio=0", MIB / 2, 128 * MIB);
    tn_stats demanding = after_a_sliding_window("-XX:GCTimeRatio=1000000", MIB / 2, 128 * MIB);
    CHECK_THAT(demanding.eden_capacity, >, relaxed.eden_capacity);
    CHECK_THAT(demanding.young_collections, <, relaxed.young_collections);
}

TEST(a_pause_goal_comes_before_throughput, ONCE | PRECISE,
     .options = "-Xmx256m -XX:GCTimeRatio=1000000") {
    tn_stats hurried = after_a_sliding_window("-XX:MaxGCPauseMillis=1", 32 * MIB, 96 * MIB);
    tn_stats patient = after_a_sliding_window("-XX:MaxGCPauseMillis=3600000", 32 * MIB, 96 * MIB);
    CHECK_THAT(hurried.eden_capacity, <, patient.eden_capacity);
}

TEST(adapting_keeps_within_the_young_bounds, OWN_HEAP | PRECISE | GENERATIONS) {
    tn_stats most =
        after_a_sliding_window("-XX:GCTimeRatio=1000000 -XX:MaxNewSize=3m", MIB / 4, 16 * MIB);
    CHECK_THAT(most.eden_capacity + 2 * most.survivor_capacity, <=, 3 * MIB);
    tn_stats least = after_a_sliding_window("-XX:GCTimeRatio=0 -XX:NewSize=9m", MIB / 4, 24 * MIB);
    CHECK_THAT(least.eden_capacity + 2 * least.survivor_capacity, >=, 9 * MIB - 2 * REGION);
}

TEST(adapting_does_not_starve_the_survivor_spaces, OWN_HEAP | PRECISE | MOVES,
     .cycles = NO_PAUSE_GOAL) {
    tn_stats end = after_a_sliding_window("-XX:GCTimeRatio=0", MIB / 2, 64 * MIB);
    CHECK_THAT(end.survivor_capacity, >=, MIB / 2);
    CHECK_THAT(end.promoted, <, 2 * MIB);
    CHECK_EQ(end.full_collections, 0);
}

TEST(the_counters_add_up, PRECISE | COLLECTS) {
    pair *list = new_list(PAIRS_IN(MIB));
    TN_ROOTS(mutator, &list);
    shake();
    tn_stats now = stats();
    CHECK_EQ(now.used, now.eden_used + now.survivor_used + now.old_used);
    CHECK_BETWEEN(now.committed, now.used, now.max_capacity);
    CHECK_BETWEEN(now.allocated, MIB + 10 * REGION, 2 * MIB);
    CHECK_EQ(now.young_collections, has_generations() ? 3 : 0);
    CHECK_EQ(now.full_collections, 5 - now.young_collections);
    CHECK(!now.young_pause_ns == !now.young_collections && now.full_pause_ns);
    CHECK_BETWEEN(now.longest_pause_ns, 1, now.young_pause_ns + now.full_pause_ns);
}

/* The helpers that long pauses start, which short ones do not. */
static uint64_t helpers_started(const char *options) {
    open_heap(options);
    vector *lists = new_vector(1000);
    TN_ROOTS(mutator, &lists);
    shake();
    CHECK_EQ(stats().worker_threads, 0);
    FOR(i, 1000) TN_STORE(mutator, lists, at[i], new_list(300));
    shake();
    FOR(i, 1000) CHECK(is_list(lists->at[i], 300));
    return stats().worker_threads;
}

TEST(helper_threads_start_only_when_needed, ONCE, .options = "-Xmn32m") {
    CHECK_EQ(helpers_started("-XX:+UseSerialGC"), 0);
    CHECK_EQ(helpers_started("-XX:+UseSerialOldGC"), 0);
    CHECK_EQ(helpers_started("-XX:ParallelGCThreads=1"), 0);
    CHECK_EQ(process_status("Threads:"), 1);
    CHECK_EQ(helpers_started("-XX:+UseParallelOldGC -XX:ParallelGCThreads=3"), 2);
    CHECK_EQ(process_status("Threads:"), 3);
    close_heap();
    while (process_status("Threads:") > 1) sched_yield(); /* A joined thread lingers briefly. */
}

TEST(freeing_a_heap_returns_its_memory, OWN_HEAP) {
    size_t addresses = 0;
    FOR(i, 20) {
        open_heap("");
        new_bytes(2 * MIB);
        shake();
        close_heap();
        if (i == 0) addresses = process_status("VmSize:");
    }
    CHECK_THAT(resident_bytes(), <, 16 * MIB);
    CHECK_THAT(process_status("VmSize:"), <, addresses + 16 * KIB);
}
