/* Ordinary work beside parked fibers, of which a few run now and then. The work grows with their
 * number, so the time is quadratic if every young collection scans them all. */
#include <ucontext.h>

#include "feature.h"

enum { STACK_BYTES = 64 << 10, LIST_LENGTH = 8, WORK_PER_TURN = 1500 };

typedef struct {
    ucontext_t context;
    char *stack;
    /* While it is parked, nothing below this address is in use. */
    char *parked_at;
#ifndef ON_BOEHM
    tn_fiber *registered;
#endif
} fiber;

static fiber *fibers, scheduler, *running = &scheduler;
static size_t fiber_count;
static mutator *thread;
static uint64_t checksum;

__attribute__((noinline)) static char *below_caller(void) { return __builtin_frame_address(0); }

static void swap_to(void *next) {
    fiber *previous = running;
    running = next;
    previous->parked_at = below_caller();
    require(swapcontext(&previous->context, &running->context) == 0, "cannot switch stacks");
}

#ifdef ON_BOEHM
#include <gc/gc_mark.h>

static GC_push_other_roots_proc push_thread_stacks;

static void push_fibers(void) {
    for (fiber *each = fibers; each < fibers + fiber_count; each++) {
        GC_push_all_eager(&each->context, &each->context + 1);
        GC_push_all_eager(each->parked_at, each->stack + STACK_BYTES);
    }
    push_thread_stacks();
}

static void register_fiber(fiber *added) {
    if (added != fibers) return;
    push_thread_stacks = GC_get_push_other_roots();
    GC_set_push_other_roots(push_fibers);
}

/* Boehm collects only on the thread's own stack, which spares it a change of stack bottom. */
static void switch_to(fiber *next) {
    if (next == &scheduler) GC_enable();
    else GC_disable();
    swap_to(next);
}
#else
static void register_fiber(fiber *added) {
    added->registered = checked(tn_fiber_new(bench_heap, added->stack, STACK_BYTES));
}

static void switch_to(fiber *next) {
    checked(tn_fiber_switch(thread, next->registered, swap_to, next));
}
#endif

/* While the fiber is parked, only its stack holds its list. */
static void run_fiber(void) {
    for (uint64_t first = (uint64_t)(running - fibers);; first++) {
        cell *list = list_range(thread, first, LIST_LENGTH);
        switch_to(&scheduler);
        checksum = mix(checksum, list_sum(list));
    }
}

static void start_fiber(fiber *added) {
    added->stack = malloc(STACK_BYTES);
    require(added->stack && getcontext(&added->context) == 0, "cannot make a fiber");
    added->context.uc_stack = (stack_t){.ss_sp = added->stack, .ss_size = STACK_BYTES};
    makecontext(&added->context, run_fiber, 0);
    register_fiber(added);
    switch_to(added);
}

static uint64_t parked_fibers(mutator *self, size_t size) {
    thread = self;
    fibers = outside_heap(size, sizeof *fibers);
    for (; fiber_count < size; fiber_count++) start_fiber(&fibers[fiber_count]);
    uint64_t random = 1;
    for (size_t turn = 0; turn < size; turn++) {
        checksum += churn(self, WORK_PER_TURN);
        switch_to(&fibers[random_below(&random, size)]);
    }
    return checksum;
}

FEATURES({"parked-fibers", parked_fibers})
