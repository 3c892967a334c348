#ifndef SOAK_H
#define SOAK_H

#include "harness.h"

/* What a trial tells the driver, in memory that outlives a crash. */
typedef struct {
    char options[900], host[128];
    uint64_t mutations, refusals;
    tn_stats stats;
} trial_record;

/* A random number from `least` to `most`, with each doubling about as likely as any other. */
size_t random_magnitude(size_t least, size_t most);
#define one_in(count) (random_below(count) == 0)

/* Writes random options that the library accepts, and gives their stress interval or 0. */
size_t choose_options(trial_record *, size_t heap_size);
/* Plays rounds on one heap. All but the threads' timing follows from the seed. */
void run_trial(uint64_t seed, trial_record *);

#endif
