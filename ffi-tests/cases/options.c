/* Reading options, from the host and from TENURE_OPTIONS. */
#include "harness.h"

static uint64_t max_capacity_with(const char *options) {
    tn_heap *made = tn_heap_new(options);
    if (!made) FAIL("\"%s\" was refused", options ? options : "");
    uint64_t capacity = tn_heap_stats(made).max_capacity;
    tn_heap_free(made);
    return capacity;
}

static void check_refused(const char *options, const char *culprit, const char *advice) {
    if (tn_heap_new(options)) FAIL("\"%s\" was accepted", options);
    CHECK_CONTAINS(tn_last_error(), culprit);
    CHECK_CONTAINS(tn_last_error(), advice);
}

TEST(sizes_and_spacing_may_be_written_in_many_ways, ONCE) {
    static const char *const ways[] = {
        "-Xmx64m", "-Xmx64M", "-Xmx65536k", "-Xmx67108864",
        "-Xmx1g -Xmx64m", "-XX:MaxHeapSize=64m", "  -Xms1m \n\t -Xmx64m\r\n", "'-Xmx64m'",
    };
    FOR(i, COUNT(ways)) CHECK_EQ(max_capacity_with(ways[i]), 64 * MIB);
    CHECK_EQ(max_capacity_with("-Xmx1g"), 1024 * MIB);
    CHECK_EQ(max_capacity_with(" \n"), max_capacity_with(NULL));
    open_heap("-XX:InitialHeapSize=48m");
    CHECK_EQ(stats().capacity, 48 * MIB);
}

TEST(bad_options_are_named_with_advice, ONCE) {
    static const char *const rows[][3] = {
        {"-XX:+UseSerailGC", "UseSerailGC", "-XX:+UseSerialGC"},
        {"-XX:maxheapsize=1g", "maxheapsize", "-XX:MaxHeapSize=<size>"},
        {"-Xmz64m", "-Xmz64m", "did you mean -Xm"},
        {"UseTLAB", "'UseTLAB'", "-XX:[+-]UseTLAB"},
        {"-XX:UseTLAB", "malformed", "-XX:[+-]UseTLAB"},
        {"-XX:UseTLAB=true", "UseTLAB=true", "takes no value"},
        {"-XX:+NewRatio", "malformed", "-XX:NewRatio=<n>"},
        {"-Xmx", "'-Xmx'", "64m"},
        {"-Xmx1.5g", "-Xmx1.5g", "whole size"},
        {"-Xmx-1", "-Xmx-1", "whole size"},
        {"-Xmx64mb", "-Xmx64mb", "whole size"},
        {"-Xmx1k", "-Xmx1k", "from 1m"},
        {"-Xmx99999999999999999999g", "-Xmx9999", "from 1m"},
        {"-Xmx\xff\xfe", "-Xmx", "whole size"},
        {"-XX:MaxTenuringThreshold=16", "MaxTenuringThreshold=16", "0 to 15"},
        {"-XX:SurvivorRatio=0", "SurvivorRatio=0", "from 1"},
        {"-XX:ParallelGCThreads=0", "ParallelGCThreads=0", "from 1"},
        {"-Xlog:everything", "-Xlog:everything", "-Xlog:gc"},
        {"-Xlog:gc:file=/dev/null/gc.log", "/dev/null/gc.log", "directory"},
        {"-Xlog:gc+ergo", "gc+ergo", "gc+heap+exit"},
        {"-Xlog:gc+tlab", "gc+tlab", "=debug"},
        {"-Xlog:gc=loud", "gc=loud", "trace, debug, info"},
        {"-Xlog:gc::colour", "'colour'", "uptime"},
        {"-Xlog:gc:file=", "-Xlog:gc:file=", "empty"},
        {"-Xlog:gc:stdout::filecount=2", "filecount", "only a file"},
        {"-Xlog:gc:gc.log::files=2", "'files=2'", "filecount=<n>"},
        {"-Xlog:gc:gc.log::filesize=big", "filesize=big", "whole size"},
        {"-Xlog:gc:a:none:filecount=1:more", "-Xlog:gc:a", "too many parts"},
        {"-Xloggc:", "-Xloggc:", "path"},
        {"-verbose", "'-verbose'", "-verbose:gc"},
        {"'-Xmx64m", "options", "unclosed quote"},
    };
    FOR(i, COUNT(rows)) check_refused(rows[i][0], rows[i][1], rows[i][2]);
}

TEST(contradictions_name_both_options, ONCE) {
    static const char *const rows[][3] = {
        {"-XX:+UseSerialGC -XX:+UseParallelGC", "UseSerialGC", "UseParallelGC"},
        {"-XX:+UseSerialOldGC -XX:+UseParallelOldGC", "UseSerialOldGC", "UseParallelOldGC"},
        {"-XX:-UseParallelGC", "UseParallelGC", "no collector"},
        {"-Xms64m -Xmx32m", "-Xms", "-Xmx"},
        {"-Xmn32m -Xmx32m", "-Xmn", "-Xmx"},
        {"-XX:NewSize=8m -XX:MaxNewSize=4m", " NewSize", "MaxNewSize"},
        {"-XX:MinHeapFreeRatio=60 -XX:MaxHeapFreeRatio=40", "MinHeapFree", "MaxHeapFree"},
        {"-XX:+UseSerialGC -XX:ParallelGCThreads=2", "ParallelGCThreads", "UseSerialGC"},
        {"-XX:+UseEpsilonGC -Xmn8m", "NewSize", "UseEpsilonGC"},
        {"-XX:+UseEpsilonGC -XX:GCStressInterval=1", "GCStressInterval", "UseEpsilonGC"},
        {"-XX:-UseAdaptiveSizePolicy -XX:GCTimeRatio=9", "GCTimeRatio", "UseAdaptiveSizePolicy"},
        {"-XX:-UseTLAB -XX:TLABSize=4k", "TLABSize", "-UseTLAB"},
        {"-Xmn8m -XX:NewRatio=3", "NewRatio", "-Xmn"},
        {"-XX:+UseMarkSweepGC -XX:+UseSerialGC", "UseMarkSweepGC", "UseSerialGC"},
        {"-XX:+UseMarkSweepGC -XX:+MoveObjects", "MoveObjects", "UseMarkSweepGC"},
        {"-XX:+UseMarkSweepGC -Xmn8m", "NewSize", "UseMarkSweepGC"},
        {"-XX:+UseMarkSweepGC -XX:PretenureSizeThreshold=1k", "Pretenure", "UseMarkSweepGC"},
        {"-XX:+UseMarkSweepGC -XX:MaxGCPauseMillis=5", "MaxGCPauseMillis", "UseMarkSweepGC"},
        {"-XX:-MoveObjects -XX:SurvivorRatio=4", "SurvivorRatio", "-MoveObjects"},
        {"-XX:-MoveObjects -XX:MaxTenuringThreshold=4", "MaxTenuringThreshold", "-MoveObjects"},
        {"-XX:-MoveObjects -XX:TargetSurvivorRatio=4", "TargetSurvivorRatio", "-MoveObjects"},
        {"-verbose:gc -XX:+UseGCLogFileRotation", "UseGCLogFileRotation", "-Xloggc:"},
        {"-Xloggc:gc.log -XX:GCLogFileSize=1m", "GCLogFileSize", "UseGCLogFileRotation"},
        {"-XX:+PrintGCDateStamps", "PrintGCDateStamps", "-verbose:gc"},
        {"-XX:-UseGCOverheadLimit -XX:GCTimeLimit=50", "GCTimeLimit", "UseGCOverheadLimit"},
        {"-XX:+VerifyReferenceMaps", "VerifyReferenceMaps", "VerifyAfterGC"},
    };
    FOR(i, COUNT(rows)) check_refused(rows[i][0], rows[i][1], rows[i][2]);
}

static void set_environment(const char *options) { setenv("TENURE_OPTIONS", options, true); }

TEST(the_environment_overrides_tuning_and_the_collector, ONCE) {
    set_environment("-Xmx32m");
    CHECK_EQ(max_capacity_with("-Xmx64m"), 32 * MIB);
    CHECK_EQ(max_capacity_with(NULL), 32 * MIB);
    set_environment("-XX:+UseEpsilonGC");
    open_heap("-XX:+UseSerialGC -Xmx64m");
    shake();
    CHECK_EQ(collections(), 0);
    CHECK_EQ(stats().max_capacity, 64 * MIB);
}

TEST(a_size_from_the_environment_beats_one_of_the_hosts_that_it_contradicts, ONCE) {
    set_environment("-Xmx32m");
    open_heap("-Xms64m -Xmn48m");
    CHECK_EQ(stats().max_capacity, 32 * MIB);
    CHECK_THAT(stats().capacity, <=, 32 * MIB);
    set_environment("-Xms64m");
    open_heap("-Xmx32m");
    CHECK(stats().capacity == 64 * MIB && stats().max_capacity == 64 * MIB);
}

TEST(a_fault_in_the_environment_is_blamed_on_it, ONCE) {
    set_environment("-XX:+UseSerailGC");
    check_refused("", "TENURE_OPTIONS", "-XX:+UseSerialGC");
}

TEST(the_environment_tightens_but_never_loosens_stack_scanning, ONCE) {
    set_environment("-XX:-ConservativeStacks");
    check_refused("", "TENURE_OPTIONS", "ConservativeStacks");
    check_refused("-XX:+ConservativeStacks", "TENURE_OPTIONS", "ConservativeStacks");
    open_heap("-XX:-ConservativeStacks");

    set_environment("-XX:+ConservativeStacks");
    open_heap("-XX:-ConservativeStacks");
    pair *unrooted = new_pair(1);
    shake();
    CHECK(is_pair(unrooted, 1));
}

TEST(the_environment_never_asks_a_mark_sweep_host_for_barriers, ONCE) {
    static const char *const generational[] = {"-XX:+UseParallelGC", "-XX:+UseSerialGC",
                                               "-XX:+UseSerialGC -XX:-MoveObjects"};
    FOR(i, COUNT(generational)) {
        set_environment(generational[i]);
        check_refused("-XX:+UseMarkSweepGC", "TENURE_OPTIONS", "UseMarkSweepGC");
    }
    set_environment("-XX:+UseEpsilonGC");
    open_heap("-XX:+UseMarkSweepGC");
    new_block(8, false);
    shake();
    CHECK_EQ(collections(), 0);
}

static bool survivors_move(const char *host, const char *environment) {
    set_environment(environment);
    open_heap(host);
    pair *object = new_pair(1), *was = object;
    TN_ROOTS(mutator, &object);
    collect_young();
    return object != was;
}

TEST(the_environment_stops_moving_but_never_starts_it, ONCE | PRECISE | NO_ADAPTING) {
    CHECK(survivors_move("", "-XX:+UseSerialGC"));
    CHECK(!survivors_move("", "-XX:-MoveObjects"));
    CHECK(!survivors_move("", "-XX:+UseMarkSweepGC"));
    CHECK(!survivors_move("-XX:-MoveObjects", "-XX:+UseSerialGC"));
    CHECK(!survivors_move("-XX:-MoveObjects", "-XX:+UseMarkSweepGC"));
    set_environment("-XX:+MoveObjects");
    check_refused("-XX:-MoveObjects", "TENURE_OPTIONS", "MoveObjects");
    check_refused("-XX:+UseMarkSweepGC", "MoveObjects", "UseMarkSweepGC");
}

TEST(a_collector_from_the_environment_drops_the_hosts_idle_tuning, ONCE) {
    static const char *const collectors[] = {"-XX:+UseSerialGC", "-XX:+UseMarkSweepGC",
                                             "-XX:+UseEpsilonGC"};
    const char *tuned = "-Xmx64m -Xmn8m -XX:ParallelGCThreads=2 -XX:MaxGCPauseMillis=5";
    FOR(i, COUNT(collectors)) {
        set_environment(collectors[i]);
        CHECK_EQ(max_capacity_with(tuned), 64 * MIB);
    }
    set_environment("-XX:+UseMarkSweepGC -Xmn8m");
    check_refused("", "NewSize", "UseMarkSweepGC");
}
