/* Walks, histograms and dumps. What a dump holds is checked in tools/jdk-tests. */
#include "harness.h"
#include "scratch.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    size_t objects, pairs, sum, limit;
    void *last;
} count;

static bool count_object(void *object, const tn_klass *klass, size_t size, void *data) {
    count *seen = data;
    CHECK_THAT(object, >, seen->last);
    seen->last = object;
    if (klass == pair_klass) {
        CHECK_EQ(size, sizeof(pair));
        seen->pairs++, seen->sum += ((pair *)object)->value;
    }
    return ++seen->objects != seen->limit;
}

static count walked(bool live, size_t limit) {
    count seen = {.limit = limit};
    CHECK(tn_heap_walk(mutator, live, count_object, &seen));
    return seen;
}

TEST(a_walk_visits_each_object_once, PRECISE, .options = "-XX:+DisableExplicitGC", .stress = 97) {
    pair *old = NULL, *young = NULL;
    vector *large = NULL;
    TN_ROOTS(mutator, &old, &young, &large);
    old = new_list(3000);
    large = new_vector(100000);
    CHECK_EQ(walked(true, 0).objects, 3001);
    young = new_list(1000);
    tn_collect_disable(heap);
    new_list(10);
    count all = walked(false, 0);
    CHECK_EQ(all.objects, 4011);
    CHECK_EQ(all.sum, 3000 * 3001 / 2 + 1000 * 1001 / 2 + 55);
    tn_collect_enable(heap);
    CHECK_EQ(walked(true, 0).pairs, collects() ? 4000 : 4010);
    CHECK_EQ(walked(false, 7).objects, 7);
    CHECK_REFUSED(tn_heap_walk(mutator, true, NULL, NULL), "NULL");
    CHECK(is_list(old, 3000) && is_list(young, 1000));
}

static atomic_int walks;

static void allocate_or_inspect(size_t index) {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    while (walks < 12) {
        list = new_list(3000);
        if (index == 0) {
            if (has_cycles()) tn_collect_step(mutator, 2000);
            CHECK_THAT(walked(false, 0).pairs, >=, 3000);
            CHECK(tn_heap_dump(mutator, walks == 9, "dump") && unlink("dump") == 0);
            walks++;
        }
        CHECK(is_list(list, 3000));
    }
}

TEST(the_heap_is_walked_while_threads_and_cycles_run, COLLECTS, .generations = "-Xmn512k") {
    enter_scratch_directory();
    run_threads(allocate_or_inspect, 3);
}

static void print_row(const char *name, uint64_t objects, uint64_t size, void *text) {
    new_pair(0);
    sprintf(strchr(text, 0), "%s %lu %lu;", name, objects, size);
}

TEST(a_histogram_is_by_name_and_the_most_bytes_first, FREES) {
    void *live[6] = {0};
    CHECK(tn_root_add(heap, live, COUNT(live), "live"));
    live[0] = new_list(10);
    live[1] = new_object(KLASS(.name = "pair", .size = 16));
    live[2] = new_bytes(1000);
    live[3] = new_object(KLASS(.name = "two\nlines", .size = 16));
    live[4] = new_object(KLASS(.size = 8));
    live[5] = new_block(50, true);
    churn(MIB);
    char text[256] = "";
    CHECK(tn_heap_histogram(mutator, true, print_row, text));
    CHECK_MATCHES(text, "^bytes 1 1016;pair 11 336;56-byte atomic block 1 64;"
                        "two\\\\nlines 1 16;unnamed 1 8;$");
    tn_root_remove(heap, live);
}

static void collect_on_another_thread(size_t index) {
    (void)index;
    collect_full();
}

static void hold_an_object_and_block(const char *name, uint64_t objects, uint64_t size, void *rows) {
    (void)name, (void)objects, (void)size;
    pair *volatile held = new_pair(7);
    tn_weak *weak = watch(held);
    run_threads(collect_on_another_thread, 1);
    CHECK(watched(weak) == held && is_pair(held, 7));
    ++*(int *)rows;
}

TEST(the_stack_of_a_histograms_function_is_scanned, COLLECTS) {
    int rows = 0;
    new_pair(0);
    CHECK(tn_heap_histogram(mutator, false, hold_an_object_and_block, &rows) && rows);
}

static bool is_private_dump(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && (file.st_mode & 0777) == 0600 &&
           !strcmp(file_text(path), "JAVA PROFILE 1.0.2");
}

TEST(a_dump_never_replaces_a_file_or_leaves_half_of_one, ONCE) {
    enter_scratch_directory();
    umask(0);
    open_heap("-XX:HeapDumpPath=.");
    new_bytes(4 * MIB);
    CHECK(tn_heap_dump(mutator, false, "first") && is_private_dump("first"));
    CHECK_REFUSED(tn_heap_dump(mutator, false, "first"), "exists");
    CHECK(is_private_dump("first"));
    CHECK_EQ(symlink("target", "link"), 0);
    CHECK_REFUSED(tn_heap_dump(mutator, false, "link"), "exists");
    CHECK(!exists("target"));
    CHECK_REFUSED(tn_heap_dump(mutator, false, "missing/dump"), "missing/dump");

    char name[64];
    snprintf(name, sizeof name, "tenure_pid%d.hprof", getpid());
    CHECK(tn_heap_dump(mutator, false, NULL) && is_private_dump(name));
    CHECK(tn_heap_dump(mutator, false, NULL) && is_private_dump(strcat(name, "-2")));

    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}), 0);
    CHECK_REFUSED(tn_heap_dump(mutator, false, "short"), "too large");
    CHECK(!exists("short"));
    CHECK_REFUSED(tn_heap_new("-XX:HeapDumpPath=missing/dump"), "HeapDumpPath");
}

static void expect_dump(tn_mutator *self, tn_oom_cause cause, size_t size, void *data) {
    (void)self, (void)cause, (void)size, (void)data;
    CHECK(exists("oom.hprof"));
    CHECK_CONTAINS(tn_last_error(), "out of memory");
}

static void run_out_twice(void) {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    fill_heap(&list);
    CHECK(!tn_alloc_array(mutator, bytes_klass, 4 * MIB));
}

TEST(running_out_of_memory_dumps_once, OWN_HEAP, .options = "-Xmx4m") {
    enter_scratch_directory();
    open_heap("-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof");
    tn_heap_set_oom_hook(heap, expect_dump, NULL);
    CHECK_MATCHES(output_of(run_out_twice, STDERR_FILENO), "^[^\n]*dumped to \"oom.hprof\"\n$");
    CHECK(is_private_dump("oom.hprof") && !exists("oom.hprof-2"));
}

static void ask_for_too_much(void) { CHECK(!tn_alloc_array(mutator, bytes_klass, 8 * MIB)); }

TEST(a_request_past_the_limit_dumps_too, ONCE) {
    enter_scratch_directory();
    open_heap("-Xmx4m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof");
    CHECK_CONTAINS(output_of(ask_for_too_much, STDERR_FILENO), "oom.hprof");
}

static void ignore_due(void *data) { (void)data; }

static void collect_when_refused(void) {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    fill_heap(&list);
    list = NULL;
    CHECK(tn_collect_due(mutator, TN_COLLECT_FULL) && !exists("oom.hprof"));
    fill_heap(&list);
    CHECK(!tn_alloc_array(mutator, bytes_klass, MIB) && !exists("oom.hprof"));
    tn_collect_due(mutator, TN_COLLECT_FULL);
    CHECK(is_private_dump("oom.hprof"));
}

TEST(a_host_with_a_due_hook_dumps_only_once_collecting_has_failed, ONCE | PRECISE) {
    enter_scratch_directory();
    open_heap("-Xmx4m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof");
    tn_heap_set_due_hook(heap, ignore_due, NULL);
    CHECK_CONTAINS(output_of(collect_when_refused, STDERR_FILENO), "oom.hprof");
}
