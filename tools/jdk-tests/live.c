/* jps, jstat, jmap, jinfo, jstack and jcmd. */
#include "tools.h"

#include <sys/prctl.h>
#include <unistd.h>

#define LIVE .options = "-XX:+UsePerfData -XX:+StartAttachListener -Xmx256m"

/* The number under `name` in the table that jstat prints. */
static double column(const char *table, const char *name) {
    const char *values = strchr(table, '\n');
    char heading[32], value[32];
    for (int a, b; sscanf(table, "%31s%n", heading, &a) == 1 &&
                   sscanf(values, "%31s%n", value, &b) == 1; table += a, values += b)
        if (!strcmp(heading, name) && strcmp(value, "-")) return strtod(value, NULL);
    FAIL("jstat has no %s", name);
}

#define CHECK_KIB(table, name, bytes) \
    CHECK_BETWEEN(column(table, name) + 1, (bytes) / KIB, (bytes) / KIB + 2)

static void have_a_history(void) {
    plant_leak(1000);
    collect_full();
    new_list(1000);
    collect_young();
}

TEST(jstat_jmap_and_jcmd_see_each_collectors_heap, PRECISE, LIVE) {
    have_a_history();
    tn_stats before = stats();
    const char *table = run("jstat -gc $HOST");
    CHECK_EQ(column(table, "YGC"), before.young_collections);
    CHECK_EQ(column(table, "FGC"), before.full_collections);
    CHECK_EQ(column(table, "CGC"), before.cycle_pauses);
    CHECK_KIB(table, "EC", before.eden_capacity);
    CHECK_KIB(table, "EU", before.eden_used);
    CHECK_KIB(table, "OC", before.old_capacity);
    CHECK_KIB(table, "OU", before.old_used);

    new_list(500);
    const char *histogram = run("jmap -histo:live $HOST");
    CHECK_MATCHES(histogram, "\n   1: +1000 +120000  bytes\n");
    CHECK_MATCHES(histogram, ": +1000 +32000  session\n");
    CHECK_MATCHES(histogram, collects() ? "\nTotal +2001 +160016\n" : " 1500 +48000  pair\n");

    const char *answer = run("jcmd $HOST GC.run");
    CHECK_EQ(!strstr(answer, "Not collected"), collects());
    CHECK_EQ(stats().full_collections, before.full_collections + 2 * collects());
}

TEST(every_view_of_jstat_is_filled, PRECISE | NO_ADAPTING | ONCE, LIVE) {
    open_heap("-Xms32m -Xmn10m");
    have_a_history();
    pair *survivors = new_list(PAIRS_IN(64 * KIB));
    TN_ROOTS(mutator, &survivors);
    collect_young();
    const char *table = run("jstat -gcutil $HOST");
    CHECK_EQ(column(table, "S0") * 100, 625);
    CHECK_EQ(column(table, "YGC"), 2);
    CHECK_MATCHES(run("jstat -gccause $HOST"), " System.gc\\(\\) +No GC *\n");
    table = run("jstat -gcnew $HOST");
    CHECK(column(table, "S0U") == 64 && column(table, "MTT") == 15 && column(table, "DSS") == 512);
    CHECK_KIB(run("jstat -gcold $HOST"), "OU", stats().old_used);
    table = run("jstat -gccapacity $HOST");
    CHECK(column(table, "NGC") == 10 * KIB && column(table, "OGCMX") == 256 * KIB);
    CHECK(!strstr(table, " - "));
    CHECK_MATCHES(run("jps -v | grep \"^$HOST \""), "^[0-9]+ cases .*-XX:MaxHeapSize=268435456");
}

TEST(jinfo_and_jcmd_describe_the_heap, ONCE | PRECISE, LIVE) {
    enter_scratch_directory();
    open_heap("-XX:+DisableExplicitGC -Xlog:gc:gc.log");
    static atomic_int finalized;
    FOR(i, 3) CHECK(tn_finalizer_add(mutator, new_pair(i), count_finalizing, &finalized));
    CHECK_MATCHES(run("jinfo -flags $HOST"), "-XX:MaxHeapSize=268435456 .*-XX:\\+UseParallelGC");
    CHECK_CONTAINS(run("jinfo -flag UseTLAB $HOST"), "-XX:+UseTLAB\n");
    const char *answer = run("printf 'GC.run\\nGC.heap_info\\nGC.finalizer_info\\n' >commands; "
                             "jcmd $HOST -f commands");
    CHECK_MATCHES(answer, " max 262144K\n PSYoungGen .* Pauses +count 1, ");
    CHECK_MATCHES(answer, "waiting for finalization\n.*\n +3  pair\n");
    CHECK_CONTAINS(file_text("gc.log"), "Pause Full (Diagnostic Command)");
    CHECK_CONTAINS(run_anyhow("jcmd $HOST GC.tidy"), "Unknown diagnostic command");
}

static atomic_int arrived, released;

static void take_part(size_t index) {
    static const char *const names[] = {"sleeper", "blocked", "poller", "collector"};
    prctl(PR_SET_NAME, names[index]);
    arrived++;
    if (index == 0)
        while (!released) usleep(1000);
    if (index == 1) block_until(&released, 1);
    if (index == 2) poll_until(&released, 1);
    if (index == 3) collect_full();
}

static void *dump_threads_and_release(void *started) {
    pthread_t *threads = started;
    FOR(i, 4) {
        threads[i] = start_thread(take_part, i, 0);
        spin_until(&arrived, i + 1);
    }
    const char *dump;
    do dump = run_anyhow("jstack $HOST");
    while (!strstr(dump, "collecting") || !strstr(dump, "stopped at"));
    released = 1;
    return (void *)dump;
}

TEST(jstack_names_the_thread_that_holds_up_a_safepoint, ONCE, LIVE) {
    enter_scratch_directory();
    open_heap("-Xlog:gc*:gc.log");
    pthread_t threads[4];
    const char *dump = tn_call_blocking(mutator, dump_threads_and_release, threads);
    CHECK_MATCHES(dump, "\n\"sleeper\" [^\n]* holding up a safepoint\n");
    CHECK_MATCHES(dump, "\n\"blocked\" [^\n]* in tn_call_blocking\n");
    CHECK_MATCHES(dump, "\n\"poller\" [^\n]* stopped at a safepoint\n");
    CHECK_MATCHES(dump, "\n\"collector\" [^\n]* collecting\n");
    CHECK_MATCHES(dump, "waiting for thread \"sleeper\" \\(tid [0-9]+\\)\\.\n");
    FOR(i, 4) join_thread(threads[i]);
    CHECK_MATCHES(file_text("gc.log"), "GC\\(0\\) Waited [0-9.]+ms for thread \"sleeper\"");
}

TEST(a_host_that_never_stops_is_named_and_left_running, ONCE, LIVE) {
    open_heap("");
    CHECK_MATCHES(run_anyhow("jmap -histo $HOST"), "thread \"cases\" .* did not reach a safepoint");
    shake();
    CHECK_CONTAINS(run("jmap -histo $HOST"), "Total");
}

/* With no socket, and no word that there will be none, the tool would send SIGQUIT. */
TEST(a_host_with_only_counters_survives_an_attempt_to_attach, ONCE) {
    open_heap("-XX:+UsePerfData");
    tn_heap_free(new_heap("-XX:+StartAttachListener"));
    CHECK_CONTAINS(run_anyhow("jstack $HOST"), "does not support the attach mechanism");
}

TEST(the_listener_needs_no_counters, ONCE) {
    open_heap("-XX:+StartAttachListener");
    CHECK_CONTAINS(run("jcmd $HOST VM.version"), "Tenure version");
}
