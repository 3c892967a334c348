#include "roots.h"

#include "errors.h"

struct roots roots;

void roots_start(void) {
    /* The system supplies these pages only when they are first touched. */
    roots.stack = roots.stack_top = checked_calloc(STACK_CAPACITY, sizeof(value));
    roots.statics = checked_calloc(STATIC_CAPACITY, sizeof(value));
}

int add_static(value v) {
    if (roots.static_count == STATIC_CAPACITY) fail("the program has too many constants");
    roots.statics[roots.static_count] = v;
    return roots.static_count++;
}
