/* The exported twins of the inline functions, found as a foreign-function interface finds them. */
#include "harness.h"

#include <dlfcn.h>

static void *exported(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function) FAIL("%s is not exported", name);
    return function;
}

#define TWIN(name) ((__typeof__(name) *)exported(#name))

TEST(twins_allocate_and_root, PRECISE, .stress = 1) {
    pair *object = TWIN(tn_alloc)(mutator, pair_klass);
    vector *array = NULL;
    tn_frame frame;
    void *const slots[] = {&object, &array};
    TWIN(tn_frame_push)(mutator, &frame, slots, COUNT(slots));
    CHECK(is_pair(object, 0));
    object->value = 5;
    array = TWIN(tn_alloc_array)(mutator, vector_klass, 7);
    tn_handle *handle = tn_handle_new(mutator, array);
    shake();
    CHECK(is_pair(object, 5));
    CHECK(TWIN(tn_is)(array, vector_klass) && !TWIN(tn_is)(array, pair_klass));
    CHECK_EQ(TWIN(tn_array_length)(array), 7);
    CHECK_EQ(TWIN(tn_handle_get)(handle), array);
    TWIN(tn_keep_alive)(array);
    TWIN(tn_frame_pop)(&frame);
    CHECK(!*mutator->frames);
    CHECK_REFUSED(TWIN(tn_alloc_array)(mutator, vector_klass, SIZE_MAX), "overflows");
}

TEST(twins_store_with_a_barrier, PRECISE, .stress = 1) {
    pair *holder = new_pair(0);
    TN_ROOTS(mutator, &holder);
    collect_full();
    FOR(form, 6) {
        pair *young = new_pair(form), **slot = &holder->head, *expected = NULL;
        switch (form) {
        case 0: TWIN(tn_store)(mutator, holder, slot, young); break;
        case 1:
            TWIN(tn_store_tagged)(mutator, holder, slot, young, &holder->value, 9);
            CHECK_EQ(holder->value, 9);
            break;
        case 2:
            CHECK(!TWIN(tn_compare_and_swap)(mutator, holder, slot, &expected, young));
            CHECK(TWIN(tn_compare_and_swap)(mutator, holder, slot, &expected, young));
            break;
        case 3: TWIN(tn_barrier)(mutator, holder, slot); break;
        case 4: TWIN(tn_barrier_range)(mutator, holder, slot, sizeof *slot); break;
        case 5: TWIN(tn_barrier_object)(mutator, holder); break;
        }
        if (form >= 3) *slot = young;
        shake();
        CHECK(is_pair(holder->head, form));
    }
}

static atomic_int collected;

static void collect_once(size_t index) {
    (void)index;
    collect_young();
    collected++;
}

TEST(the_twin_poll_lets_a_collection_run, COLLECTS) {
    pthread_t thread = start_thread(collect_once, 0, 0);
    while (!collected) TWIN(tn_safepoint)(mutator);
    join_thread(thread);
    CHECK_EQ(collections(), 1);
}

TEST(twins_allocate_blocks, BLOCKS, .stress = 1) {
    void **holder = TWIN(tn_malloc)(mutator, 8);
    *holder = TWIN(tn_malloc_atomic)(mutator, 100);
    tn_weak *weak = watch(*holder);
    shake();
    CHECK_EQ(watched(weak), *holder);
    CHECK_THAT(tn_block_size(heap, *holder), >=, 100);
}

TEST(the_twin_makes_a_local_object, PRECISE, .stress = 1) {
    pair local;
    tn_frame frame;
    memset(&local, 0xFF, sizeof local);
    TWIN(tn_local_push)(mutator, &frame, &local, pair_klass, sizeof local);
    CHECK(is_pair(&local, 0) && !local.tail);
    local.head = new_pair(1);
    shake();
    CHECK(is_pair(local.head, 1));
    tn_frame_pop(&frame);
}
