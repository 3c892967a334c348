/* The attach socket and the counters' file: their lives, and requests that no tool sends. The real
 * tools are in tools/jdk-tests. */
#include "harness.h"
#include "scratch.h"

#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define LIVE "-XX:+UsePerfData -XX:+StartAttachListener "

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static char counters[128];

static void find_files(void) {
    snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d", getpid());
    snprintf(counters, sizeof counters, "/tmp/hsperfdata_%s/%d", getpwuid(geteuid())->pw_name, getpid());
}

static void open_live_heap(const char *options) {
    char all[256];
    snprintf(all, sizeof all, LIVE "%s", options);
    open_heap(all);
    find_files();
}

static int connected(void) {
    int client = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK_EQ(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    return client;
}

/* Sends `request` with a NUL for each bar, and gives the reply. */
static void *exchange(void *request) {
    static char reply[64 * KIB];
    size_t size = strlen(request), length = 0;
    FOR(i, size) reply[i] = ((char *)request)[i] == '|' ? 0 : ((char *)request)[i];
    int client = connected();
    send(client, reply, size, MSG_NOSIGNAL);
    for (ssize_t more; (more = read(client, reply + length, sizeof reply - 1 - length)) > 0;)
        length += more;
    close(client);
    reply[length] = 0;
    return reply;
}

static const char *ask(const char *request) { return tn_call_blocking(mutator, exchange, (void *)request); }

/* Finds a counter by its name, which its value follows at the next multiple of 8. */
static const char *counter(const char *name) {
    FILE *file = fopen(counters, "r");
    const char *image = contents(file), *found = memmem(image, 32 * KIB, name, strlen(name) + 1);
    fclose(file);
    CHECK(found);
    return image + ((found - image + strlen(name) + 8) & ~7);
}

static uint64_t number(const char *name) {
    uint64_t value;
    return memcpy(&value, counter(name), sizeof value), value;
}

/* The kernel lists a thread for a moment after it has been joined. */
static void await_threads(size_t count) {
    while (process_status("Threads:") != count) sched_yield();
}

TEST(files_and_threads_last_while_a_heap_wants_them, ONCE) {
    find_files();
    open_heap("");
    CHECK(!exists(address.sun_path) && !exists(counters) && process_status("Threads:") == 1);
    umask(0);
    tn_heap *counted = new_heap("-XX:+UsePerfData");
    CHECK(!exists(address.sun_path) && *counter("sun.rt.jvmCapabilities") == '0');
    tn_heap *both = new_heap(LIVE);
    CHECK(*counter("sun.rt.jvmCapabilities") == '1' && number("tenure.heaps") == 2);
    struct stat file;
    CHECK(stat(address.sun_path, &file) == 0 && (file.st_mode & 0777) == 0600);
    CHECK(stat(counters, &file) == 0 && (file.st_mode & 0777) == 0600);
    CHECK_CONTAINS(ask("1|inspectheap||||"), "no thread has attached");
    CHECK(tn_heap_set_encoding(both, &low_tags.desc));

    int silent = connected();
    tn_heap_free(both);
    close(silent);
    CHECK(!exists(address.sun_path) && *counter("sun.rt.jvmCapabilities") == '0');
    tn_heap_free(counted);
    CHECK(!exists(counters));
    await_threads(1);
}

TEST(the_counters_follow_allocation_by_themselves, ONCE) {
    open_live_heap("");
    new_bytes(MIB);
    while (number("sun.gc.generation.0.space.0.used") < MIB) usleep(1000);
    CHECK_EQ(collections(), 0);
}

TEST(the_threads_take_no_signal, ONCE) {
    open_live_heap("");
    sigset_t set;
    sigemptyset(&set), sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1); /* It would end the process if a thread could take it. */
    CHECK_CONTAINS(ask("1|jcmd|VM.version|||"), "Tenure");
    CHECK_EQ(sigwaitinfo(&set, NULL), SIGUSR1);
}

static void exit_with_a_request_under_way(void) {
    open_live_heap("");
    CHECK_EQ(write(connected(), "1\0inspectheap\0\0\0", 17), 17);
    while (!__atomic_load_n(&mutator->poll, __ATOMIC_RELAXED)) sched_yield();
}

TEST(the_files_go_at_exit, ONCE) {
    int child = run_forked(exit_with_a_request_under_way);
    char path[128];
    snprintf(path, sizeof path, "/tmp/.java_pid%d", child);
    CHECK(!exists(path));
    snprintf(path, sizeof path, "/tmp/hsperfdata_%s/%d", getpwuid(geteuid())->pw_name, child);
    CHECK(!exists(path));
}

static void use_the_parents_heap_and_a_new_one(void) {
    FOR(i, 3) collect_full();
    find_files();
    CHECK(!exists(counters) && !exists(address.sun_path) && process_status("Threads:") == 1);
    open_live_heap("");
    CHECK(!strstr(ask("1|jcmd|GC.heap_info|||"), "Heap 1:") && number("tenure.heaps") == 1);
}

TEST(a_forked_child_leaves_the_parents_files_alone, ONCE, .options = "-XX:+UseSerialGC") {
    open_live_heap("");
    CHECK_THAT(process_status("Threads:"), >, 1);
    FOR(i, 20) run_forked(i % 2 ? collect_full : use_the_parents_heap_and_a_new_one);
    CHECK_EQ(number("sun.gc.collector.1.invocations"), 0);
    CHECK_CONTAINS(ask("1|jcmd|GC.heap_info|||"), "count 0,");
}

TEST(several_heaps_answer_together, ONCE | PRECISE) {
    enter_scratch_directory();
    open_live_heap("-Xmx32m");
    pair *list = new_list(10);
    TN_ROOTS(mutator, &list);
    tn_heap *second = new_heap(LIVE "-Xmx16m"), *private = new_heap("");
    tn_mutator *other = tn_attach(second);
    CHECK(tn_handle_new(other, tn_alloc(other, tn_klass_new(second, &pair_desc))));
    CHECK_MATCHES(ask("1|inspectheap|-live|||"), " 11 +352  pair\nTotal");
    CHECK_MATCHES(ask("1|jcmd|GC.heap_info|||"), "^0\nHeap 1:\n.*max 32768K.*\nHeap 2:\n.*max 16384K");
    CHECK_CONTAINS(ask("1|dumpheap|dump|-all||"), "dump-2");
    CHECK(exists("dump") && exists("dump-2") && !exists("dump-3"));
    CHECK_CONTAINS(ask("1|jcmd|GC.heap_dump dump|||"), "exists");
    CHECK_MATCHES(ask("1|jcmd|GC.heap_dump -overwrite dump|||"), "^0\n.*created");
    CHECK_EQ(number("sun.gc.generation.1.maxCapacity"), 48 * MIB);
    tn_heap_free(second);
    tn_heap_free(private);
}

TEST(bad_requests_are_refused_and_the_next_is_served, ONCE) {
    open_live_heap("");
    static const char *const rows[][2] = {
        {"2|threaddump||||", "version must be 1"},
        {"1|load|agent.so|||", "Operation load not recognized"},
        {"1|jcmd|GC.run now|||", "Unknown diagnostic command"},
        {"1|jcmd|'GC.run|||", "unclosed quote"},
        {"1|jcmd|\xff|||", "UTF-8"},
        {"1|inspectheap|-some|||", "neither -live nor -all"},
        {"1|dumpheap|/dev/null/dump|||", "/dev/null/dump"},
        {"1|dumpheap|dump|-live|9|", "compressed"},
        {"1|printflag|UseZGC|||", "no such flag"},
    };
    FOR(i, COUNT(rows)) {
        const char *reply = ask(rows[i][0]);
        CHECK_MATCHES(reply, "^-1\n");
        CHECK_CONTAINS(reply, rows[i][1]);
    }
    static char endless[32 * KIB];
    CHECK_CONTAINS(ask(memset(endless, 'x', sizeof endless - 1)), "over the limit");
    int hasty = connected();
    CHECK(write(hasty, "1\0threaddump\0\0\0", 16) == 16 && close(hasty) == 0);
    CHECK(!*ask("1|threaddump|")); /* It is never finished, and is dropped. */
    CHECK_MATCHES(ask("1|threaddump||||"), "^0\n.* in tn_call_blocking\n");
    CHECK_EQ(collections(), 0);
}

static void ask_as_nobody(void) {
    CHECK_EQ(setuid(65534), 0);
    CHECK(!*(char *)exchange("1|jcmd|VM.version|||"));
}

TEST(another_user_gets_no_answer, ONCE) {
    open_live_heap("");
    CHECK_EQ(chmod(address.sun_path, 0666), 0);
    if (geteuid() == 0) run_forked(ask_as_nobody); /* Only root can be another user. */
    CHECK_CONTAINS(ask("1|jcmd|VM.version|||"), "Tenure");
}

TEST(no_link_is_followed, ONCE) {
    enter_scratch_directory();
    open_live_heap("");
    close_heap();
    char target[128];
    strcat(getcwd(target, 100), "/target");
    CHECK_EQ(symlink(target, counters), 0);
    tn_heap *refused = tn_heap_new(LIVE);
    CHECK_EQ(unlink(counters), 0);
    CHECK_REFUSED(refused, "UsePerfData");
    CHECK(!exists(address.sun_path));
    CHECK_EQ(symlink(target, address.sun_path), 0);
    open_live_heap("");
    CHECK_CONTAINS(ask("1|jcmd|VM.version|||"), "Tenure");
    CHECK(!exists(target));
}

static atomic_int answered;

static void *ask_often(void *unused) {
    FOR(i, 10) {
        CHECK_MATCHES((char *)exchange(i % 2 ? "1|inspectheap|-live|||" : "1|inspectheap|-all|||"), "  pair\n");
        answered++;
    }
    return unused;
}

static void allocate_while_asked(void) {
    pair *list = new_list(1000);
    TN_ROOTS(mutator, &list);
    pthread_t client;
    CHECK_EQ(pthread_create(&client, NULL, ask_often, NULL), 0);
    while (answered < 10) {
        if (answered % 4 < 2 && collects()) list = new_list(1000);
        tn_safepoint(mutator);
        CHECK(is_list(list, 1000));
    }
    pthread_join(client, NULL);
}

TEST(a_busy_host_is_stopped_and_resumed, OWN_HEAP) {
    open_live_heap("");
    allocate_while_asked();
}

TEST(a_shared_mutator_answers_at_its_safepoints, OWN_HEAP | PRECISE) {
    heap = new_heap(LIVE);
    find_files();
    pair_klass = define_klass(&pair_desc);
    CHECK(mutator = tn_attach_shared(heap));
    allocate_while_asked();
    tn_heap_free(heap);
    heap = NULL;
}

static atomic_int paused;

static void outlast_the_spinning(tn_visitor *visitor, void *data) {
    (void)visitor, (void)data;
    if (!paused++) usleep(50000);
}

TEST(a_shared_mutator_is_made_during_a_requests_pause, ONCE | PRECISE) {
    open_live_heap("");
    tn_detach(mutator);
    tn_heap_set_scan_hook(heap, outlast_the_spinning, NULL);
    pthread_t client;
    CHECK_EQ(pthread_create(&client, NULL, exchange, "1|jcmd|GC.run|||"), 0);
    spin_until(&paused, 1);
    CHECK(mutator = tn_attach_shared(heap));
    pthread_join(client, NULL);
    CHECK_EQ(stats().full_collections, 1);
    tn_heap_free(heap);
    heap = NULL;
}

TEST(freeing_a_heap_sends_away_a_request_for_its_shared_mutator, ONCE | PRECISE) {
    CHECK(mutator = tn_attach_shared(heap = new_heap(LIVE)));
    tn_heap *other = new_heap(LIVE); /* It keeps the listener, so that the reply arrives. */
    find_files();
    pthread_t client;
    CHECK_EQ(pthread_create(&client, NULL, exchange, "1|jcmd|GC.run|||"), 0);
    while (!__atomic_load_n(&mutator->poll, __ATOMIC_RELAXED)) sched_yield();
    tn_heap_free(heap);
    heap = NULL;
    void *reply;
    pthread_join(client, &reply);
    CHECK_CONTAINS((char *)reply, "the host is freeing the heap");
    tn_heap_free(other);
}

TEST(an_unfinished_dump_does_not_block_the_next, ONCE) {
    enter_scratch_directory();
    open_live_heap("");
    fclose(fopen("dump.partial", "w"));
    CHECK_MATCHES(ask("1|jcmd|GC.heap_dump -overwrite dump|||"), "^0\n.*created");
    CHECK_CONTAINS(file_text("dump"), "JAVA PROFILE");
    CHECK(!*file_text("dump.partial") && !exists("dump.partial-2"));
}

TEST(a_socket_whose_owner_has_stopped_accepting_is_in_use, ONCE) {
    find_files();
    int owner = socket(AF_UNIX, SOCK_STREAM, 0);
    unlink(address.sun_path);
    CHECK(bind(owner, (struct sockaddr *)&address, sizeof address) == 0 && listen(owner, 0) == 0);
    connected(); /* It fills the queue. */
    CHECK_REFUSED(tn_heap_new(LIVE), "is in use");
    close(owner);
    open_live_heap("");
    CHECK_CONTAINS(ask("1|jcmd|VM.version|||"), "Tenure");
}

static void *close_soon(void *descriptor) {
    usleep(50000);
    close((intptr_t)descriptor);
    return NULL;
}

static void read_the_calendar(void) { CHECK(gmtime_r(&(time_t){0}, &(struct tm){0})); }

/* libc holds its calendar's lock while it reads the zone's file, which here is a pipe. */
TEST(a_fork_waits_for_a_request_that_is_reading_the_time_zone, ONCE) {
    enter_scratch_directory();
    char zone[128];
    strcat(getcwd(zone, 100), "/zone");
    CHECK(mkfifo(zone, 0600) == 0 && setenv("TZ", zone, true) == 0);
    open_live_heap("");
    pthread_t client, closer;
    CHECK_EQ(pthread_create(&client, NULL, exchange, "1|threaddump||||"), 0);
    intptr_t writer = open(zone, O_WRONLY);
    CHECK(writer >= 0 && unlink(zone) == 0);
    CHECK_EQ(pthread_create(&closer, NULL, close_soon, (void *)writer), 0);
    run_forked(read_the_calendar);
    pthread_join(client, NULL), pthread_join(closer, NULL);
}
