/* Threads build and rewire one random graph, which is checked against its shadow as they go and in
 * full after each round. Thread timing is not repeatable. */
#ifndef PLAYERS_H
#define PLAYERS_H

#include "model.h"

enum { MOST_PLAYERS = 8 };

typedef struct {
    size_t threads;
    size_t size;   /* What they allocate between them. */
    bool hoarding; /* Whether all of that stays live until the round ends. */
    /* One step in this many is a full collection, and three are young ones. 0 for none. */
    size_t explicit_interval;
    bool stepping; /* Whether they lend a hand with cycles. */
    size_t kept;   /* The graph is then cut down to about this size. */
} round_plan;

typedef struct {
    size_t live;             /* The size of what was kept. */
    size_t smallest_refusal; /* A thread stops at its first failed allocation. 0 for none. */
} round_outcome;

/* Defines the klasses, and roots the vector through which threads share objects. */
void start_graph(size_t shared_slots, callbacks);
round_outcome play_round(round_plan);
/* Checks the graph, and gives the size that is left of it. */
size_t trim_graph(size_t kept);

#endif
