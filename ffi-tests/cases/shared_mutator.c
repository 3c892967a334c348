/* One mutator for threads that take turns under a lock. */
#include "harness.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tn_mutator *shared;
static pair *list;
static atomic_int finalized;

static void share(void) {
    tn_detach(mutator);
    CHECK(mutator = shared = tn_attach_shared(heap));
}

static void *free_heap(void *unused) {
    tn_heap_free(heap);
    heap = NULL;
    return unused;
}

static void *take_turns(void *unused) {
    mutator = shared;
    FOR(turn, 200) {
        pthread_mutex_lock(&lock);
        pair *pushed = new_pair(list ? list->value + 1 : 1);
        pushed->tail = list;
        list = pushed;
        CHECK(tn_finalizer_add(mutator, new_pair(0), count_finalizing, &finalized));
        if (turn % 50 == 49) collect_full();
        else if (turn % 10 == 9) collect_young();
        run_finalizers();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

TEST(threads_take_turns_with_a_shared_mutator, FREES, .stress = 50) {
    share();
    CHECK(tn_root_add(heap, &list, 1, "list"));
    pthread_t threads[4];
    FOR(i, 4) CHECK_EQ(pthread_create(&threads[i], NULL, take_turns, NULL), 0);
    FOR(i, 4) pthread_join(threads[i], NULL);
    CHECK(is_list(list, 800));
    CHECK_EQ(finalized, 800);
    CHECK_EQ(pthread_create(threads, NULL, free_heap, NULL), 0);
    pthread_join(threads[0], NULL);
}

TEST(a_shared_mutator_is_the_only_one, PRECISE) {
    CHECK_REFUSED(tn_attach_shared(heap), "only one");
    share();
    CHECK_REFUSED(tn_attach_shared(heap), "only one");
    CHECK_REFUSED(tn_attach(heap), "has a shared mutator");
    free_heap(NULL);
}

TEST(a_shared_mutator_needs_precise_stacks, ANY) {
    CHECK_REFUSED(tn_attach_shared(heap), "-XX:-ConservativeStacks");
}
