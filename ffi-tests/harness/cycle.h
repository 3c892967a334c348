/* Driving a concurrent cycle by hand. */
#ifndef CYCLE_H
#define CYCLE_H

#include "harness.h"

/* Only the case's own calls move a cycle on. */
#define STEPPED .cycles = "-XX:ConcGCThreads=0"
#define EXACT_CYCLES (CYCLES | PRECISE)

void start_cycle(void);
/* Steps up to the end of marking, and leaves the sweep undone. */
void finish_marking(void);
/* Steps to the end. No full collection may have cut the cycle short. */
void finish_cycle(void);
void run_cycle(void);
/* What dies during marking is in G1's snapshot, and takes one more cycle. */
void finish_with_floating_garbage(void);
/* Marks what is near the roots, and far less than a list of this length. */
enum { PATH_LENGTH = 20000 };
void mark_for_a_while(void);

/* Makes everything old and starts a cycle. Marks until `*black`, which may be NULL, is scanned,
 * while `*white` waits at the end of a long path. Both are roots of the caller's: `*white` becomes
 * NULL. Until the cycle ends, nothing that is old moves. */
void start_race(void *black, void *white);
/* Gives the white object, to which nothing then refers. Never collects. */
void *cut_path(void);

/* start_race with a list for the white object, and the check that the whole list outlives it. */
void start_race_for_list(void *black);
void check_list_survives(void);

#endif
