/* The same tasks, and so the same checksum, shared among the includer's THREADS threads. A task
 * makes short lists and keeps its latest few. The scale changes only the number of lists. */
#include "bench.h"
#include "list.h"

enum { TASKS = 100, LISTS_PER_TASK = 6000, LIST_LENGTH = 50, KEPT_LISTS = 32 };

typedef struct {
    ARRAY_HEADER;
    cell *at[];
} lists;
ARRAY_LAYOUT(lists);

static uint64_t run_task(mutator *self, size_t task) {
    lists *kept = NEW_ARRAY(self, lists, KEPT_LISTS);
    uint64_t checksum = 0;
    for (size_t i = 0, count = scaled(LISTS_PER_TASK); i < count; i++) {
        size_t oldest = i % KEPT_LISTS;
        checksum = mix(checksum, list_sum(kept->at[oldest]));
        if (BY_HAND) free_list(kept->at[oldest], true);
        STORE(self, kept, at[oldest], list_range(self, task + i, LIST_LENGTH));
        tick_every(128, i);
    }
    KEEP_ALIVE(kept);
    for (size_t i = 0; BY_HAND && i < KEPT_LISTS; i++) free_list(kept->at[i], true);
    FREE(kept);
    return checksum;
}

static uint64_t run_share(mutator *self, size_t thread_index) {
    uint64_t sum = 0;
    for (size_t task = thread_index; task < TASKS; task += THREADS) sum += run_task(self, task);
    return sum;
}

uint64_t run_workload(mutator *self) { return sum_over_threads(self, THREADS, run_share); }
