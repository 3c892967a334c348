/* Running another program against this process. */
#ifndef TOOLS_H
#define TOOLS_H

#include "harness.h"
#include "scratch.h"

/* Both run a shell command, in which $HOST is this process, and give its output until the next
 * call. The first is in a blocking region and insists on success. */
const char *run(const char *command);
const char *run_anyhow(const char *command);

/* Keeps `count` objects of the klass "session" in a vector, which the root "sessions" holds. */
void plant_leak(size_t count);

#endif
