/* The causes of running out, the host's hook, and the limit on time spent collecting. */
#include "harness.h"

#include <setjmp.h>

#define LIMITS "-Xmx4m -XX:MaxMetaspaceSize=1m -XX:MaxDirectMemorySize=1m"

static struct {
    int calls;
    tn_oom_cause cause;
    size_t size;
} heard;

static void listen(tn_mutator *failing, tn_oom_cause cause, size_t size, void *data) {
    CHECK(failing == mutator && data == &heard && tn_last_oom(failing) == cause);
    CHECK_MATCHES(tn_last_error(), "^out of memory \\(");
    heard.calls++;
    heard.cause = cause;
    heard.size = size;
}

static void check_heard(tn_oom_cause cause, const char *name, size_t least) {
    CHECK_CONTAINS(tn_last_error(), name);
    CHECK(heard.calls == 1 && heard.cause == cause && tn_last_oom(mutator) == cause);
    CHECK_BETWEEN(heard.size, least, least + REGION);
    heard.calls = 0;
}

TEST(each_cause_has_its_name_and_calls_the_hook_once, ANY, .options = LIMITS, .stress = 1) {
    static char text[4 * MIB];
    CHECK_EQ(tn_last_oom(mutator), TN_OOM_NONE);
    tn_heap_set_oom_hook(heap, listen, &heard);
    CHECK(!tn_alloc_array(mutator, bytes_klass, 5 * MIB));
    check_heard(TN_OOM_HEAP_SPACE, "(heap space)", 5 * MIB);
    CHECK(!tn_external_add(mutator, new_pair(0), 2 * MIB));
    check_heard(TN_OOM_DIRECT_MEMORY, "(direct memory)", 2 * MIB);
    CHECK(!tn_malloc_atomic(mutator, 6 * MIB));
    check_heard(TN_OOM_HEAP_SPACE, "(heap space)", 6 * MIB);
    tn_klass_desc huge = {.size = 8, .static_count = MIB / 8};
    CHECK(!tn_klass_new_owned(mutator, new_pair(0), &huge));
    check_heard(TN_OOM_METASPACE, "(metaspace)", MIB);
    CHECK(!tn_intern(mutator, bytes_klass, text, sizeof text));
    check_heard(TN_OOM_HEAP_SPACE, "(heap space)", 4 * MIB);

    CHECK_REFUSED(tn_alloc_array(mutator, pair_klass, 1), "not an array");
    tn_heap_set_oom_hook(heap, NULL, NULL);
    CHECK(!tn_alloc_array(mutator, bytes_klass, 5 * MIB) && !heard.calls);
}

static void check_no_shortage(size_t index) { CHECK_EQ(tn_last_oom(mutator), index); }

TEST(the_last_cause_belongs_to_its_thread, ANY, .options = LIMITS) {
    CHECK(!tn_alloc_array(mutator, bytes_klass, 5 * MIB));
    join_thread(start_thread(check_no_shortage, TN_OOM_NONE, 0));
    CHECK_EQ(tn_last_oom(mutator), TN_OOM_HEAP_SPACE);
}

static pair *hoard;
static jmp_buf handler;

/* As a host that raises an exception does: makes room, allocates the error, and leaves. */
static void raise_error(tn_mutator *failing, tn_oom_cause cause, size_t size, void *data) {
    listen(failing, cause, size, data);
    hoard = NULL;
    hoard = new_list(100);
    longjmp(handler, 1);
}

static void shake_elsewhere(size_t index) {
    (void)index;
    shake();
}

static NOINLINE void run_out_and_recover(void) {
    if (!setjmp(handler)) FAIL("filled the heap with %zu pairs, unheard", fill_heap(&hoard));
    check_heard(TN_OOM_HEAP_SPACE, "(heap space)", sizeof(pair));
    run_threads(shake_elsewhere, 1); /* No lock is still held. */
    CHECK(is_list(hoard, 100));
}

TEST(the_hook_may_use_the_heap_and_longjmp, FREES, .options = "-Xmx2m -XX:-UseGCOverheadLimit") {
    TN_ROOTS(mutator, &hoard);
    tn_heap_set_oom_hook(heap, raise_error, &heard);
    FOR(round, 3) run_out_and_recover();
}

static void run_out_again(tn_mutator *failing, tn_oom_cause cause, size_t size, void *data) {
    listen(failing, cause, size, data);
    if (heard.calls < 3) CHECK(!tn_alloc_array(failing, bytes_klass, 5 * MIB));
}

TEST(a_hook_that_runs_out_is_called_again, ANY, .options = LIMITS, .stress = 1) {
    tn_heap_set_oom_hook(heap, run_out_again, &heard);
    CHECK(!tn_alloc_array(mutator, bytes_klass, 5 * MIB));
    CHECK_EQ(heard.calls, 3);
}

/* Keeps over half the heap live and dying old. False if that fails before 12 full collections. */
static bool survives_thrashing(const char *limits) {
    enum { PIECES = 600 };
    /* Cycles would keep up with it, so none may start. */
    char options[256];
    snprintf(options, sizeof options, "%s %s %s", limits,
             has_cycles() ? "-XX:-UseAdaptiveSizePolicy -Xmn256k" : "",
             has_cycles() ? NO_PREDICTED_CYCLES : "");
    open_heap(options);
    tn_heap_set_oom_hook(heap, listen, &heard);
    vector *window = new_vector(PIECES);
    TN_ROOTS(mutator, &window);
    for (size_t i = 0; stats().full_collections < 12; i++) {
        void *piece = tn_alloc_array(mutator, bytes_klass, 4000);
        if (!piece) return false;
        TN_STORE(mutator, window, at[i % PIECES], piece);
    }
    return true;
}

/* The limits are extreme, so that no machine's speed matters. */
TEST(the_overhead_limit_needs_both_its_limits_passed, OWN_HEAP | FREES, .options = "-Xmx4m") {
    CHECK(survives_thrashing("-XX:GCTimeLimit=100 -XX:GCHeapFreeLimit=60"));
    CHECK(survives_thrashing("-XX:GCTimeLimit=0 -XX:GCHeapFreeLimit=10"));
    CHECK(survives_thrashing("-XX:-UseGCOverheadLimit"));
    CHECK(!survives_thrashing("-XX:GCTimeLimit=0 -XX:GCHeapFreeLimit=60"));
    check_heard(TN_OOM_OVERHEAD_LIMIT, "out of memory (GC overhead limit exceeded)", 4000);
    CHECK_THAT(stats().full_collections, >=, 5);
    churn(16 * MIB); /* The window is gone, and the heap recovers. */
}

TEST(explicit_collections_do_not_trip_the_overhead_limit, FREES,
     .options = "-Xmx4m -XX:GCTimeLimit=0 -XX:GCHeapFreeLimit=100") {
    FOR(i, 10) {
        collect_full();
        CHECK(has_pattern(new_bytes(REGION)));
    }
}
