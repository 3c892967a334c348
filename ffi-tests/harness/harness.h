/* TEST(name, flags, .field = value, ...) { body } defines a case. Each runs in its own process, on
 * every collector, plain and under the verifier, with `heap` open and `mutator` attached. */
#ifndef HARNESS_H
#define HARNESS_H

#include "fixtures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ANY = 0,
    COLLECTS = 1 << 0, /* Not on Epsilon. */
    PRECISE = 1 << 1,  /* -XX:-ConservativeStacks */
    NO_ADAPTING = 1 << 2,
    OWN_HEAP = 1 << 3, /* The case calls open_heap itself. */
    ONCE = 1 << 4,     /* No heap, and no choice of collector or mode. */
    /* -XX:-UseAdaptiveSizePolicy: ages are exact, and unpinned young survivors always move. */
    COPYING = COLLECTS | NO_ADAPTING,
    EXACT = COPYING | PRECISE,
};

typedef struct test_case {
    const char *file, *name;
    void (*run)(void);
    unsigned flags;
    const char *options;
    const value_encoding *encoding; /* Raw pointers by default. */
    unsigned stress;                /* Also run under stress, with this interval. */
    const char *aborts;             /* The library must abort with a message that contains this. */
    struct test_case *next;
} test_case;

void register_case(test_case *);
extern const test_case *current_case;
/* The options that choose this run's collector and mode. */
extern const char *configuration;
bool configured(const char *option);

#define TEST(id, ...)                                                             \
    static void test_##id(void);                                                  \
    __attribute__((constructor)) static void register_##id(void) {                \
        static test_case entry = {                                                \
            .file = __FILE__, .name = #id, .run = test_##id, .flags = __VA_ARGS__}; \
        register_case(&entry);                                                    \
    }                                                                             \
    static void test_##id(void)

__attribute__((noreturn, cold, format(printf, 3, 4))) void fail(const char *file, int line,
                                                                const char *format, ...);
#define FAIL(...) fail(__FILE__, __LINE__, __VA_ARGS__)

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))

/* Compares integers or addresses. */
#define CHECK_THAT(left, relation, right)                                                    \
    do {                                                                                     \
        uint64_t left_ = (uint64_t)(left);                                                   \
        uint64_t right_ = (uint64_t)(right);                                                 \
        if (!(left_ relation right_))                                                        \
            FAIL("%s %s %s, with %lu (%#lx) and %lu (%#lx)", #left, #relation, #right, left_, \
                 left_, right_, right_);                                                     \
    } while (0)
#define CHECK_EQ(left, right) CHECK_THAT(left, ==, right)

#define CHECK_BETWEEN(value, least, most) \
    do {                                  \
        CHECK_THAT(value, >=, least);     \
        CHECK_THAT(value, <=, most);      \
    } while (0)

#define CHECK_CONTAINS(text, part) \
    (strstr(text, part) ? (void)0 : FAIL("\"%s\" lacks \"%s\"", text, part))

/* The call gives NULL or false, and an error that contains `part`. */
#define CHECK_REFUSED(call, part)              \
    do {                                       \
        CHECK(!(call));                        \
        CHECK_CONTAINS(tn_last_error(), part); \
    } while (0)

#endif
