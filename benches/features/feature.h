/* What the sources of the feature table share. Each lists its rows with FEATURES, and is run as
 * `PROGRAM MILLIONS NAME`, for a size of MILLIONS times a million.
 *
 * Stale words may keep a few dead objects alive. So a checksum covers only what must survive, and
 * require_most checks what must die. */
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "workloads/list.h"

typedef struct {
    const char *name;
    uint64_t (*run)(mutator *self, size_t size);
} feature;

static inline uint64_t run_feature(mutator *self, const feature *rows) {
    for (; workload_name && rows->name; rows++)
        if (strcmp(rows->name, workload_name) == 0) return rows->run(self, scaled(1000000));
    fail("expected a size in millions, then the name of one of this program's features");
}

#define FEATURES(...)                                                  \
    uint64_t run_workload(mutator *self) {                             \
        return run_feature(self, (const feature[]){__VA_ARGS__, {0}}); \
    }

#ifdef ON_BOEHM
/* A row that Boehm has no counterpart for. */
#define TENURE_ONLY(function) no_counterpart

static inline uint64_t no_counterpart(mutator *self, size_t size) {
    (void)self, (void)size;
    fail("Boehm has no counterpart for this feature");
}

static inline void collect_all(mutator *self) {
    (void)self;
    GC_gcollect();
}
#else
#define TENURE_ONLY(function) function

static inline void collect_all(mutator *self) { tn_collect(self, TN_COLLECT_FULL); }

static inline void succeed(bool outcome) {
    if (!outcome) fail(tn_last_error());
}
#endif

typedef struct {
    ARRAY_HEADER;
    void *at[];
} vector;
ARRAY_LAYOUT(vector);

static inline void require(bool condition, const char *complaint) {
    if (!condition) fail(complaint);
}

static inline void require_most(size_t died, size_t dropped) {
    require(died <= dropped, "a live object was reported dead");
    require(dropped - died <= dropped / 100 + 8, "too many dead objects were kept");
}

/* Memory that no collector looks at. */
static inline void *outside_heap(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory, "out of memory outside the heap");
    return memory;
}

/* The rest of a program's work: makes a list of `length` boxes, sums it and drops it. */
static inline uint64_t churn(mutator *self, size_t length) {
    return list_sum(list_range(self, 0, length));
}
