#include "errors.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "printer.h"

const char *source_name;
static uintptr_t c_stack_floor;

#define PRINT_MESSAGE(format)                \
    do {                                     \
        va_list arguments;                   \
        va_start(arguments, format);         \
        vfprintf(stderr, format, arguments); \
        va_end(arguments);                   \
    } while (0)

void begin_error(void) {
    fflush(stdout);
    fputs("error: ", stderr);
}

void end_error(void) {
    fputc('\n', stderr);
    exit(1);
}

void fail(const char *format, ...) {
    begin_error();
    PRINT_MESSAGE(format);
    end_error();
}

void fail_at(int line, const char *format, ...) {
    begin_error();
    fprintf(stderr, "%s:%d: ", source_name, line);
    PRINT_MESSAGE(format);
    end_error();
}

void fail_with(value culprit, const char *format, ...) {
    begin_error();
    PRINT_MESSAGE(format);
    fputc(' ', stderr);
    print_value(stderr, culprit, STYLE_BRIEF);
    end_error();
}

void fail_type(const char *who, const char *expected, value got) {
    fail_with(got, "%s: expected %s, got", who, expected);
}

void c_stack_start(void) {
    struct rlimit limit;
    size_t size = 8 << 20;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        size = limit.rlim_cur;
    /* The other half is for the environment above us, and the collector and libc below. */
    c_stack_floor = (uintptr_t)__builtin_frame_address(0) - size / 2;
}

bool c_stack_is_low(void) { return (uintptr_t)__builtin_frame_address(0) < c_stack_floor; }

static void *present(void *block) {
    if (!block) fail("out of memory outside the collected heap");
    return block;
}

void *checked_calloc(size_t count, size_t size) { return present(calloc(count ? count : 1, size)); }

void *grown_by_one(void *array, size_t count, size_t size) {
    bool full = (count & (count - 1)) == 0;
    return full ? present(realloc(array, (count ? 2 * count : 1) * size)) : array;
}
