/* An old generation that is worth evacuating, for G1. */
#ifndef SPARSE_H
#define SPARSE_H

#include "cycle.h"

#define MIXING (G1_CYCLES | MOVES | PRECISE)

/* A root. Its slot `i` holds a pair whose value is `i`, and nothing else refers to that pair. */
extern vector *kept;

/* Fills `size` bytes of old space with pairs, of which `percent` are kept and the rest are dead. */
void make_sparse(size_t size, size_t percent);
/* Starts a cycle, and steps to just after its first mixed collection. */
void start_mixing(void);
/* Checks each pair that is still kept, and gives how many have moved since make_sparse. */
size_t check_kept(void);
bool has_moved(size_t index);
/* How many regions the objects in a vector are spread over. */
size_t regions_holding(const vector *);

#endif
