/* Files and child processes of a case's own. */
#ifndef SCRATCH_H
#define SCRATCH_H

#include <stdbool.h>

/* Makes an empty directory the current one. It is removed when the case passes. */
void enter_scratch_directory(void);
void return_to_scratch_directory(void);
/* The start of a file that must exist, until the next call of this or `contents`. */
const char *file_text(const char *path);
bool exists(const char *path);
/* Runs `body` in a forked child that then calls exit, and gives the child's id. */
int run_forked(void (*body)(void));

#endif
