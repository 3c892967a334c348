/* What a workload is written against. It defines run_workload; harness.c has the rest.
 *
 * COLLECTOR names a header in collectors/, which supplies:
 *
 *   mutator                       a thread's access to the heap
 *   OBJECT_HEADER, ARRAY_HEADER   a struct's first member; an array's elements are named `at`
 *   LAYOUT(type, offsets...)      at file scope: a struct with references at those offsets
 *   PLAIN_LAYOUT(type)            a struct with none
 *   ARRAY_LAYOUT(type)            an array of references
 *   PLAIN_ARRAY_LAYOUT(type)      an array of plain data
 *   NEW(self, type)               never NULL; zeroed only if the type holds references
 *   NEW_ARRAY(self, type, length), LENGTH(array)
 *   STORE(self, object, field, value)   for any object but the one that was allocated last
 *   KEEP_ALIVE(object)            follows a loop that indexes `object` and allocates
 *   collector_start, mutator_attach, mutator_detach, mutator_wait
 *
 * Only local variables are roots.
 *
 * A workload also says how its memory is managed by hand, which a collector's build compiles away:
 *
 *   BY_HAND                       true without a collector; guards the walks that free
 *   FREE(object)                  `object` may be NULL, and is evaluated only by hand
 *   LEAVE_TO_EXIT(object)         live at the end, so that freeing it would only waste time
 *   NEW_ARRAY_TO_FILL             NEW_ARRAY, where only a collector needs the elements zeroed */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Noreturn void fail(const char *message);

#include COLLECTOR

#ifndef BY_HAND
#define BY_HAND false
#define FREE(object) ((void)sizeof(object))
#define LEAVE_TO_EXIT(object) ((void)sizeof(object))
#define NEW_ARRAY_TO_FILL NEW_ARRAY
#endif

/* Returns a checksum of the data that it kept. */
uint64_t run_workload(mutator *self);

/* The argument after the scale, for a program that holds several workloads; or NULL. */
extern const char *workload_name;

/* `count` times the scale argument, and at least 1. */
size_t scaled(size_t count);

/* The depth of a binary tree whose size is scaled, to the nearest power of two. */
int scaled_depth(int depth);

/* Reads the clock; the longest gap between a thread's ticks is the longest stall. Call it about
 * every 100 microseconds of work: rarely enough to cost under 1%, often enough not to look like a
 * pause. */
void tick(void);

static inline void tick_every(size_t period, size_t step) {
    if (step % period == 0) tick();
}

/* Runs `work` on `count` threads that start together, and adds up what they return. */
typedef uint64_t thread_work(mutator *self, size_t thread_index);
uint64_t sum_over_threads(mutator *self, size_t count, thread_work *work);

/* Folds `value` into a checksum that depends on order. */
static inline uint64_t mix(uint64_t checksum, uint64_t value) {
    return ((checksum << 5 | checksum >> 59) ^ value) * 0x9E3779B97F4A7C15u + 1;
}

/* The high half of a 64-bit linear congruential generator. Any seed will do. */
static inline uint32_t random_bits(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

/* `bound` is at most 2^32. */
static inline size_t random_below(uint64_t *state, size_t bound) {
    return random_bits(state) * bound >> 32;
}

/* A size from `least` up to `least << doublings`, each doubling as likely as the next. */
static inline size_t random_size(uint64_t *state, size_t least, size_t doublings) {
    size_t base = least << random_below(state, doublings);
    return base + random_below(state, base);
}

#endif
