/* bench.h on a bare bump pointer: the least that allocation can cost. */
#define HEADER_BYTES 0
#include "parts/ring.h"
