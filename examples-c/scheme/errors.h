/* Every error prints one line that starts with "error: ", and exits with status 1. */
#ifndef SCHEME_ERRORS_H
#define SCHEME_ERRORS_H

#include "value.h"

#define FAILS(format_index) \
    _Noreturn __attribute__((cold, format(printf, format_index, format_index + 1)))

/* The file that `fail_at` names. */
extern const char *source_name;

FAILS(1) void fail(const char *format, ...);
FAILS(2) void fail_at(int line, const char *format, ...);
/* Follows the message with a space and the culprit. */
FAILS(2) void fail_with(value culprit, const char *format, ...);
_Noreturn __attribute__((cold)) void fail_type(const char *who, const char *expected, value got);

/* For messages in several pieces, which go to stderr between the two calls. */
void begin_error(void);
_Noreturn void end_error(void);

/* Every recursive C function asks this first, so that deep nesting is an error and not a crash. */
bool c_stack_is_low(void);
void c_stack_start(void);

/* Memory outside the collected heap. Syntax, trees and code stay there until the process ends. */
void *checked_calloc(size_t count, size_t size);
void *grown_by_one(void *array, size_t count, size_t size);

/* Appends to an array that starts as NULL. Its capacity is implied by its count. */
#define APPEND(array, count, item)                                 \
    do {                                                           \
        __typeof__(*(array)) appended = (item);                    \
        (array) = grown_by_one((array), (count), sizeof appended); \
        (array)[(count)++] = appended;                             \
    } while (0)

#endif
