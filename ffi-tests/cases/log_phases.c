/* What the algorithms tell the log: their phases, and the ages of survivors. */
#include "harness.h"
#include "scratch.h"

#define TIMED(id, name) "GC\\(" id "\\)   " name ": [0-9.]+ms\n.*"

TEST(each_phase_is_timed, OWN_HEAP | MOVES) {
    enter_scratch_directory();
    open_heap("-Xlog:gc+phases:gc.log:none");
    collect_young();
    CHECK_MATCHES(file_text("gc.log"),
                  TIMED("0", "Time To Safepoint") TIMED("0", "Find Pins") TIMED("0", "Scan Roots")
                  TIMED("0", "Trace") TIMED("0", "Weak Processing") TIMED("0", "Sweep")
                  TIMED("0", "Resize") TIMED("0", "Other"));
    collect_full();
    CHECK_CONTAINS(file_text("gc.log"), "   Compact: ");
}

TEST(the_tenuring_distribution_gives_the_bytes_of_each_age, OWN_HEAP | EXACT | NO_CYCLES,
     .options = "-Xms30m -Xmn10m") {
    enter_scratch_directory();
    open_heap("-Xloggc:gc.log -XX:+PrintTenuringDistribution");
    pair *older = new_list(100), *younger = NULL;
    TN_ROOTS(mutator, &older, &younger);
    collect_young();
    younger = new_list(10);
    collect_young();
    CHECK_MATCHES(file_text("gc.log"),
                  "GC\\(1\\) Desired survivor size 524288 bytes, new threshold 15 \\(max threshold 15\\)\n.*"
                  "GC\\(1\\) - age   1:        320 bytes,        320 total\n.*"
                  "GC\\(1\\) - age   2:       3200 bytes,       3520 total\n");
}
