/* Runs one workload, and prints its checksum, peak RSS, longest stall and time as JSON. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench.h"

#define MAX_SCALE 1000

const char *workload_name;
static double scale = 1;
static _Thread_local uint64_t last_tick_ns, longest_stall_ns;

void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

size_t scaled(size_t count) { return (size_t)fmax(1, round((double)count * scale)); }

int scaled_depth(int depth) { return (int)fmax(1, depth + round(log2(scale))); }

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void note_stall(uint64_t stall_ns) {
    if (stall_ns > longest_stall_ns) longest_stall_ns = stall_ns;
}

/* Leaves out the time since the last tick, which the thread spent waiting by choice. */
static void restart_ticks(void) { last_tick_ns = now_ns(); }

void tick(void) {
    uint64_t now = now_ns();
    note_stall(now - last_tick_ns);
    last_tick_ns = now;
}

typedef struct {
    pthread_t thread;
    pthread_barrier_t *start;
    thread_work *work;
    size_t index;
    uint64_t checksum, longest_stall_ns;
} worker;

static void *await_start(void *argument) {
    pthread_barrier_wait(((worker *)argument)->start);
    return NULL;
}

static void *await_end(void *argument) {
    pthread_join(((worker *)argument)->thread, NULL);
    return NULL;
}

static void *run_worker(void *argument) {
    worker *job = argument;
    mutator *self = mutator_attach();
    mutator_wait(self, await_start, job);
    restart_ticks();
    job->checksum = job->work(self, job->index);
    tick();
    job->longest_stall_ns = longest_stall_ns;
    mutator_detach(self);
    return NULL;
}

uint64_t sum_over_threads(mutator *self, size_t count, thread_work *work) {
    worker workers[count];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (size_t i = 0; i < count; i++) {
        workers[i] = (worker){.start = &start, .work = work, .index = i};
        if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]))
            fail("cannot start a thread");
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        mutator_wait(self, await_end, &workers[i]);
        sum += workers[i].checksum;
        note_stall(workers[i].longest_stall_ns);
    }
    pthread_barrier_destroy(&start);
    restart_ticks();
    return sum;
}

/* Not ru_maxrss, which starts from that of the process that ran exec. */
static size_t peak_rss_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) fail("cannot open /proc/self/status");
    char line[256];
    size_t kib = 0;
    while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %zu", &kib) != 1) continue;
    fclose(status);
    if (!kib) fail("no VmHWM in /proc/self/status");
    return kib * 1024;
}

int main(int argc, char **argv) {
    char *rest = "";
    if (argc > 1) scale = strtod(argv[1], &rest);
    if (argc > 2) workload_name = argv[2];
    if (argc > 3 || *rest || !(scale > 0 && scale <= MAX_SCALE)) {
        fprintf(stderr, "usage: %s [SCALE, above 0 and at most %d [NAME]]\n", argv[0], MAX_SCALE);
        return EXIT_FAILURE;
    }
    collector_start();
    mutator *self = mutator_attach();
    restart_ticks();
    uint64_t start_ns = last_tick_ns;
    uint64_t checksum = run_workload(self);
    tick();
    mutator_detach(self);
    printf("{\"checksum\": \"%016" PRIx64 "\", \"peak_rss_bytes\": %zu, "
           "\"longest_stall_ns\": %" PRIu64 ", \"workload_ns\": %" PRIu64 "}\n",
           checksum, peak_rss_bytes(), longest_stall_ns, last_tick_ns - start_ns);
    return EXIT_SUCCESS;
}
