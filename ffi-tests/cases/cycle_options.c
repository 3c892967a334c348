/* What each CMS option changes. */
#include "cycle.h"

#include <unistd.h>

#define CMS ONCE | PRECISE | NO_ADAPTING, .options = "-XX:+UseConcMarkSweepGC"
#define BY_HAND "-XX:ConcGCThreads=0 "

/* Gives a root that holds many short lists, which is work to share. */
static tn_handle *new_lists(size_t count) {
    tn_handle *lists = tn_handle_new(mutator, new_vector(count));
    FOR(i, count) TN_STORE(mutator, (vector *)tn_handle_get(lists), at[i], new_list(300));
    return lists;
}

TEST(background_threads_start_with_the_first_cycle, CMS) {
    static const char *const counts[] = {BY_HAND, "-XX:ConcGCThreads=1", "-XX:ConcGCThreads=2"};
    FOR(count, COUNT(counts)) {
        open_with("-XX:ParallelGCThreads=1", counts[count]);
        shake();
        CHECK_EQ(stats().worker_threads, 0);
        run_cycle();
        CHECK_EQ(stats().worker_threads, count);
    }
}

TEST(a_background_thread_marks_while_the_host_waits, CMS) {
    FILE *log = open_logged_heap("-XX:ConcGCThreads=1");
    new_lists(100);
    start_cycle();
    /* A pause logs the phases that have ended. */
    for (useconds_t nap = 100; !strstr(contents(log), "Concurrent Mark "); nap *= 2) {
        usleep(nap);
        collect_young();
    }
    CHECK(!stats().assists && stats().cycle_pauses == 1);
}

/* ---- Helpers in pauses ---- */

static void long_young_pause(void) {
    new_lists(1000);
    collect_young();
}

static void long_initial_mark(void) {
    new_lists(1000);
    start_cycle();
}

static void long_remark(void) {
    start_cycle();
    new_lists(1000);
    finish_marking();
}

static bool has_helpers(void (*pause)(void), const char *options) {
    open_with(BY_HAND "-XX:ParallelGCThreads=3 -Xms96m -Xmn32m", options);
    pause();
    return stats().worker_threads;
}

TEST(young_collections_have_helpers_unless_told_not_to, CMS) {
    CHECK(has_helpers(long_young_pause, ""));
    CHECK(has_helpers(long_young_pause, "-XX:+UseParNewGC -XX:-CMSParallelInitialMarkEnabled"));
    CHECK(!has_helpers(long_young_pause, "-XX:-UseParNewGC"));
}

TEST(the_initial_mark_has_helpers_unless_told_not_to, CMS) {
    CHECK(has_helpers(long_initial_mark, "-XX:-UseParNewGC"));
    CHECK(!has_helpers(long_initial_mark, "-XX:-CMSParallelInitialMarkEnabled"));
}

TEST(the_remark_has_helpers_unless_told_not_to, CMS) {
    CHECK(has_helpers(long_remark, "-XX:-CMSScavengeBeforeRemark -XX:-UseParNewGC"));
    CHECK(!has_helpers(long_remark, "-XX:-CMSScavengeBeforeRemark -XX:-CMSParallelRemarkEnabled"));
}

/* ---- Policy ---- */

static void check_scavenges_before_remark(const char *option, bool scavenges) {
    open_with(BY_HAND, option);
    start_cycle();
    pair *young = new_pair(1), *was = young;
    TN_ROOTS(mutator, &young);
    finish_cycle();
    CHECK(is_old(young) && is_pair(young, 1));
    CHECK(stats().young_collections == scavenges && (young != was) == scavenges);
}

TEST(a_young_collection_precedes_the_remark_unless_told_not_to, CMS) {
    check_scavenges_before_remark("", true);
    check_scavenges_before_remark("-XX:-CMSScavengeBeforeRemark", false);
}

/* How full old space is, in tenths of a percent, when growth starts the first cycle. */
static uint64_t occupancy_at_first_cycle(const char *options) {
    open_with(BY_HAND "-Xms16m -Xmx32m -Xmn512k", options);
    while (!stats().cycle_pauses) new_lists(1);
    return stats().old_used * 1000 / stats().old_capacity;
}

#define ONLY "-XX:+UseCMSInitiatingOccupancyOnly "

TEST(the_occupancy_fraction_starts_a_cycle, CMS) {
    CHECK_BETWEEN(occupancy_at_first_cycle(ONLY "-XX:CMSInitiatingOccupancyFraction=30"), 290, 340);
    CHECK_BETWEEN(occupancy_at_first_cycle(ONLY "-XX:CMSInitiatingOccupancyFraction=70"), 690, 740);
    CHECK_BETWEEN(occupancy_at_first_cycle(ONLY), 910, 960);
    CHECK_THAT(occupancy_at_first_cycle("-XX:CMSInitiatingOccupancyFraction=30"), <=, 340);
}

TEST(prediction_starts_a_cycle_before_old_is_full_unless_told_not_to, CMS) {
    CHECK_THAT(occupancy_at_first_cycle("-XX:CMSInitiatingOccupancyFraction=100"), <, 990);
    CHECK_THAT(occupancy_at_first_cycle(ONLY "-XX:CMSInitiatingOccupancyFraction=100"), >=, 990);
}

/* A letter for each of six full collections: C if it compacted. */
static const char *compactions_with(const char *option) {
    static char letters[7];
    open_with(BY_HAND, option);
    FOR(i, sizeof letters - 1) {
        uint64_t before = stats().compactions;
        collect_full();
        letters[i] = stats().compactions > before ? 'C' : '-';
    }
    return letters;
}

TEST(full_collections_compact_as_often_as_they_are_told_to, CMS) {
    CHECK_CONTAINS(compactions_with(""), "CCCCCC");
    CHECK_CONTAINS(compactions_with("-XX:CMSFullGCsBeforeCompaction=2"), "--C--C");
    CHECK_CONTAINS(compactions_with("-XX:-UseCMSCompactAtFullCollection"), "------");
    CHECK_CONTAINS(compactions_with("-XX:-MoveObjects"), "------");
}

TEST(cms_options_are_refused_on_other_collectors, ONCE) {
    static const char *const options[][2] = {
        {"-XX:ConcGCThreads=1", "ConcGCThreads"},
        {"-XX:+UseSerialGC -XX:+UseParNewGC", "UseParNewGC"},
        {"-XX:+UseMarkSweepGC -XX:CMSInitiatingOccupancyFraction=5", "CMSInitiatingOccupancy"},
    };
    FOR(i, COUNT(options)) {
        CHECK_REFUSED(tn_heap_new(options[i][0]), options[i][1]);
        CHECK_CONTAINS(tn_last_error(), "UseConcMarkSweepGC");
    }
}
