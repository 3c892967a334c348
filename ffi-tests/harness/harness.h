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
    /* What a case needs of the collector. */
    COLLECTS = 1 << 0,    /* Not on Epsilon. */
    GENERATIONS = 1 << 1, /* Nor on MarkSweep: there are young collections and barriers. */
    MOVES = 1 << 2,       /* Nor with -XX:-MoveObjects. */
    BLOCKS = 1 << 3,      /* Only where tn_malloc is allowed. */
    CYCLES = 1 << 4,      /* Only on CMS and G1, with the case in charge of when cycles start. */
    NO_CYCLES = 1 << 5,   /* On neither: it tests when other collectors go full. */
    ON_CMS = 1 << 11,
    ON_G1 = 1 << 12,
    CMS_CYCLES = ON_CMS | CYCLES,
    G1_CYCLES = ON_G1 | CYCLES,
    /* How it is run. */
    PRECISE = 1 << 6, /* -XX:-ConservativeStacks */
    NO_ADAPTING = 1 << 7,
    OWN_HEAP = 1 << 8, /* The case calls open_heap itself. */
    ONCE = 1 << 9,     /* No heap, and no choice of collector or mode. */
    /* It keeps addresses as plain data, of which the verifier may warn. */
    LOOKALIKES = 1 << 10,
    SLOW = 1 << 20, /* Only at -O2, without the verifier, and on no variant of a collector. */
    /* -XX:-UseAdaptiveSizePolicy: ages are exact, and unpinned young survivors always move. */
    COPYING = MOVES | NO_ADAPTING,
    EXACT = COPYING | PRECISE,
    /* A full collection frees all that the case has not rooted. */
    FREES = COLLECTS | PRECISE,
    /* EXACT, but also where nothing moves. */
    STRICT = FREES | NO_ADAPTING,
};

typedef struct test_case {
    const char *file, *name;
    void (*run)(void);
    unsigned flags;
    const char *options;
    const char *generations;        /* More options, for collectors that have generations. */
    const char *cycles;             /* And for those that have cycles. */
    const value_encoding *encoding; /* Raw pointers by default. */
    unsigned stress;                /* Also run under stress, with this interval. */
    const char *aborts;             /* It must abort with a message with these parts: "a & b". */
    struct test_case *next;
} test_case;

void register_case(test_case *);
extern const test_case *current_case;
/* The options that choose this run's collector and mode. */
extern const char *configuration;
bool configured(const char *option);
#define collects() (!configured("Epsilon"))
#define has_generations() (collects() && !configured("UseMarkSweep"))
#define moves() (has_generations() && !configured("-MoveObjects"))
#define is_cms() configured("UseConcMarkSweep")
#define is_g1() configured("UseG1")
#define has_cycles() (is_cms() || is_g1())
#define cycling_back_to_back() (configured("OccupancyFraction=0") || configured("OccupancyPercent=0"))
#define NO_PREDICTED_CYCLES                                                              \
    (is_g1() ? "-XX:-G1UseAdaptiveIHOP -XX:InitiatingHeapOccupancyPercent=100"          \
             : "-XX:+UseCMSInitiatingOccupancyOnly -XX:CMSInitiatingOccupancyFraction=100")
#define verifying() configured("Verify")
#define stressed() configured("Stress")

#define TEST(id, ...)                                                             \
    static void test_##id(void);                                                  \
    __attribute__((constructor)) static void register_##id(void) {                \
        static test_case entry = {                                                \
            .file = __FILE__, .name = #id, .run = test_##id, .flags = __VA_ARGS__}; \
        register_case(&entry);                                                    \
    }                                                                             \
    static void test_##id(void)

/* Defines a case for each value encoding, which calls check_`id`. */
#define TEST_ENCODINGS(id, ...)                                                 \
    TEST(id##_raw, __VA_ARGS__, .encoding = &raw_pointers) { check_##id(); }    \
    TEST(id##_low_tags, __VA_ARGS__, .encoding = &low_tags) { check_##id(); }   \
    TEST(id##_nan_boxes, __VA_ARGS__, .encoding = &nan_boxes) { check_##id(); } \
    TEST(id##_displaced, __VA_ARGS__, .encoding = &displaced) { check_##id(); }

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

/* `pattern` is an extended regular expression. */
bool matches(const char *text, const char *pattern);
#define CHECK_MATCHES(text, pattern) \
    (matches(text, pattern) ? (void)0 : FAIL("\"%s\" does not match \"%s\"", text, pattern))

#define CHECK_CONTAINS(text, part) \
    (strstr(text, part) ? (void)0 : FAIL("\"%s\" lacks \"%s\"", text, part))

/* The call gives NULL or false, and an error that contains `part`. */
#define CHECK_REFUSED(call, part)              \
    do {                                       \
        CHECK(!(call));                        \
        CHECK_CONTAINS(tn_last_error(), part); \
    } while (0)

#endif
