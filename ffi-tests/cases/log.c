/* -Xlog:gc, and silence without it. */
#include "log.h"

#include <signal.h>
#include <unistd.h>

#define ANY_PAUSES "(" PAUSE("[0-9]+", "[A-Za-z .()]+") ")*"

static void check_matches(FILE *file, const char *pattern) {
    CHECK_MATCHES(contents(file), pattern);
}

TEST(the_log_opens_with_the_collector, ONCE) {
    check_matches(open_logged_heap(""), "^" PREFIX "Using Parallel\n$");
    check_matches(open_logged_heap("-XX:+UseParallelOldGC"), "^" PREFIX "Using Parallel\n$");
    check_matches(open_logged_heap("-XX:+UseSerialGC"), "^" PREFIX "Using Serial\n$");
    check_matches(open_logged_heap("-XX:+UseSerialOldGC"), "^" PREFIX "Using Serial\n$");
    check_matches(open_logged_heap("-XX:+UseEpsilonGC"), "^" PREFIX "Using Epsilon\n$");
    check_matches(open_logged_heap("-XX:+UseConcMarkSweepGC"),
                  "^" PREFIX "Using Concurrent Mark Sweep\n$");
    check_matches(open_logged_heap("-XX:+UseMarkSweepGC"), "^" PREFIX "Using Mark ?Sweep\n$");
}

TEST(each_pause_is_a_numbered_line, OWN_HEAP | EXACT, .options = "-Xms20m -Xmx20m -Xmn10m") {
    FILE *log = open_logged_heap("");
    bytes *live = new_bytes(2 * MIB);
    TN_ROOTS(mutator, &live);
    churn(7 * MIB);
    collect_young();
    collect_full();
    check_matches(log, "^" PREFIX "Using [A-Za-z ]+\n"
                       PAUSE("0", "Young \\(Allocation Failure\\)")
                       PAUSE("1", "Young \\(System.gc\\(\\)\\)")
                       PAUSE("2", "Full \\(System.gc\\(\\)\\)") "$");
    check_matches(log, "Failure\\) [78]M->2M\\((19|20)M\\)");
}

TEST(the_log_gives_other_causes, OWN_HEAP | EXACT | NO_CYCLES,
     .options = "-Xms8m -Xmx8m -Xmn4m") {
    FILE *log = open_logged_heap("-XX:GCStressInterval=1");
    FOR(i, 8) new_pair(i);
    check_matches(log, PAUSE("0", "Young \\(Stress\\)") ANY_PAUSES PAUSE("7", "Full \\(Stress\\)"));

    log = open_logged_heap("-XX:MaxTenuringThreshold=0");
    void *live = new_bytes(3 * MIB);
    TN_ROOTS(mutator, &live);
    collect_full();
    live = new_list(PAIRS_IN(2 * MIB));
    collect_young();
    CHECK_CONTAINS(contents(log), "Pause Full (Promotion Failure)");
    FOR(i, 20) live = new_list(PAIRS_IN(MIB));
    CHECK_CONTAINS(contents(log), "Pause Full (Ergonomics)");
}

static const char *logging_options;

static void live_a_heaps_life(void) {
    open_heap(logging_options);
    shake();
    close_heap();
}

static bool written_to(int stream, const char *options) {
    logging_options = options;
    return *output_of(live_a_heaps_life, stream);
}

TEST(the_log_goes_where_it_is_sent, OWN_HEAP) {
    CHECK(written_to(STDOUT_FILENO, "-Xlog:gc"));
    CHECK(!written_to(STDERR_FILENO, "-Xlog:gc"));
    CHECK(written_to(STDERR_FILENO, "-Xlog:gc:stderr"));
    CHECK(!written_to(STDOUT_FILENO, ""));
    CHECK(!written_to(STDOUT_FILENO, "-Xlog:gc -Xlog:disable"));
    setenv("TENURE_OPTIONS", "-Xlog:gc", true);
    CHECK(written_to(STDOUT_FILENO, ""));
}

TEST(no_signal_handler_is_installed, ANY) {
    shake();
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
}
