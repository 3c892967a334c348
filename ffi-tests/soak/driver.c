/* Runs trials, each in a process of its own, until one fails: the one of TENURE_SOAK_SEED, random
 * ones for TENURE_SOAK_MINUTES, or else a short fixed series. */
#include "soak.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SLICE_TRIALS = 16, REPORT_SECONDS = 60 };

static struct {
    uint64_t trials, mutations, young, mixed, cycles, full, refusals;
} total;

static void print_totals(void) {
    printf("%lu trials, %lu mutations, %lu rounds out of memory; "
           "collections: %lu young, %lu mixed, %lu concurrent, %lu full\n",
           total.trials, total.mutations, total.refusals, total.young, total.mixed, total.cycles,
           total.full);
}

static void try_seed(uint64_t seed) {
    trial_record *record =
        mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(record != MAP_FAILED);
    pid_t child = fork();
    CHECK(child >= 0);
    if (!child) {
        run_trial(seed, record);
        exit(0);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    if (status) {
        fprintf(stderr, "seed %lu failed: %s\noptions: %s\nhost: %s\nto repeat: make soak SEED=%lu\n",
                seed,
                !WIFSIGNALED(status)          ? "a check"
                : WTERMSIG(status) == SIGALRM ? "a hang"
                                              : strsignal(WTERMSIG(status)),
                record->options, record->host, seed);
        print_totals();
        exit(1);
    }
    total.trials++;
    total.mutations += record->mutations;
    total.refusals += record->refusals;
    total.young += record->stats.young_collections;
    total.mixed += record->stats.mixed_collections;
    total.cycles += record->stats.cycles;
    total.full += record->stats.full_collections;
    munmap(record, sizeof *record);
}

/* False if the variable is unset or empty. */
static bool read_setting(const char *name, uint64_t *value) {
    const char *text = getenv(name);
    if (!text || !*text) return false;
    if (!matches(text, "^[0-9]{1,18}$")) FAIL("%s must be a whole number, not \"%s\"", name, text);
    *value = strtoull(text, NULL, 10);
    return true;
}

TEST(random_options_lose_no_object, ONCE) {
    alarm(0); /* Each trial has its own. */
    uint64_t seed, minutes = 0;
    bool seeded = read_setting("TENURE_SOAK_SEED", &seed);
    if (read_setting("TENURE_SOAK_MINUTES", &minutes) || seeded) {
        time_t start = time(NULL), reported = start;
        do {
            uint32_t fresh;
            CHECK_EQ(getrandom(&fresh, sizeof fresh, 0), sizeof fresh);
            try_seed(seeded ? seed : fresh);
            if (time(NULL) - reported < REPORT_SECONDS) continue;
            reported = time(NULL);
            print_totals();
        } while ((uint64_t)(time(NULL) - start) < minutes * 60);
    } else {
        FOR(i, SLICE_TRIALS) try_seed(i + 1);
        CHECK(total.mutations && total.young && total.cycles && total.full);
    }
    print_totals();
}
