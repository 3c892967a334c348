/* Stacks that the host switches between. */
#include "fiber.h"

/* A precise host has frames; any other has only its stack and registers. */
static void keep_lists(fiber *self) {
    FOR(round, 3) {
        pair *list = new_list(20 + self->index + round);
        tn_frame frame;
        void *const slots[] = {&list};
        tn_frame_push(mutator, &frame, slots, current_case->flags & PRECISE ? 1 : 0);
        park(self);
        shake();
        CHECK(is_list(list, 20 + self->index + round));
        tn_frame_pop(&frame);
    }
}

static void take_turns(size_t first) {
    pair *own = new_list(10);
    TN_ROOTS(mutator, &own);
    fiber *fibers[3];
    FOR(i, COUNT(fibers)) fibers[i] = start_fiber(keep_lists, first + i);
    FOR(round, 2) {
        shake();
        FOR(i, COUNT(fibers)) resume(NULL, fibers[i]);
    }
    FOR(i, COUNT(fibers)) finish_fiber(fibers[i]);
    CHECK(is_list(own, 10));
}

TEST(fibers_keep_their_locals_and_collect, ANY, .stress = 10) { take_turns(0); }
TEST(precise_fibers_keep_their_frames_and_collect, PRECISE, .stress = 10) { take_turns(0); }
TEST(threads_run_their_own_fibers_at_once, ANY, .stress = 50) { run_threads(take_turns, 3); }

static void shake_once_resumed(fiber *self) {
    park(self);
    shake();
}

TEST(a_threads_own_stack_is_scanned_while_it_is_on_a_fiber, ANY, .stress = 10) {
    fiber *collector = start_fiber(shake_once_resumed, 0);
    pair *list = new_list(50);
    finish_fiber(collector);
    CHECK(is_list(list, 50));
}

static fiber *inner;

static void resume_inner(fiber *self) {
    pair *list = new_list(30);
    TN_ROOTS(mutator, &list);
    while (!inner->finished) resume(self, inner);
    CHECK(is_list(list, 30));
}

TEST(a_fiber_switches_straight_to_another, PRECISE, .stress = 10) {
    inner = start_fiber(keep_lists, 0);
    finish_fiber(start_fiber(resume_inner, 0));
    CHECK(inner->finished && !*mutator->frames);
}

/* ---- Between threads ---- */

enum { HOPS = 4 };
static fiber *traveller;

/* Not inline: the compiler may not keep the address of a thread's variable across a switch. */
static __attribute__((noipa)) tn_mutator *current_mutator(void) { return mutator; }

static void travel(fiber *self) {
    pair *list = new_list(40);
    tn_frame frame;
    void *const slots[] = {&list};
    tn_frame_push(current_mutator(), &frame, slots, current_case->flags & PRECISE ? 1 : 0);
    FOR(hop, HOPS) {
        park(self);
        CHECK_EQ(tn_fiber_mutator(self->handle), current_mutator());
        shake();
        CHECK(is_list(list, 40));
    }
    tn_frame_pop(&frame);
}

static void carry_traveller(size_t index) {
    pair *own = new_pair(index);
    TN_ROOTS(mutator, &own);
    resume(NULL, traveller);
    shake();
    CHECK(is_pair(own, index));
}

static void send_traveller(fiber_body *body) {
    traveller = start_fiber(body, 0);
    for (size_t hop = 0; !traveller->finished; hop++) {
        join_thread(start_thread(carry_traveller, hop, 0));
        CHECK(!tn_fiber_mutator(traveller->handle));
        shake();
    }
    free_fiber(traveller);
}

TEST(a_fiber_moves_between_threads, ANY, .stress = 10) { send_traveller(travel); }
TEST(a_precise_fiber_moves_between_threads, PRECISE, .stress = 10) { send_traveller(travel); }

static void travel_inside_a_scope(fiber *self) {
    {
        pair *list = new_list(10);
        TN_ROOTS(current_mutator(), &list);
        park(self);
        CHECK(is_list(list, 10));
    }
    CHECK(!*current_mutator()->frames);
}

TEST(a_scope_of_roots_may_end_on_another_thread, PRECISE, .stress = 10) {
    pair *own = new_pair(1);
    TN_ROOTS(mutator, &own);
    tn_frame *innermost = *mutator->frames;
    send_traveller(travel_inside_a_scope);
    CHECK(*mutator->frames == innermost && is_pair(own, 1));
}

static void park_in_a_finalizer(tn_mutator *runner, void *object, void *self) {
    CHECK(runner == current_mutator() && is_pair(object, 1));
    park(self);
}

static void run_two_finalizers(fiber *self) {
    FOR(i, 2) CHECK(tn_finalizer_add(mutator, new_pair(1), park_in_a_finalizer, self));
    tn_finalizers_queue_all(mutator);
    CHECK_EQ(run_finalizers(), 2);
}

TEST(finalizers_follow_their_fiber_to_another_thread, PRECISE, .stress = 10) {
    send_traveller(run_two_finalizers);
}

static void end_the_thread(fiber *self) {
    park(self);
    pthread_exit(NULL);
}

TEST(a_thread_may_end_on_a_fiber, ANY, .stress = 10) {
    pair *list = new_list(10);
    traveller = start_fiber(end_the_thread, 0);
    join_thread(start_thread(carry_traveller, 0, 0));
    shake();
    CHECK(!tn_fiber_mutator(traveller->handle) && is_list(list, 10));
    free_fiber(traveller);
}

static atomic_int stage;

static void block_on_the_fiber(fiber *self) {
    park(self);
    pair *list = new_list(30);
    stage++;
    block_until(&stage, 2);
    CHECK(is_list(list, 30));
}

static void never_switch(void *unused) { FAIL("switched with %p", unused); }

TEST(a_fiber_that_a_thread_is_on_is_scanned_but_not_entered_or_freed, ANY, .stress = 10) {
    traveller = start_fiber(block_on_the_fiber, 0);
    pthread_t thread = start_thread(carry_traveller, 0, 0);
    block_until(&stage, 1);
    CHECK(tn_fiber_mutator(traveller->handle) && tn_fiber_mutator(traveller->handle) != mutator);
    CHECK_REFUSED(tn_fiber_switch(mutator, traveller->handle, never_switch, NULL), "thread");
    CHECK_REFUSED(tn_fiber_free(heap, traveller->handle), "thread");
    shake();
    stage++;
    join_thread(thread);
    finish_fiber(traveller);
}

/* ---- Parked ---- */

static tn_weak *held_by_fiber;

static void hold_for_ever(fiber *self) {
    pair *held = new_pair(1);
    TN_ROOTS(mutator, &held);
    held_by_fiber = watch(held);
    park(self);
}

TEST(a_freed_fiber_holds_nothing, FREES, .stress = 1) {
    fiber *parked = start_fiber(hold_for_ever, 0);
    shake();
    CHECK(is_pair(watched(held_by_fiber), 1));
    free_fiber(parked);
    collect_full();
    CHECK(!watched(held_by_fiber));
    CHECK(tn_fiber_free(heap, NULL));
}

static NOINLINE tn_weak *put_on_top(fiber *unstarted) {
    pair *argument = new_pair(1);
    tn_fiber_touch(mutator, unstarted->handle);
    ((pair **)((char *)unstarted->stack + FIBER_STACK))[-32] = argument;
    return watch(argument);
}

TEST(the_top_of_a_fiber_that_has_not_started_is_scanned, COLLECTS, .stress = 1) {
    tn_weak *argument = put_on_top(new_fiber(hold_for_ever, 0));
    scrub_stack();
    shake();
    CHECK(is_pair(watched(argument), 1));
}

TEST(what_a_parked_fiber_refers_to_is_promoted_in_place, GENERATIONS | PRECISE) {
    start_fiber(hold_for_ever, 0);
    pair *was = watched(held_by_fiber);
    collect_young();
    CHECK(watched(held_by_fiber) == was && is_old(was));
}

static void post_mail(void) {
    fiber *parked = start_fiber(wait_for_mail, 7);
    shake();
    pair *mail = new_pair(7);
    tn_fiber_touch(mutator, parked->handle);
    *parked->mailbox = mail;
    shake();
    finish_fiber(parked);
}

TEST(a_touch_allows_a_store_into_a_parked_stack, ANY, .stress = 1) { post_mail(); }
TEST(a_touch_allows_a_store_into_a_parked_frame, PRECISE, .stress = 1) { post_mail(); }

typedef struct {
    fiber *fiber;
    pair *slot;
    atomic_int scans;
} task;

static void scan_task(tn_visitor *visitor, void *data) {
    task *self = data;
    self->scans++;
    tn_visit(visitor, &self->slot);
}

static void start_task(task *self, fiber_body *body, size_t index) {
    self->fiber = start_fiber(body, index);
    tn_fiber_set_scan_hook(mutator, self->fiber->handle, scan_task, self);
}

TEST(a_fibers_scanner_reports_roots_until_it_is_removed, FREES, .stress = 1) {
    static task only;
    start_task(&only, hold_for_ever, 0);
    FOR(round, 3) {
        pair *stored = new_pair(round);
        tn_fiber_touch(mutator, only.fiber->handle);
        only.slot = stored;
        shake();
        CHECK(is_pair(only.slot, round));
    }
    tn_weak *weak = watch(only.slot);
    tn_fiber_set_scan_hook(mutator, only.fiber->handle, NULL, NULL);
    collect_full();
    CHECK(!watched(weak));
}

static void renew_a_pair_for_ever(fiber *self) {
    pair *held = NULL;
    TN_ROOTS(mutator, &held);
    for (;;) {
        held = new_pair(self->index);
        park(self);
        CHECK(is_pair(held, self->index));
    }
}

TEST(a_young_pause_scans_only_the_fibers_that_ran, COLLECTS, .stress = 200) {
    enum { RAN = 3, TOUCHED = 5 };
#ifdef __SANITIZE_THREAD__
    static task tasks[500]; /* Each costs it as much as a thread. */
#else
    static task tasks[10000];
#endif
    size_t count = verifying() ? 500 : COUNT(tasks);
    FOR(i, count) start_task(&tasks[i], renew_a_pair_for_ever, i);
    collect_young();
    FOR(i, count) {
        tasks[i].scans = 0;
        if (i % 100 == RAN) resume(NULL, tasks[i].fiber);
        if (i % 100 == TOUCHED) tn_fiber_touch(mutator, tasks[i].fiber->handle);
    }
    FOR(pause, 2) {
        collect_young();
        FOR(i, count) {
            bool needed = !has_generations() || (!pause && (i % 100 == RAN || i % 100 == TOUCHED));
            /* The verifier scans them all. */
            CHECK_EQ(tasks[i].scans > 0, needed || verifying());
            tasks[i].scans = 0;
        }
    }
    collect_full();
    churn(REGION);
    FOR(i, count) {
        CHECK(tasks[i].scans);
        resume(NULL, tasks[i].fiber);
    }
}

TEST(bad_fibers_are_refused, ANY) {
    CHECK_REFUSED(tn_fiber_new(heap, NULL, REGION), "stack");
    CHECK_REFUSED(tn_fiber_switch(mutator, NULL, NULL, NULL), "the function is NULL");
    CHECK_REFUSED(tn_fiber_mutator(NULL), "the fiber is NULL");
}
