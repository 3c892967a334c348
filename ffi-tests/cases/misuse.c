/* Calls from the wrong thread or at the wrong time get a message, and change nothing. */
#include "harness.h"

#include <unistd.h>

static void *use_anothers_mutator(void *borrowed) {
    CHECK_REFUSED(tn_alloc_array(borrowed, bytes_klass, 30000), "another thread");
    CHECK_REFUSED(tn_handle_new(borrowed, NULL), "another thread");
    CHECK_REFUSED(tn_call_blocking(borrowed, use_anothers_mutator, borrowed), "another thread");
    CHECK_REFUSED(tn_call_unblocked(borrowed, use_anothers_mutator, borrowed), "another thread");
    tn_collect(borrowed, TN_COLLECT_FULL);
    CHECK_CONTAINS(tn_last_error(), "another thread");
    tn_detach(borrowed);
    CHECK_CONTAINS(tn_last_error(), "not attached to this thread");
    return NULL;
}

TEST(a_mutator_is_refused_on_another_thread, ANY) {
    pair *list = new_list(10);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, use_anothers_mutator, mutator), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    CHECK(!collections());
    shake();
    CHECK(is_list(list, 10));
}

TEST(a_second_detach_or_free_is_refused, ANY) {
    tn_detach(mutator);
    tn_detach(mutator);
    CHECK_CONTAINS(tn_last_error(), "not attached");
    tn_heap_free(heap);
    tn_heap_free(heap);
    CHECK_CONTAINS(tn_last_error(), "already free");
    heap = NULL;
}

static tn_mutator *collecting;
static size_t callbacks;

static void misbehave(tn_visitor *visitor, void *object, void *data) {
    static void *slot;
    (void)visitor, (void)object, (void)data;
    CHECK_REFUSED(TN_NEW(collecting, pair, pair_klass), "inside");
    CHECK_REFUSED(tn_handle_new(collecting, NULL), "inside");
    CHECK_REFUSED(tn_call_unblocked(collecting, use_anothers_mutator, NULL), "inside");
    CHECK_REFUSED(tn_root_add(heap, &slot, 1, "late"), "inside a collection");
    CHECK_REFUSED(tn_klass_new(heap, &pair_desc), "inside a collection");
    CHECK_REFUSED(tn_attach(heap), "inside a collection");
    tn_heap_free(heap);
    CHECK_CONTAINS(tn_last_error(), "inside a collection");
    CHECK(tn_klass_of(heap, object));
    callbacks++;
}

static void check_callback_is_refused(void) {
    collecting = mutator;
    void *traced = new_object(KLASS(.size = 8, .trace = misbehave));
    pair *list = NULL;
    TN_ROOTS(mutator, &traced, &list);
    list = new_list(10);
    shake();
    CHECK(callbacks && is_list(list, 10));
}

TEST(a_trace_callback_cannot_allocate_or_register, FREES) { check_callback_is_refused(); }

TEST(nor_can_one_on_a_shared_mutator, FREES) {
    tn_detach(mutator);
    CHECK(mutator = tn_attach_shared(heap));
    check_callback_is_refused();
    tn_heap_free(heap);
    heap = NULL;
}

TEST(options_past_their_limit_are_refused, ONCE) {
    enum { LIMIT = 64 * KIB };
    char *spaces = calloc(LIMIT + 2, 1);
    memset(spaces, ' ', LIMIT);
    tn_heap *made = tn_heap_new(spaces);
    CHECK(made);
    tn_heap_free(made);
    spaces[LIMIT] = ' ';
    CHECK_REFUSED(tn_heap_new(spaces), "over the limit");
}

static atomic_int attached;

/* Runs, with no poll, until standard error has something in it. */
static void run_until_named(size_t index) {
    (void)index;
    pthread_setname_np(pthread_self(), "dawdler");
    attached++;
    while (lseek(STDERR_FILENO, 0, SEEK_CUR) <= 0) usleep(1000);
}

static void collect_past_a_dawdler(void) {
    pthread_t thread = start_thread(run_until_named, 0, 0);
    block_until(&attached, 1);
    collect_full();
    join_thread(thread);
}

TEST(a_thread_that_reaches_no_safepoint_is_named, COLLECTS,
     .options = "-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=20") {
    CHECK_MATCHES(output_of(collect_past_a_dawdler, STDERR_FILENO),
                  "^tenure: warning: .*20 ms .*thread \"dawdler\" \\(tid [0-9]+\\).*tn_safepoint[^\n]*\n$");
}
