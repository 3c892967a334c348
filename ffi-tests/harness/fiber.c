#include "fiber.h"

#include <sys/mman.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_get_current_fiber() NULL
#define __tsan_create_fiber(flags) NULL
#define __tsan_destroy_fiber(state) (void)0
#define __tsan_switch_to_fiber(state, flags) (void)0
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(fake_stack, bottom, size) (void)(fake_stack)
#define __sanitizer_finish_switch_fiber(fake_stack, bottom, size) (void)0
#endif

static _Thread_local fiber *resuming;

static void swap_in(void *argument) {
    fiber *to = resuming = argument;
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, FIBER_STACK);
    to->resumer_race_state = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->race_state, 0);
    swapcontext(&to->resumer_context, &to->context);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

static void swap_out(void *argument) {
    fiber *from = argument;
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, from->resumer_stack, from->resumer_stack_size);
    __tsan_switch_to_fiber(from->resumer_race_state, 0);
    swapcontext(&from->context, &from->resumer_context);
    __sanitizer_finish_switch_fiber(fake_stack, &from->resumer_stack, &from->resumer_stack_size);
}

/* Not inline, so that it reads the variable of the thread that the fiber is now on. */
static __attribute__((noipa)) void check_mutator(tn_mutator *current) {
    CHECK_EQ(current, mutator);
}

void resume(fiber *from, fiber *to) {
    to->resumer = from;
    check_mutator(tn_fiber_switch(mutator, to->handle, swap_in, to));
}

NOINLINE void park(fiber *self) {
    tn_fiber *to = self->resumer ? self->resumer->handle : NULL;
    check_mutator(tn_fiber_switch(mutator, to, swap_out, self));
}

static void enter(void) {
    fiber *self = resuming;
    __sanitizer_finish_switch_fiber(NULL, &self->resumer_stack, &self->resumer_stack_size);
    check_mutator(tn_fiber_mutator(self->handle));
    self->body(self);
    self->finished = true;
    park(self);
    FAIL("a finished fiber was resumed");
}

static NOINLINE void prepare_context(fiber *made) {
    getcontext(&made->context);
    made->context.uc_stack = (stack_t){.ss_sp = made->stack, .ss_size = FIBER_STACK};
    makecontext(&made->context, enter, 0);
}

fiber *new_fiber(fiber_body *body, size_t index) {
    fiber *made = malloc(sizeof *made);
    void *stack = mmap(NULL, FIBER_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(stack != MAP_FAILED);
    madvise(stack, FIBER_STACK, MADV_NOHUGEPAGE);
    *made = (fiber){.body = body, .index = index, .stack = stack, .race_state = __tsan_create_fiber(0)};
    CHECK(made->handle = tn_fiber_new(heap, stack, FIBER_STACK));
    prepare_context(made);
    return made;
}

fiber *start_fiber(fiber_body *body, size_t index) {
    fiber *made = new_fiber(body, index);
    resume(NULL, made);
    return made;
}

void finish_fiber(fiber *parked) {
    while (!parked->finished) resume(NULL, parked);
    free_fiber(parked);
}

void free_fiber(fiber *parked) {
    CHECK(tn_fiber_free(heap, parked->handle));
    __tsan_destroy_fiber(parked->race_state);
    munmap(parked->stack, FIBER_STACK);
    free(parked);
}

void wait_for_mail(fiber *self) {
    pair *mail = NULL;
    TN_ROOTS(mutator, &mail);
    self->mailbox = &mail;
    park(self);
    CHECK(is_pair(mail, self->index));
    self->mailbox = NULL;
}
