/* Log files: their names, their rotation, and writes that fail. */
#include "log.h"
#include "scratch.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define SERIAL .options = "-XX:+UseSerialGC"

static size_t count_files(const char *pattern) {
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

TEST(a_logs_name_takes_the_process_and_the_time, ONCE) {
    enter_scratch_directory();
    open_heap("-Xlog:gc:file=gc-%p-%t.log '-Xlog:safepoint:\"a b:c\"'");
    collect_young();
    char pattern[64];
    snprintf(pattern, sizeof pattern, "gc-%d-20[0-9][0-9]-?\?-??_?\?-?\?-??.log", getpid());
    CHECK_EQ(count_files(pattern), 1);
    CHECK_MATCHES(file_text("a b:c"), "^[^\n]*Safepoint \"Young\"[^\n]*\n$");
}

/* Checks that the files hold one run of ids, which ends with the last collection's. */
static void check_rotates(const char *options) {
    enter_scratch_directory();
    open_heap(options);
    CHECK_EQ(chdir("/"), 0);
    FOR(i, 200) collect_young();
    return_to_scratch_directory();
    static const char *const files[] = {"gc.log", "gc.log.0", "gc.log.1", "gc.log.2"};
    CHECK_EQ(count_files("*"), COUNT(files));
    size_t count = 0, lowest = SIZE_MAX;
    FOR(i, COUNT(files)) {
        const char *text = file_text(files[i]);
        CHECK_BETWEEN(strlen(text), i ? KIB : 0, KIB + 100);
        for (; (text = strstr(text, "GC(")); count++) {
            size_t id = strtoul(text += 3, NULL, 10);
            if (id < lowest) lowest = id;
        }
    }
    CHECK(lowest > 100 && lowest + count == 200);
}

TEST(a_log_rotates, ONCE) { check_rotates("-Xlog:gc:gc.log::filecount=3,filesize=1k"); }

TEST(a_classic_log_rotates, ONCE) {
    check_rotates("-Xloggc:gc.log -XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=3 "
                  "-XX:GCLogFileSize=1k");
}

TEST(an_earlier_runs_log_is_kept_unless_rotation_is_off, ONCE) {
    enter_scratch_directory();
    open_heap("-Xlog:gc:gc.log -XX:+UseSerialGC");
    open_heap("-Xlog:gc:gc.log");
    CHECK_MATCHES(file_text("gc.log.0"), "^" PREFIX "Using Serial\n$");
    open_heap("-Xloggc:gc.log -XX:+UseEpsilonGC");
    CHECK_MATCHES(file_text("gc.log"), "^" PREFIX "Using Epsilon\n$");
    CHECK_EQ(count_files("*"), 2);
}

TEST(two_heaps_never_share_a_log, ONCE) {
    enter_scratch_directory();
    open_heap("-Xlog:gc:gc.log");
    tn_heap_free(new_heap("-Xlog:gc:gc.log -XX:+UseSerialGC"));
    CHECK_MATCHES(file_text("gc.log"), "^" PREFIX "Using Parallel\n$");
    CHECK_MATCHES(file_text("gc.log-2"), "^" PREFIX "Using Serial\n$");
}

TEST(a_forked_child_logs_to_files_of_its_own, ONCE, SERIAL) {
    enter_scratch_directory();
    open_heap("-Xlog:gc*:gc.log -Xlog:gc:%p.log");
    char name[32];
    snprintf(name, sizeof name, "%d.log", run_forked(collect_full));
    CHECK_CONTAINS(file_text(name), "Pause Full");
    CHECK_CONTAINS(file_text("gc.log-2"), "Pause Full");
    CHECK(!matches(file_text("gc.log"), "Pause|exit"));
}

static void close_every_file(void) { FOR(i, 64) close(3 + i); }

static void collect_and_then_open_a_file(void) {
    close_every_file();
    collect_full();
    CHECK(open("data", O_WRONLY | O_CREAT, 0600) >= 0);
    collect_full();
}

static void open_a_file_and_free_the_heap(void) {
    close_every_file();
    int own = open("data", O_WRONLY);
    close_heap();
    CHECK(fcntl(own, F_GETFD) != -1);
}

TEST(a_daemons_files_are_not_taken_for_the_log, ONCE, SERIAL) {
    enter_scratch_directory();
    open_heap("-Xlog:gc:gc.log");
    run_forked(collect_and_then_open_a_file);
    CHECK_MATCHES(file_text("data"), "^$");
    CHECK_MATCHES(file_text("gc.log-2"), "Pause Full.*Pause Full");
    run_forked(open_a_file_and_free_the_heap);
}

static void leave_a_heap_open(void) {
    open_heap("-Xlog:gc*:gc.log");
    collect_full();
}

TEST(the_summary_is_written_at_exit, ONCE) {
    enter_scratch_directory();
    run_forked(leave_a_heap_open);
    CHECK_MATCHES(file_text("gc.log"), "exit *\\] Heap\n.* Pauses +count 1, p50 [^\n]*\n$");
}

TEST(a_log_that_cannot_be_written_never_stops_the_host, ONCE) {
    enter_scratch_directory();
    signal(SIGPIPE, SIG_DFL);
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
    struct rlimit before;
    CHECK_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max}), 0);
    open_heap("-Xlog:gc* -Xlog:gc*:/dev/full -Xlog:gc:gc.log");
    FOR(i, 5) collect_young();
    CHECK_EQ(strlen(file_text("gc.log")), 100);

    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
    collect_full();
    CHECK_MATCHES(file_text("gc.log"), "\n" PAUSE("5", "Full \\(System.gc\\(\\)\\)") "$");
}
