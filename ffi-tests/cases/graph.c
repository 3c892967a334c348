/* The random graph of players.h, with rounds that lead each collector through all its phases. */
#include "players.h"

enum { THREADS = 4, SHARED_SLOTS = 512, LEAST_CYCLES = 5 };

static void start_case(void) {
    seed_case();
    /* A trace callback would keep G1 from marking snapshots. */
    start_graph(SHARED_SLOTS, current_case->flags & ON_G1 ? NO_CALLBACKS : SERIAL_CALLBACKS);
}

static void run_round(size_t size, bool hoarding) {
    /* The explicit collections leave eden seldom full, so allocation alone moves few cycles on. */
    round_outcome outcome = play_round((round_plan){.threads = THREADS,
                                                    .size = size,
                                                    .hoarding = hoarding,
                                                    .explicit_interval = 40000,
                                                    .stepping = cycling_back_to_back(),
                                                    .kept = MIB});
    CHECK_EQ(outcome.smallest_refusal, 0);
    CHECK_THAT(outcome.live, >, sizeof(node) + SHARED_SLOTS * sizeof(void *));
}

/* Fills old with garbage behind the promotion guarantee's back, and then promotes. */
static void overflow_old(void) {
    collect_full();
    run_finalizers();
    collect_full();
    size_t room = stats().old_capacity - stats().old_used;
    void *ballast = encode(new_array(bytes_klass, room - MIB), 0);
    TN_ROOTS(mutator, &ballast);
    collect_full();
    ballast = NULL;
    run_round(4 * MIB, true);
}

/* Full collections cut cycles short at random, so the number of rounds varies. */
static void run_until_cycles_have_finished(void) {
    for (size_t rounds = 0;
         stats().cycles < LEAST_CYCLES || (is_g1() && stats().mixed_collections < LEAST_CYCLES);
         rounds++) {
        CHECK_THAT(rounds, <, 100);
        run_round(4 * MIB, false);
    }
}

static void run_graph(void) {
    start_case();
    if (stressed()) {
        FOR(i, 2) run_round(MIB / 2, false);
        if (has_cycles()) CHECK(stats().cycles_started);
        return;
    }
    run_round(MIB, false);
    if (moves()) overflow_old();
    FOR(i, 3) run_round(4 * MIB, false);
    run_round(5 * MIB, true);
    run_round(3 * MIB, false);
    if (cycling_back_to_back()) run_until_cycles_have_finished();
    collect_full();
    trim_graph(MIB);

    tn_stats end = stats();
    CHECK(end.full_collections);
    CHECK_EQ(end.young_collections > 0, has_generations());
    CHECK_EQ(end.compactions > 0, moves());
    if (current_case->flags & NO_ADAPTING && !has_cycles()) CHECK(end.promotion_failures);
    if (configured("ParallelGCThreads")) CHECK(end.worker_threads);
}

#define GRAPH(name, flags, values, tuning)                                               \
    TEST(name, flags, .encoding = &values, .options = "-Xmx16m", .generations = tuning, \
         .stress = 150) {                                                                \
        run_graph();                                                                     \
    }

#define FIXED "-Xms16m -Xmn6m "

GRAPH(precise_raw, EXACT, raw_pointers, FIXED)
GRAPH(precise_low_tags, COLLECTS | PRECISE, low_tags, "")
GRAPH(precise_nan_boxes, EXACT, nan_boxes, FIXED "-XX:MaxTenuringThreshold=1 -XX:-UseTLAB")
GRAPH(precise_displaced, COLLECTS | PRECISE, displaced, "-XX:PretenureSizeThreshold=512")
GRAPH(conservative_raw, COLLECTS, raw_pointers, "")
GRAPH(conservative_low_tags, COPYING, low_tags, FIXED "-XX:MaxTenuringThreshold=0")
GRAPH(conservative_nan_boxes, COLLECTS, nan_boxes, "-Xmn1m")
GRAPH(conservative_displaced, COPYING, displaced, FIXED)
GRAPH(snapshot_precise_raw, ON_G1 | EXACT, raw_pointers, FIXED)
GRAPH(snapshot_precise_displaced, ON_G1 | PRECISE, displaced, "-XX:PretenureSizeThreshold=512")
GRAPH(snapshot_conservative_low_tags, ON_G1, low_tags, "")
GRAPH(snapshot_conservative_nan_boxes, ON_G1, nan_boxes, "-Xmn1m")

TEST(a_graph_with_room_to_spare, ANY) {
    start_case();
    run_round(2 * MIB, false);
}
