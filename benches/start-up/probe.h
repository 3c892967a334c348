/* Prints, as JSON, the time or the memory that the includer's `start` and `stop` take. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Starts the collector, and returns its first object: a pair of references. */
static void *start(void);
static void stop(void);

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

typedef struct {
    long resident_kib, anonymous_kib;
} footprint;

/* This file counts the pages, where /proc/self/status gives an estimate. */
static footprint read_footprint(void) {
    FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
    if (!rollup) fail("cannot open /proc/self/smaps_rollup");
    footprint found = {0};
    for (char line[256]; fgets(line, sizeof line, rollup);) {
        sscanf(line, "Rss: %ld", &found.resident_kib);
        sscanf(line, "Anonymous: %ld", &found.anonymous_kib);
    }
    fclose(rollup);
    return found;
}

static void print_time(void) {
    now_ns(); /* The first call pages in the clock. */
    long long before = now_ns();
    if (!start()) fail("no object");
    stop();
    printf("{\"start_ns\": %lld}\n", now_ns() - before);
}

static void print_memory(void) {
    read_footprint(); /* The first call pages in the code that reads. */
    footprint before = read_footprint();
    if (!start()) fail("no object");
    footprint after = read_footprint();
    stop();
    printf("{\"resident_bytes\": %ld, \"anonymous_bytes\": %ld}\n",
           1024 * (after.resident_kib - before.resident_kib),
           1024 * (after.anonymous_kib - before.anonymous_kib));
}

int main(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "time"))
        print_time();
    else if (argc == 2 && !strcmp(argv[1], "memory"))
        print_memory();
    else
        fail("the one argument is `time` or `memory`");
    return EXIT_SUCCESS;
}
