/* What each G1 option changes. */
#include "sparse.h"

#define G1_ONCE ONCE | PRECISE, .options = "-XX:+UseG1GC -XX:ConcGCThreads=0 " NO_PAUSE_GOAL

/* Runs a cycle over 16 MiB of which `percent` is live, in 40 MiB. Gives the percentage that moved. */
static size_t share_moved(size_t percent, const char *option) {
    open_with("-Xms40m -Xmx40m -XX:G1HeapWastePercent=0", option);
    make_sparse(16 * MIB, percent);
    run_cycle();
    return check_kept() * 100 / tn_array_length(kept);
}

static uint64_t mixed_collections_with(const char *option) {
    CHECK_THAT(share_moved(10, option), >=, 99);
    return stats().mixed_collections;
}

TEST(the_live_threshold_decides_what_is_evacuated, G1_ONCE) {
    CHECK_THAT(share_moved(15, ""), >=, 99);
    CHECK_THAT(share_moved(15, "-XX:G1MixedGCLiveThresholdPercent=10"), <=, 1);
    CHECK_THAT(share_moved(90, ""), <=, 1);
    CHECK_THAT(share_moved(90, "-XX:G1MixedGCLiveThresholdPercent=95"), >, 1);
}

TEST(the_waste_percentage_leaves_that_much_garbage, G1_ONCE) {
    /* The garbage is 36% of the heap. */
    CHECK_BETWEEN(share_moved(10, "-XX:G1HeapWastePercent=18"), 45, 55);
    CHECK(!share_moved(10, "-XX:G1HeapWastePercent=40") && !stats().mixed_collections);
}

TEST(the_count_target_spreads_the_work, G1_ONCE) {
    CHECK_EQ(mixed_collections_with(""), 8);
    CHECK_BETWEEN(mixed_collections_with("-XX:G1MixedGCCountTarget=32"), 22, 32);
}

TEST(the_old_threshold_bounds_one_collection, G1_ONCE) {
    CHECK_EQ(mixed_collections_with("-XX:G1MixedGCCountTarget=1"), 5);
    CHECK_EQ(mixed_collections_with("-XX:G1MixedGCCountTarget=1 -XX:G1OldCSetRegionThresholdPercent=100"), 1);
}

TEST(a_collection_takes_whole_regions, G1_ONCE) {
    CHECK_BETWEEN(mixed_collections_with("-XX:G1MixedGCCountTarget=1000"), 64, 66);
    CHECK_BETWEEN(mixed_collections_with("-XX:G1MixedGCCountTarget=1000 -XX:G1HeapRegionSize=2m"), 8, 9);
}

/* Before any has been timed, the cost of old regions is a fixed guess, so no clock is involved. */
TEST(the_pause_goal_bounds_the_first_mixed_collection, ONCE | PRECISE) {
    size_t moved[2];
    FOR(i, 2) {
        open_with("-XX:+UseG1GC -XX:ConcGCThreads=0 -Xms64m -XX:G1MixedGCCountTarget=1 "
                  "-XX:G1OldCSetRegionThresholdPercent=100",
                  i ? NO_PAUSE_GOAL : "-XX:MaxGCPauseMillis=1");
        make_sparse(16 * MIB, 20);
        start_mixing();
        moved[i] = check_kept();
    }
    CHECK_BETWEEN(moved[0], 1, moved[1] / 4);
}

/* The thousandths of the capacity that are old when a growing heap's first cycle starts. */
static size_t occupancy_at_first_cycle(const char *option) {
    open_with("-Xms64m -Xmx64m -Xmn512k", option);
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    while (!stats().cycles_started) {
        FOR(i, 1000) {
            pair *fresh = new_pair(i);
            fresh->tail = list;
            list = fresh;
        }
    }
    return stats().old_used * 1000 / stats().capacity;
}

#define FIXED "-XX:-G1UseAdaptiveIHOP "

TEST(the_occupancy_percentage_starts_marking, G1_ONCE) {
    CHECK_BETWEEN(occupancy_at_first_cycle(FIXED), 430, 470);
    CHECK_BETWEEN(occupancy_at_first_cycle(FIXED "-XX:InitiatingHeapOccupancyPercent=20"), 180, 220);
    CHECK_BETWEEN(occupancy_at_first_cycle(FIXED "-XX:InitiatingHeapOccupancyPercent=95"), 930, 970);
    CHECK_THAT(occupancy_at_first_cycle("-XX:InitiatingHeapOccupancyPercent=20"), <=, 220);
}

TEST(prediction_starts_marking_in_time_to_keep_the_reserve, G1_ONCE) {
    CHECK_THAT(occupancy_at_first_cycle("-XX:InitiatingHeapOccupancyPercent=95"), <=, 900);
    /* Explicit collections start no cycle, so this one starts at its first chance or not at all. */
    FOR(i, 2) {
        open_with("-Xms64m -Xmx64m -Xmn512k", i ? "-XX:G1ReservePercent=50" : "");
        bytes *ballast = new_array(bytes_klass, 34 * MIB);
        TN_ROOTS(mutator, &ballast);
        FOR(j, 40) collect_young(); /* The rates of promotion decay. */
        churn(2 * MIB);
        CHECK_EQ(stats().cycles_started != 0, i);
    }
}

static size_t young_percent_with(const char *option) {
    open_with("-Xms100m -Xmx100m", option);
    churn(100 * MIB);
    return (stats().eden_capacity + 2 * stats().survivor_capacity + MIB / 2) / MIB;
}

TEST(the_new_size_percentages_bound_the_young_generation, G1_ONCE) {
    CHECK_BETWEEN(young_percent_with("-XX:GCTimeRatio=0"), 3, 6);
    CHECK_EQ(young_percent_with("-XX:GCTimeRatio=0 -XX:G1NewSizePercent=40"), 40);
    CHECK_EQ(young_percent_with("-XX:G1MaxNewSizePercent=2"), 2);
}

TEST(g1_options_that_cannot_work_are_refused, ONCE) {
    static const char *const options[][2] = {
        {"-XX:G1ReservePercent=5", "G1ReservePercent would have no effect"},
        {"-XX:+UseConcMarkSweepGC -XX:G1HeapRegionSize=1m", "-XX:+UseG1GC"},
        {"-XX:+UseG1GC -XX:+UseParNewGC", "UseConcMarkSweepGC"},
        {"-XX:+UseG1GC -XX:G1HeapRegionSize=3m", "3m is not a power of two"},
        {"-XX:+UseG1GC -XX:G1NewSizePercent=30 -XX:G1MaxNewSizePercent=20", "contradict"},
        {"-XX:+UseG1GC -XX:G1NewSizePercent=30 -Xmn4m", "G1NewSizePercent would have no effect"},
        {"-XX:+UseG1GC -XX:-MoveObjects -XX:G1HeapWastePercent=1", "-XX:-MoveObjects"},
    };
    FOR(i, COUNT(options)) CHECK_REFUSED(tn_heap_new(options[i][0]), options[i][1]);
}
