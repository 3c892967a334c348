/* A hundred allocating threads: stresses buffer sizing, and stopping threads that have no core.
 * Its longest stall includes the wait for one. */
#define THREADS 100
#include "threads.h"
