/* Heaps of awkward shapes, at full size, on a thread with a small stack. Work that grew faster than
 * the shape would pass the time limit; the benchmarks time them at two sizes. */
#include "cycle.h"

static const char *const collectors[] = {"-XX:+UseParallelGC", "-XX:+UseConcMarkSweepGC",
                                         "-XX:+UseG1GC", "-XX:+UseMarkSweepGC"};

static void on_each_collector(thread_body *body, const char *options) {
    FOR(i, COUNT(collectors)) {
        char all[256];
        snprintf(all, sizeof all, "%s %s", collectors[i], options);
        open_heap(all);
        join_thread(start_thread(body, i, 256 * KIB));
    }
}

#define SHAPE(name, options) \
    TEST(name, ONCE | SLOW) { on_each_collector(name##_body, options); }

typedef struct link {
    tn_header header;
    struct link *next;
} link;

static void a_list_of_fifty_million_body(size_t index) {
    enum { LENGTH = 50000000 };
    (void)index;
    const tn_klass *klass = KLASS(.size = sizeof(link), REFS(offsetof(link, next)));
    link *list = NULL;
    FOR(i, LENGTH) {
        link *first = TN_NEW(mutator, link, klass);
        CHECK(first);
        first->next = list;
        list = first;
    }
    collect_full();
    size_t length = 0;
    for (; list; list = list->next) length++;
    CHECK_EQ(length, LENGTH);
}
SHAPE(a_list_of_fifty_million, "")

static void an_array_of_a_hundred_million_body(size_t index) {
    enum { LENGTH = 100000000, EVERY = 100 };
    (void)index;
    vector *array = new_vector(LENGTH);
    FOR(i, LENGTH / EVERY) tn_fill(mutator, array, array->at + i * EVERY, new_pair(i), EVERY);
    collect_full();
    FOR(i, LENGTH / 33) CHECK(is_pair(array->at[i * 33], i * 33 / EVERY));
}
SHAPE(an_array_of_a_hundred_million, "")

static void a_million_handles_body(size_t index) {
    enum { HANDLES = 1000000 };
    (void)index;
    tn_handle **handles = malloc(HANDLES * sizeof *handles);
    FOR(i, HANDLES) CHECK(handles[i] = tn_handle_new(mutator, new_pair(i)));
    churn(200 * MIB);
    collect_in_each_way();
    FOR(i, HANDLES) {
        CHECK(is_pair(tn_handle_get(handles[i]), i));
        tn_handle_free(mutator, handles[i]);
    }
    free(handles);
}
SHAPE(a_million_handles, "")

static void a_hundred_thousand_pins_body(size_t index) {
    enum { PINS = 100000 };
    (void)index;
    pair **pinned = malloc(PINS * sizeof *pinned);
    FOR(i, PINS) {
        CHECK(tn_pin(mutator, pinned[i] = new_pair(i)));
        churn(KIB);
    }
    collect_in_each_way();
    CHECK_THAT(stats().used, <, 8 * MIB);
    FOR(i, PINS) CHECK(is_pair(pinned[i], i) && tn_unpin(mutator, pinned[i]));
    free(pinned);
}
SHAPE(a_hundred_thousand_pins, "-Xmx64m")

enum { THREADS = 1000 };
static pthread_barrier_t all_attached;

static void *await_the_others(void *unused) {
    pthread_barrier_wait(&all_attached);
    return unused;
}

static void keep_a_list(size_t index) {
    pair *list = new_list(1 + index % 100);
    tn_call_blocking(mutator, await_the_others, NULL);
    churn(100 * KIB);
    if (index % 200 == 0) collect_full();
    CHECK(is_list(list, 1 + index % 100));
}

static void a_thousand_threads_body(size_t index) {
    (void)index;
    static pthread_t threads[THREADS];
    pthread_barrier_init(&all_attached, NULL, THREADS);
    FOR(i, THREADS) threads[i] = start_thread(keep_a_list, i, 256 * KIB);
    FOR(i, THREADS) join_thread(threads[i]);
    CHECK_THAT(collections(), >=, THREADS / 200);
}
SHAPE(a_thousand_threads, "")

static void a_heap_that_is_98_percent_full_body(size_t index) {
    enum { LENGTH = PAIRS_IN(64 * MIB) * 98 / 100 };
    pair *list = new_list(LENGTH);
    uint64_t before = old_collections();
    /* A collector with no young generation has to mark it all to free a little. */
    bool has_young = !strstr(collectors[index], "UseMarkSweep");
    FOR(i, PAIRS_IN(has_young ? 50 * MIB : 4 * MIB) / 100) CHECK(is_list(new_list(100), 100));
    CHECK(is_list(list, LENGTH));
    CHECK_THAT(old_collections() - before, <, 20);
}
SHAPE(a_heap_that_is_98_percent_full, "-Xmx64m")

/* Whichever field a tracer follows first, one of these combs leaves it a task for every tooth. */
TEST(combs_that_are_too_long_for_a_tracers_stack, COLLECTS, .options = "-Xms160m",
     .generations = "-Xmn100m") {
    enum { TEETH = 300000 };
    pair *left = NULL, *right = NULL;
    FOR(i, TEETH) {
        pair *tooth = new_pair(i), *spine = new_pair(i);
        spine->head = left, spine->tail = tooth, left = spine;
        tooth = new_pair(i), spine = new_pair(i);
        spine->head = tooth, spine->tail = right, right = spine;
    }
    collect_in_each_way();
    churn(50 * MIB);
    for (size_t i = TEETH; i--; left = left->head, right = right->tail)
        CHECK(is_pair(left->tail, i) && is_pair(right->head, i));
}
