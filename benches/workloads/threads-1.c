/* One allocating thread: the baseline for the other thread counts. */
#define THREADS 1
#include "threads.h"
