/* Trace callbacks, which wait for a remark, and remarks that give up. */
#include "cycle.h"

#include <unistd.h>

/* What the callback reports. */
static void *outside[2];
static size_t calls;
static useconds_t delay;

static void trace_outside(tn_visitor *visitor, void *object, void *data) {
    (void)object, (void)data;
    calls++;
    usleep(delay);
    tn_visit_range(visitor, outside, COUNT(outside));
}

static void *holder;

static void make_holder(void) {
    CHECK(tn_root_add(heap, &holder, 1, "holder"));
    holder = new_object(KLASS(.size = 8, .trace = trace_outside));
}

static void store_outside(size_t index, void *value) {
    tn_barrier_object(mutator, holder);
    outside[index] = value;
}

TEST(hide_behind_a_trace_callback, EXACT_CYCLES, STEPPED) {
    make_holder();
    start_race_for_list(&holder);
    store_outside(0, cut_path());
    check_list_survives();
}

TEST(a_cycle_calls_a_trace_callback_only_in_a_pause, EXACT_CYCLES, STEPPED) {
    make_holder();
    store_outside(0, new_list(5));
    tn_weak *list = watch(outside[0]);
    start_cycle();
    calls = 0;
    for (uint64_t pauses = stats().cycle_pauses; stats().cycle_pauses == pauses;) {
        CHECK_EQ(calls, 0);
        CHECK(tn_collect_step(mutator, 1));
    }
    finish_cycle();
    CHECK(calls && is_list(watched(list), 5));
}

enum { HIDDEN = 200000 };

/* The callback outlasts a goal of 1 ms on any machine, and then reveals a long list. Gives a
 * handle on an old object that nothing refers to. */
static tn_weak *step_through_a_slow_remark(void) {
    make_holder();
    store_outside(0, new_list(HIDDEN));
    store_outside(1, new_pair(1));
    collect_full();
    tn_weak *dropped = watch(outside[1]);
    store_outside(1, NULL);
    start_cycle();
    delay = 3000;
    uint64_t pauses = stats().cycle_pauses;
    while (stats().cycle_pauses == pauses) CHECK(tn_collect_step(mutator, 1000));
    delay = 0;
    return dropped;
}

#define HURRIED .options = "-Xms64m -XX:MaxGCPauseMillis=1"

TEST(a_remark_that_outruns_its_goal_gives_up_and_is_retried, EXACT_CYCLES, STEPPED, HURRIED) {
    tn_weak *dropped = step_through_a_slow_remark();
    CHECK(stats().cycles == 0 && watched(dropped));
    finish_cycle();
    CHECK_THAT(stats().cycle_pauses, >=, 2 + is_cms());
    CHECK(!watched(dropped));
    shake();
    CHECK(is_list(outside[0], HIDDEN));
}

TEST(hide_behind_a_callback_that_a_remark_has_called, EXACT_CYCLES, STEPPED, HURRIED) {
    tn_weak *dropped = step_through_a_slow_remark();
    store_outside(1, watched(dropped));
    finish_cycle();
    CHECK(is_pair(watched(dropped), 1));
}

TEST(a_remark_within_its_goal_finishes, EXACT_CYCLES, STEPPED,
     .options = "-Xms64m " NO_PAUSE_GOAL) {
    CHECK(!watched(step_through_a_slow_remark()));
    CHECK(stats().cycles == 1 && stats().cycle_pauses == 1u + is_cms());
}
