/* Fibers, made with ucontext. */
#ifndef FIBER_H
#define FIBER_H

#include "harness.h"

#include <ucontext.h>

#define FIBER_STACK (256 * KIB)

typedef struct fiber fiber;
typedef void fiber_body(fiber *self);

struct fiber {
    tn_fiber *handle;
    fiber_body *body;
    size_t index;
    /* For AddressSanitizer. */
    const void *resumer_stack;
    size_t resumer_stack_size;
    void *race_state, *resumer_race_state; /* For ThreadSanitizer. */
    bool finished;
    pair **mailbox; /* A variable on its stack that others may write. */
    void *stack;
    /* Who resumed it last: another fiber, or NULL for a thread's own stack. */
    fiber *resumer;
    ucontext_t context, resumer_context;
};

fiber *new_fiber(fiber_body *, size_t index);
/* Makes a fiber and resumes it from the thread's own stack. */
fiber *start_fiber(fiber_body *, size_t index);
/* Runs `to` until it parks or finishes. `from` is the caller's fiber, or NULL. */
void resume(fiber *from, fiber *to);
/* Goes back to the resumer. Sets `mutator` for whichever thread resumes it next. */
void park(fiber *self);
/* Resumes it until it has finished, and frees it. */
void finish_fiber(fiber *);
void free_fiber(fiber *);

/* A body that parks, and then expects a pair with its index in its mailbox. */
fiber_body wait_for_mail;

#endif
