/* Living in someone else's process: its signals, its stack and its memory. */
#include "cycle.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* Many lists, which is work that helpers can share. */
static vector *new_lists(size_t count, size_t length) {
    vector *lists = new_vector(count);
    TN_ROOTS(mutator, &lists);
    FOR(i, count) TN_STORE(mutator, lists, at[i], new_list(length));
    return lists;
}

/* ---- Signals ---- */

static uint64_t signal_set(const char *task, const char *field) {
    char path[300], line[256];
    snprintf(path, sizeof path, "/proc/self/task/%s/status", task);
    FILE *status = fopen(path, "r");
    while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field))) {}
    fclose(status);
    return strtoull(line + strlen(field), NULL, 16);
}

TEST(no_signal_is_handled_and_the_collectors_threads_block_all, COLLECTS) {
    /* All but SIGKILL, SIGSTOP and the two that libc keeps for itself. */
    const uint64_t libcs = 3ul << 31, all = ~(1ul << (SIGKILL - 1) | 1ul << (SIGSTOP - 1) | libcs);
    vector *lists = new_lists(1000, 300);
    collect_in_each_way();
    size_t others = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) {
        if (*task->d_name == '.') continue;
        bool is_ours = atoi(task->d_name) != getpid();
        CHECK_EQ(signal_set(task->d_name, "SigBlk:") & all, is_ours ? all : 0);
        CHECK_EQ(signal_set(task->d_name, "SigCgt:") & ~libcs, 0);
        others += is_ours;
    }
    closedir(tasks);
    CHECK_EQ(others, stats().worker_threads);
    CHECK(others || !(has_cycles() || configured("ParallelGCThreads")));
    tn_keep_alive(lists);
}

static int pipe_ends[2];
static atomic_int reading;

static void *read_once(void *buffer) {
    reading++;
    return (void *)read(pipe_ends[0], ((bytes *)buffer)->at, 5);
}

static void read_into_the_heap(size_t length) {
    bytes *buffer = new_bytes(length);
    CHECK(tn_pin(mutator, buffer));
    CHECK_EQ(tn_call_blocking(mutator, read_once, buffer), 5);
    CHECK(!memcmp(buffer->at, "hello", 5) && tn_unpin(mutator, buffer));
}

TEST(a_read_into_a_pinned_buffer_outlasts_collections_and_ends_mid_cycle, PRECISE, STEPPED) {
    CHECK_EQ(pipe(pipe_ends), 0);
    pthread_t reader = start_thread(read_into_the_heap, 100, 0);
    block_until(&reading, 1);
    vector *lists = new_lists(100, 300);
    TN_ROOTS(mutator, &lists);
    collect_in_each_way();
    CHECK_EQ(tn_collect_step(mutator, 1), has_cycles());
    CHECK_EQ(write(pipe_ends[1], "hello", 5), 5);
    join_thread(reader);
}

/* ---- The first thread's stack ---- */

static NOINLINE void collect_far_down(size_t depth) {
    volatile char padding[64 * KIB];
    padding[depth] = 1;
    pair *local = new_pair(depth);
    if (depth) collect_far_down(depth - 1);
    else shake();
    CHECK(is_pair(local, depth) && padding[depth]);
}

TEST(the_first_threads_stack_is_known_down_to_its_limit, ONCE) {
    struct rlimit stack;
    CHECK_EQ(getrlimit(RLIMIT_STACK, &stack), 0);
    open_heap("");
    collect_far_down((stack.rlim_cur < 8 * MIB ? stack.rlim_cur : 8 * MIB) * 3 / 4 / (64 * KIB));
}

/* ---- Many heaps ---- */

static size_t mapping_count(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;
    for (int c; (c = getc(maps)) != EOF;) count += c == '\n';
    fclose(maps);
    return count;
}

TEST(a_thousand_small_heaps_are_alive_at_once, OWN_HEAP) {
    enum { HEAPS = 1000 };
    static struct {
        tn_heap *heap;
        tn_handle *held;
    } all[HEAPS];
    size_t resident = resident_bytes(), mappings = mapping_count();
    FOR(i, HEAPS) {
        open_heap("");
        all[i].heap = heap;
        all[i].held = tn_handle_new(mutator, new_list(10));
        collect_full();
        tn_detach(mutator);
        heap = NULL;
    }
    CHECK_THAT(resident_bytes() - resident, <, HEAPS * 200 * KIB);
    CHECK_THAT(mapping_count() - mappings, <, HEAPS * 30);
    FOR(i, HEAPS) {
        CHECK(mutator = tn_attach(heap = all[i].heap));
        CHECK_EQ(((pair *)tn_handle_get(all[i].held))->tail->value, 9);
        close_heap();
    }
    CHECK_THAT(mapping_count(), <=, mappings + 2);
}

/* ---- Giving memory back ---- */

static size_t make_and_drop(size_t size) {
    size_t start = resident_bytes();
    vector *lists = new_lists(size / MIB, PAIRS_IN(MIB));
    TN_ROOTS(mutator, &lists);
    collect_young();
    CHECK_THAT(resident_bytes(), >, size);
    return start;
}

TEST(a_full_collection_gives_a_gigabyte_back, FREES | SLOW) {
    size_t start = make_and_drop(1024 * MIB);
    collect_full();
    CHECK_THAT(resident_bytes(), <, start + 32 * MIB);
}

TEST(short_lived_garbage_alone_gives_old_memory_back, FREES | SLOW) {
    size_t start = make_and_drop(128 * MIB);
    for (size_t rounds = 0; resident_bytes() > start + 32 * MIB; rounds++) {
        CHECK_THAT(rounds, <, 100);
        FOR(i, 100 * KIB) new_array(bytes_klass, KIB);
    }
}

TEST(an_idle_host_can_trim, FREES | SLOW, .options = "-Xms200m") {
    size_t start = make_and_drop(100 * MIB);
    pair *kept = new_list(1000);
    TN_ROOTS(mutator, &kept);
    collect_full();
    CHECK_THAT(resident_bytes(), >, start + 100 * MIB);
    CHECK_THAT(tn_heap_trim(heap), >, 99 * MIB);
    CHECK_THAT(resident_bytes(), <, start + 12 * MIB);
    CHECK(!tn_heap_trim(heap) && is_list(kept, 1000) && is_list(new_list(100000), 100000));
}
