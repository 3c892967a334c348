/* The two arrays of values that the collector is told about. Neither ever moves. */
#ifndef SCHEME_ROOTS_H
#define SCHEME_ROOTS_H

#include "value.h"

enum { STACK_CAPACITY = 1 << 24, STATIC_CAPACITY = 1 << 22 };

extern struct roots {
    /* The VM's stack. Whatever lies from `stack_top` on is stale, and must not be scanned. */
    value *stack, *stack_top;
    /* Globals and constants, which instructions name by index. */
    value *statics;
    size_t static_count;
} roots;

void roots_start(void);

/* Keeps `v` for the rest of the run, and returns its index in `roots.statics`. */
int add_static(value v);

#endif
