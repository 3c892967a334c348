/* Patterns for the lines of -Xlog:gc. */
#ifndef LOG_H
#define LOG_H

#include "harness.h"

#define PREFIX "\\[[0-9]+\\.[0-9]{3}s\\]\\[info\\]\\[gc\\] "
#define PAUSE(number, what) \
    PREFIX "GC\\(" number "\\) Pause " what " [0-9]+M->[0-9]+M\\([0-9]+M\\) [0-9]+\\.[0-9]{3}ms\n"
#define PHASE(number, name) PREFIX "GC\\(" number "\\) Concurrent " name " [0-9]+\\.[0-9]{3}ms\n"

#endif
