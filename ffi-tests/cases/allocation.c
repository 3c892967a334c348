/* Zeroing, allocation buffers, large objects and running out of memory. */
#include "harness.h"

static void check_zeroing(void) {
    typedef struct {
        tn_header header;
        char body[200];
    } wide;
    const tn_klass *wide_klass = KLASS(.size = sizeof(wide));
    FOR(round, 3) {
        FOR(length, 300) {
            bytes *array = new_array(bytes_klass, length % 100 ? length : length * 400);
            CHECK(is_zero(array->at, tn_array_length(array)));
            memset(array->at, 0xFF, tn_array_length(array));
            wide *object = length % 2 ? TN_NEW(mutator, wide, wide_klass) : new_object(wide_klass);
            CHECK(is_zero(object->body, sizeof object->body));
            memset(object->body, 0xFF, sizeof object->body);
            pair *small = TN_NEW(mutator, pair, pair_klass);
            CHECK(!small->head && !small->tail && !small->value);
        }
        tn_collect(mutator, round ? TN_COLLECT_FULL : TN_COLLECT_YOUNG);
    }
}

TEST(reused_memory_is_zeroed, ANY, .stress = 20) { check_zeroing(); }
TEST(reused_memory_is_zeroed_without_buffers, ANY, .options = "-XX:-UseTLAB") { check_zeroing(); }
TEST(reused_old_memory_is_zeroed, GENERATIONS, .options = "-XX:PretenureSizeThreshold=64") {
    check_zeroing();
}

TEST(a_type_smaller_than_its_klass_gets_the_whole_object, ANY) {
    pair *object = (pair *)TN_NEW(mutator, tn_header, pair_klass);
    CHECK(is_pair(object, 0));
    CHECK_THAT(new_pair(1), >=, object + 1);
}

static void churn_4m(size_t index) {
    (void)index;
    churn(4 * MIB);
}

/* A thread's counts are in the statistics once it has detached. */
static tn_stats after_running(thread_body *body, const char *options) {
    open_heap(options);
    run_threads(body, 1);
    return stats();
}

TEST(without_buffers_every_allocation_is_shared, OWN_HEAP) {
    tn_stats off = after_running(churn_4m, "-XX:-UseTLAB");
    CHECK_EQ(off.tlab_refills, 0);
    CHECK_EQ(off.shared_allocations, 4 * MIB / 256);
    tn_stats on = after_running(churn_4m, "-XX:+UseTLAB");
    CHECK_THAT(on.tlab_refills, >, 0);
    CHECK_THAT(on.shared_allocations, <, off.shared_allocations / 10);
}

TEST(a_fixed_buffer_size_sets_the_number_of_refills, OWN_HEAP, .options = "-XX:-ResizeTLAB") {
    CHECK_BETWEEN(after_running(churn_4m, "-XX:TLABSize=4k").tlab_refills, 1000, 1200);
    CHECK_BETWEEN(after_running(churn_4m, "-XX:TLABSize=32k").tlab_refills, 120, 200);
}

TEST(buffers_grow_with_allocation, OWN_HEAP | GENERATIONS, .options = "-Xmn1m -XX:TLABSize=1k") {
    uint64_t fixed = after_running(churn_4m, "-XX:-ResizeTLAB").tlab_refills;
    CHECK_THAT(after_running(churn_4m, "-XX:+ResizeTLAB").tlab_refills, <, fixed / 2);
}

static void allocate_awkward_sizes(size_t index) {
    (void)index;
    FOR(i, 200) new_bytes(3000);
}

TEST(the_waste_limit_decides_whether_a_buffer_is_kept, OWN_HEAP,
     .options = "-XX:TLABSize=8k -XX:-ResizeTLAB") {
    tn_stats wasteful = after_running(allocate_awkward_sizes, "-XX:TLABRefillWasteFraction=1");
    tn_stats thrifty = after_running(allocate_awkward_sizes, "-XX:TLABRefillWasteFraction=64");
    CHECK_THAT(thrifty.shared_allocations, >, wasteful.shared_allocations + 20);
    CHECK_THAT(thrifty.tlab_refills, <, wasteful.tlab_refills);
}

TEST(large_objects_never_move, PRECISE, .stress = 1) {
    bytes *garbage = new_bytes(MIB), *large = NULL;
    TN_ROOTS(mutator, &garbage, &large);
    bytes *address = large = new_bytes(32 * KIB);
    uint32_t hash = tn_hash(mutator, large);
    garbage = NULL;
    shake();
    CHECK(large == address && has_pattern(large));
    CHECK_EQ(tn_hash(mutator, large), hash);
}

TEST(large_objects_count_whole_regions_and_die_young, EXACT, .options = "-Xmn8m") {
    CHECK(!is_old(new_bytes(REGION)));
    CHECK_EQ(stats().eden_used, 2 * REGION);
    new_vector(5000);
    CHECK_EQ(stats().used, 3 * REGION);
    collect_young();
    CHECK_EQ(stats().used, 0);
    CHECK_EQ(stats().full_collections, 0);
}

TEST(sizes_around_the_large_limit_survive_with_a_hash, PRECISE, .stress = 1) {
    for (size_t boundary = REGION / 2; boundary <= REGION; boundary *= 2)
        for (size_t size = boundary - 16; size <= boundary + 8; size += 8) {
            bytes *array = new_bytes(size - sizeof(bytes));
            TN_ROOTS(mutator, &array);
            uint32_t hash = tn_hash(mutator, array);
            shake();
            CHECK(has_pattern(array));
            CHECK_EQ(tn_hash(mutator, array), hash);
        }
}

TEST(plain_stores_into_a_new_object_are_legal_wherever_it_is_born, PRECISE | COLLECTS,
     .generations = "-XX:PretenureSizeThreshold=1k", .stress = 1) {
    static const size_t lengths[] = {10, 500, 50000};
    FOR(i, COUNT(lengths)) {
        pair *young = new_pair(i);
        vector *holder = NULL;
        TN_ROOTS(mutator, &young, &holder);
        holder = new_vector(lengths[i]);
        holder->at[lengths[i] - 1] = young;
        young = NULL;
        shake();
        CHECK(is_pair(holder->at[lengths[i] - 1], i));
    }
}

TEST(garbage_of_many_times_the_heap_is_reclaimed, COLLECTS, .options = "-Xmx4m") {
    pair *list = new_list(1000);
    TN_ROOTS(mutator, &list);
    FOR(i, 40) {
        churn(MIB / 2);
        new_array(bytes_klass, MIB / 2);
        CHECK_THAT(stats().committed, <=, 4 * MIB);
    }
    CHECK(is_list(list, 1000));
    CHECK_THAT(stats().allocated, >=, 40 * MIB);
}

TEST(a_full_heap_keeps_every_live_object, ANY, .options = "-Xmx4m") {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    size_t length = fill_heap(&list);
    CHECK_BETWEEN(length, PAIRS_IN(3 * MIB), PAIRS_IN(4 * MIB));
    CHECK_REFUSED(tn_alloc_array(mutator, bytes_klass, MIB), "out of memory");
    CHECK(is_list(list, length));
    CHECK_THAT(stats().committed, <=, 4 * MIB);
}

TEST(a_heap_is_usable_after_it_was_full, PRECISE | COLLECTS, .options = "-Xmx2m") {
    FOR(round, 3) {
        pair *list = NULL;
        TN_ROOTS(mutator, &list);
        size_t length = fill_heap(&list);
        CHECK_THAT(length, >=, PAIRS_IN(3 * MIB / 2));
        collect_young();
        CHECK(is_list(list, length));
        list = NULL;
        CHECK(has_pattern(new_bytes(3 * MIB / 2)));
    }
}

static atomic_int threads_out_of_memory;

static void fill_heap_together(size_t index) {
    (void)index;
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    size_t length = fill_heap(&list);
    threads_out_of_memory++;
    block_until(&threads_out_of_memory, 4);
    CHECK(is_list(list, length));
}

TEST(threads_run_out_of_memory_together, COLLECTS, .options = "-Xmx4m") {
    run_threads(fill_heap_together, 4);
    CHECK(has_pattern(new_bytes(3 * MIB)));
}

TEST(a_full_heap_of_hashed_objects_keeps_them_all, PRECISE | COLLECTS, .options = "-Xmx2m") {
    static uint32_t hashes[PAIRS_IN(2 * MIB) + 1];
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    size_t length = fill_heap(&list);
    for (pair *at = list; at; at = at->tail) hashes[at->value] = tn_hash(mutator, at);
    FOR(i, 10) list = list->tail;
    collect_full();
    CHECK(is_list(list, length - 10));
    for (pair *at = list; at; at = at->tail) CHECK_EQ(tn_hash(mutator, at), hashes[at->value]);
}

TEST(impossible_lengths_give_null_and_a_cause, ANY, .options = "-Xmx8m") {
    static const size_t overflowing[] = {SIZE_MAX, SIZE_MAX / 8, SIZE_MAX / 8 + 1, 1ul << 60};
    pair *list = new_list(100);
    TN_ROOTS(mutator, &list);
    FOR(i, COUNT(overflowing)) {
        CHECK_REFUSED(tn_alloc_array(mutator, vector_klass, overflowing[i]), "overflows");
        CHECK_REFUSED(tn_alloc_array(mutator, bytes_klass, overflowing[i]), "\"bytes\"");
    }
    CHECK_REFUSED(tn_alloc_array(mutator, bytes_klass, 8 * MIB), "out of memory");
    CHECK_REFUSED(tn_alloc_array(mutator, vector_klass, 1ul << 32), "out of memory");
    CHECK(has_pattern(new_bytes(MIB)) && is_list(list, 100));
}

TEST(epsilon_never_collects, ONCE) {
    open_heap("-XX:+UseEpsilonGC -XX:-ConservativeStacks -Xmx2m");
    pair *unrooted = new_pair(5);
    collect_full();
    size_t count = 0;
    while (tn_alloc(mutator, pair_klass)) count++;
    CHECK_CONTAINS(tn_last_error(), "out of memory");
    CHECK_BETWEEN(count, PAIRS_IN(2 * MIB - 2 * REGION), PAIRS_IN(2 * MIB));
    CHECK(is_pair(unrooted, 5));
    CHECK_EQ(collections(), 0);
}

static void trace_deep_and_wide(size_t index) {
    (void)index;
    enum { DEPTH = 200000, WIDTH = 100000 };
    pair *by_tail = new_list(DEPTH), *by_head = NULL;
    vector *wide = NULL;
    TN_ROOTS(mutator, &by_tail, &by_head, &wide);
    wide = new_vector(WIDTH);
    FOR(i, WIDTH) {
        pair *first = new_pair(i);
        first->head = by_head;
        by_head = first;
        TN_STORE(mutator, wide, at[i], new_pair(i));
    }
    collect_young();
    collect_full();
    CHECK(is_list(by_tail, DEPTH));
    FOR(i, WIDTH) {
        CHECK(is_pair(wide->at[i], i) && is_pair(by_head, WIDTH - 1 - i));
        by_head = by_head->head;
    }
}

TEST(long_lists_and_big_arrays_need_little_stack, ANY, .options = "-Xms64m") {
    join_thread(start_thread(trace_deep_and_wide, 0, 128 * KIB));
}
