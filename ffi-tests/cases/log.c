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
    check_matches(log, "^" PREFIX "Using [A-Za-z1 ]+\n"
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

static const char *printed_with(const char *options) {
    logging_options = options;
    return output_of(live_a_heaps_life, STDOUT_FILENO);
}

#define LINE(tags, text) "\\]\\[" tags " *\\] " text "\n"
#define CHANGE "[0-9]+K\\([0-9]+K\\)->[0-9]+K\\([0-9]+K\\)"

TEST(the_detailed_log_has_every_kind_of_line, OWN_HEAP | COLLECTS) {
    const char *log = printed_with("-Xlog:gc* -Xmx64m");
    CHECK_MATCHES(log, LINE("gc,init", "Heap Max Capacity: 64M"));
    CHECK_MATCHES(log, LINE("gc,start", "GC\\([0-9]+\\) Pause Full \\(System.gc\\(\\)\\)"));
    CHECK_MATCHES(log, LINE("gc,phases", "GC\\(0\\)   Time To Safepoint: [0-9.]+ms"));
    CHECK_MATCHES(log, LINE("gc,heap", "GC\\(0\\) [A-Za-z]+: " CHANGE " Eden: " CHANGE " From: " CHANGE));
    CHECK_MATCHES(log, LINE("gc,heap", "GC\\(0\\) [A-Za-z]+: " CHANGE));
    CHECK_MATCHES(log, LINE("gc,promotion", "GC\\(0\\) Promoted: [0-9]+K"));
    CHECK_MATCHES(log, LINE("gc,cpu", "GC\\(0\\) User=[0-9.]+s Sys=[0-9.]+s Real=[0-9.]+s"));
    CHECK_MATCHES(log, LINE("gc,heap,exit", " Whole heap +total [0-9]+K, used .* max 65536K"));
    CHECK(!strstr(log, "[debug]") && !strstr(log, "[safepoint"));
}

TEST(selections_and_classic_switches_choose_the_lines, ONCE) {
    static const char *const rows[][3] = {
        /* The options, what is there, and what is not. */
        {"-verbose:gc", "^" PREFIX "Using .*Pause Full \\(System", "gc,"},
        {"-XX:+PrintGC -XX:-PrintGCCause", "Pause Full [0-9]+M", "System"},
        {"-XX:+PrintGCDetails", "gc,heap,exit", "debug"},
        {"-XX:+PrintHeapAtGC", "Heap before GC invocations=0 .*Heap after GC invocations=1 ", "Pause"},
        {"-XX:+PrintTLAB", "TLAB totals: thrds: 1  refills: [1-9]", "Pause"},
        {"-XX:+PrintGCApplicationStoppedTime", "Safepoint \"Full\", .*Reaching safepoint: ", "GC("},
        {"-verbose:gc -XX:+PrintGCDateStamps -XX:+PrintGCTimeStamps",
         "^\\[20[0-9-]{8}T[0-9:]{8}\\.[0-9]{3}[-+][0-9]{4}\\]" PREFIX "Using", "gc,"},
        {"-verbose:gc -XX:-PrintGCTimeStamps", "^\\[info\\]\\[gc\\] Using", "s]"},
        {"-Xlog", "gc,cpu.*safepoint", "debug"},
        {"-Xlog:gc*=debug,gc+heap*=off", "gc,tlab", "gc,heap"},
        {"-Xlog:gc* -Xlog:gc+cpu=off", "gc,heap", "gc,cpu"},
        {"-Xlog:gc+heap", "Eden", "exit"},
        {"-Xlog:gc::none", "^Using Parallel\nGC\\(0\\) Pause", "["},
        {"-Xlog:gc::tags,pid,um", "^\\[[0-9]+ms\\]\\[[0-9]+\\]\\[gc\\] Using", "info"},
        {"-XX:+PrintGCDetails -Xlog:disable -Xlog:safepoint", "Safepoint", "[gc"},
    };
    FOR(i, COUNT(rows)) {
        const char *log = printed_with(rows[i][0]);
        CHECK_MATCHES(log, rows[i][1]);
        if (strstr(log, rows[i][2])) FAIL("%s wrote \"%s\"", rows[i][0], rows[i][2]);
    }
    setenv("TENURE_OPTIONS", "-Xlog:disable", true);
    CHECK(!*printed_with("-Xlog:gc* -verbose:gc -XX:+PrintGCDateStamps"));
}

TEST(the_options_are_listed, ONCE) {
    CHECK_MATCHES(printed_with("-XX:+PrintCommandLineFlags -Xmx64m -XX:-UseTLAB"),
                  "^-XX:InitialHeapSize=12582912 -XX:MaxHeapSize=67108864 "
                  "-XX:\\+PrintCommandLineFlags -XX:\\+UseParallelGC -XX:-UseTLAB\n$");
    const char *list = printed_with("-XX:+PrintFlagsFinal -XX:+UseSerialGC");
    CHECK_MATCHES(list, " bool UseSerialGC += true +\\{product\\} \\{command line\\}\n");
    CHECK_MATCHES(list, " bool UseParallelGC += false +\\{product\\} \\{default\\}\n");
    CHECK_MATCHES(list, " size_t TLABSize += 2048 +\\{product\\} \\{default\\}\n");
    CHECK_MATCHES(list, " size_t MaxHeapSize += [0-9]+ +\\{product\\} \\{ergonomic\\}\n");
}

TEST(no_signal_handler_is_installed, ANY) {
    shake();
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
}
