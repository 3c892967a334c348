/* Precise roots: registered slots, handles, frames and scanning hooks. */
#include "harness.h"

#include <setjmp.h>

/* Whether a full collection keeps the one big object that a case has made. */
static bool big_object_lives(void) {
    collect_full();
    return stats().used >= MIB;
}

static void *slots[4];

/* The slots are roots, so they are updated and keep their objects. */
static void check_slots_are_roots(void) {
    slots[3] = new_bytes(MIB);
    FOR(i, 3) slots[i] = new_pair(i);
    void *was = slots[2];
    collect_young();
    CHECK_EQ(slots[2] != was, moves());
    shake();
    FOR(i, 3) CHECK(is_pair(slots[i], i));
    CHECK(big_object_lives() && has_pattern(slots[3]));
}

static void check_slots_are_forgotten(void) {
    void *was = slots[0] = new_pair(0);
    CHECK(!big_object_lives());
    CHECK_EQ(slots[0], was);
}

TEST(global_roots_last_until_removed, STRICT, .stress = 1) {
    CHECK(tn_root_add(heap, slots, COUNT(slots), "slots"));
    check_slots_are_roots();
    CHECK(tn_root_remove(heap, slots));
    check_slots_are_forgotten();
    CHECK(!tn_root_remove(heap, slots) && *tn_last_error());
}

TEST(thread_roots_last_until_removed, STRICT, .stress = 1) {
    CHECK(tn_thread_root_add(mutator, slots, COUNT(slots), NULL));
    check_slots_are_roots();
    CHECK(tn_thread_root_remove(mutator, slots));
    check_slots_are_forgotten();
    CHECK(!tn_thread_root_remove(mutator, slots) && *tn_last_error());
}

static void scan_one_by_one(tn_visitor *visitor, void *data) {
    FOR(i, COUNT(slots)) tn_visit(visitor, (void **)data + i);
}

static void scan_as_range(tn_visitor *visitor, void *data) {
    tn_visit_range(visitor, data, COUNT(slots));
}

static void scan_through_temporaries(tn_visitor *visitor, void *data) {
    FOR(i, COUNT(slots)) {
        void *temporary = ((void **)data)[i];
        tn_visit(visitor, &temporary);
        ((void **)data)[i] = temporary;
    }
}

static void scan_twice(tn_visitor *visitor, void *data) {
    scan_as_range(visitor, data);
    scan_one_by_one(visitor, data);
}

static const tn_scan_fn scanners[] = {scan_one_by_one, scan_as_range, scan_through_temporaries,
                                      scan_twice};

TEST(a_heap_hook_reports_roots, STRICT, .stress = 1) {
    FOR(i, COUNT(scanners)) {
        tn_heap_set_scan_hook(heap, scanners[i], slots);
        check_slots_are_roots();
    }
    tn_heap_set_scan_hook(heap, NULL, NULL);
    check_slots_are_forgotten();
}

TEST(a_thread_hook_reports_roots, STRICT, .stress = 1) {
    FOR(i, COUNT(scanners)) {
        tn_thread_set_scan_hook(mutator, scanners[i], slots);
        check_slots_are_roots();
    }
    tn_thread_set_scan_hook(mutator, NULL, NULL);
    check_slots_are_forgotten();
}

static void own_slots(size_t by_hook) {
    if (by_hook) tn_thread_set_scan_hook(mutator, scan_as_range, slots);
    else CHECK(tn_thread_root_add(mutator, slots, COUNT(slots), "slots"));
    check_slots_are_roots();
}

TEST(a_threads_roots_and_hook_end_when_it_detaches, STRICT, .stress = 1) {
    FOR(by_hook, 2) {
        memset(slots, 0, sizeof slots);
        join_thread(start_thread(own_slots, by_hook, 0));
        check_slots_are_forgotten();
    }
}

TEST(a_slot_may_be_a_root_in_several_ways, STRICT, .stress = 1) {
    pair *before = new_list(50);
    TN_ROOTS(mutator, &before, &slots[0], &slots[0]);
    CHECK(tn_root_add(heap, slots, COUNT(slots), NULL));
    CHECK(tn_thread_root_add(mutator, slots, COUNT(slots), NULL));
    tn_heap_set_scan_hook(heap, scan_as_range, slots);
    check_slots_are_roots();
    before = NULL;
    collect_full();
    FOR(i, 3) CHECK(is_pair(slots[i], i));
}

TEST(bad_roots_are_refused, ANY) {
    CHECK_REFUSED(tn_root_add(heap, NULL, 1, "nowhere"), "NULL");
    CHECK_REFUSED(tn_root_add(heap, (char *)slots + 1, 1, "crooked"), "align");
    CHECK_REFUSED(tn_root_add(heap, &new_pair(0)->head, 1, "field"), "heap");
    CHECK(!tn_root_add(heap, slots, SIZE_MAX, "endless"));
}

TEST(handles_are_updated_set_and_reused, PRECISE, .stress = 200) {
    enum { HANDLES = 3000 };
    static tn_handle *handles[HANDLES];
    FOR(i, HANDLES) CHECK(handles[i] = tn_handle_new(mutator, new_pair(i)));
    shake();
    FOR(i, HANDLES) {
        CHECK(is_pair(tn_handle_get(handles[i]), i));
        if (i % 3 == 0) tn_handle_free(mutator, handles[i]);
        if (i % 3 == 1) tn_handle_set(handles[i], new_pair(i + 1));
    }
    collect_young();
    for (size_t i = 0; i < HANDLES; i += 3) handles[i] = tn_handle_new(mutator, new_pair(i));
    shake();
    FOR(i, HANDLES) CHECK(is_pair(tn_handle_get(handles[i]), i + (i % 3 == 1)));
}

static tn_handle *shared_handle;

static void make_handle(size_t index) {
    (void)index;
    shared_handle = tn_handle_new(mutator, new_bytes(MIB));
}

TEST(a_handle_outlives_its_thread_until_it_is_freed, PRECISE | COLLECTS) {
    run_threads(make_handle, 1);
    CHECK(big_object_lives() && has_pattern(tn_handle_get(shared_handle)));
    tn_handle_free(mutator, shared_handle);
    tn_handle_free(mutator, NULL);
    CHECK(!big_object_lives());
}

static void recurse_with_frames(uint64_t depth) {
    pair *mine = new_pair(depth);
    TN_ROOTS(mutator, &mine);
    if (depth) recurse_with_frames(depth - 1);
    else shake();
    CHECK(is_pair(mine, depth));
}

TEST(frames_nest, PRECISE, .stress = 5) {
    recurse_with_frames(200);
    CHECK(!*mutator->frames);
}

TEST(a_frame_ends_with_its_block, STRICT, .stress = 1) {
    {
        TN_ROOTS(mutator, &slots[0], &slots[1], &slots[2], &slots[3]);
        check_slots_are_roots();
    }
    check_slots_are_forgotten();
}

static jmp_buf handler;

static NOINLINE void throw_from_a_frame(void) {
    bytes *abandoned = new_bytes(MIB);
    TN_ROOTS(mutator, &abandoned);
    CHECK(big_object_lives());
    longjmp(handler, 1);
}

TEST(popping_a_frame_drops_those_that_longjmp_skipped, PRECISE | COLLECTS, .stress = 1) {
    slots[0] = new_pair(1);
    TN_ROOTS(mutator, &slots[0]);
    tn_frame marker;
    tn_frame_push(mutator, &marker, NULL, 0);
    if (!setjmp(handler)) throw_from_a_frame();
    tn_frame_pop(&marker);
    scrub_stack();
    CHECK(!big_object_lives());
    shake();
    CHECK(is_pair(slots[0], 1));
}

TEST(unreachable_cycles_are_collected, PRECISE | COLLECTS) {
    pair *list = new_list(PAIRS_IN(2 * MIB)), *last = list;
    TN_ROOTS(mutator, &list);
    while (last->tail) last = last->tail;
    TN_STORE(mutator, last, tail, list);
    CHECK(big_object_lives());
    list = NULL;
    CHECK(!big_object_lives());
}
