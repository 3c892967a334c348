/* Two allocating threads: stresses contention in the allocator, and stopping the world. */
#define THREADS 2
#include "threads.h"
