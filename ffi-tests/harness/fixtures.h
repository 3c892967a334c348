/* The heap, types and threads that most cases share. */
#ifndef FIXTURES_H
#define FIXTURES_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <tenure.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define REGION (64 * KIB)
/* CMS and G1 have pause goals by default, which tie their sizes and remarks to the clock. */
#define NO_PAUSE_GOAL "-XX:MaxGCPauseMillis=3600000 "
#define POISON 0xDEDEDEDEDEDEDEDE
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NOINLINE __attribute__((noinline))
#define FOR(index, count) for (size_t index = 0; index < (size_t)(count); index++)

/* ---- The heap ---- */

extern tn_heap *heap;
extern _Thread_local tn_mutator *mutator;

/* A heap with this run's options, the case's and `options`. */
tn_heap *new_heap(const char *options);
/* Makes such a heap `heap`, in place of any other, with the klasses below, and attaches to it. */
void open_heap(const char *options);
/* The same, with one more option. */
void open_with(const char *common, const char *option);
/* The same, with its log in the file that it gives. */
FILE *open_logged_heap(const char *options);
void close_heap(void);

tn_stats stats(void);
uint64_t collections(void);
/* Full collections and finished cycles. */
uint64_t old_collections(void);
void collect_young(void);
void collect_full(void);
/* Frees garbage made since the last explicit collection: a young one, or under stress a full. */
void collect_newborn(void);
/* A young collection, a cycle where there are cycles, and a collection that compacts. */
void collect_in_each_way(void);
/* Collects young and fully, with garbage between that overwrites whatever was wrongly freed. */
void shake(void);
/* Allocates about this many bytes of small garbage. */
void churn(size_t size);
/* Overwrites stale words in the dead part of the stack. */
void scrub_stack(void);
/* A number from /proc/self/status, such as "Threads:". */
size_t process_status(const char *field);
#define resident_bytes() (process_status("VmRSS:") * KIB)
/* Both give text that lasts until the next call of either. */
const char *contents(FILE *);
const char *output_of(void (*action)(void), int stream);

/* ---- Objects. The constructors fail the case rather than give NULL. ---- */

typedef struct pair {
    tn_header header;
    struct pair *head, *tail;
    uint64_t value;
} pair;

typedef struct {
    tn_array_header header;
    void *at[];
} vector;

typedef struct {
    tn_array_header header;
    unsigned char at[];
} bytes;

extern const tn_klass_desc pair_desc;
extern const tn_klass *pair_klass, *vector_klass, *bytes_klass;

/* Initialisers for a list in tn_klass_desc and its count. */
#define LIST(field, count, type, ...) \
    .field = (const type[]){__VA_ARGS__}, \
    .count = sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define REFS(...) LIST(refs, ref_count, uint32_t, __VA_ARGS__)
#define ELEMENT_REFS(...) LIST(element_refs, element_ref_count, uint32_t, __VA_ARGS__)
#define TAGGED(...) LIST(tagged, tagged_count, tn_tagged_slot, __VA_ARGS__)
#define ELEMENT_TAGGED(...) LIST(element_tagged, element_tagged_count, tn_tagged_slot, __VA_ARGS__)
#define REFERENCE_TAGS(...) LIST(reference_tags, reference_tag_count, uint8_t, __VA_ARGS__)
#define KLASS(...) define_klass(&(tn_klass_desc){__VA_ARGS__})

const tn_klass *define_klass(const tn_klass_desc *);
void *new_object(const tn_klass *);
void *new_array(const tn_klass *, size_t length);
pair *new_pair(uint64_t value);
vector *new_vector(size_t length);
/* Filled with a pattern that has_pattern knows. */
bytes *new_bytes(size_t length);
/* Pairs linked by `tail`, whose values count down to 1. */
pair *new_list(size_t length);
#define PAIRS_IN(size) ((size) / sizeof(pair))
/* Grows such a list until the heap is full, and gives its length. */
size_t fill_heap(pair **list);
void *new_block(size_t size, bool atomic);
void *new_ref(tn_strength, void *referent, void *value, void *queue);
void *new_queue(void);

/* A weak handle, and the address of its object or NULL. */
tn_weak *watch(const void *object);
void *watched(const tn_weak *);

size_t run_finalizers(void);
/* A cleaner and a finalizer that add one to an atomic_int, and a finalizer that fills a root. */
void count_cleaning(void *counter);
void count_finalizing(tn_mutator *, void *object, void *counter);
void revive_into(tn_mutator *, void *object, void *root);

bool is_old(const void *object);
bool is_pair(const void *object, uint64_t value);
bool is_list(const pair *list, size_t length);
bool has_pattern(const bytes *);
bool is_zero(const void *start, size_t size);

/* ---- Values ---- */

typedef struct {
    tn_encoding desc;
    uint64_t reference_bits[2]; /* Two ways to mark a reference. */
    uint64_t other_bits;        /* A way to mark what is none. */
} value_encoding;

extern const value_encoding raw_pointers, low_tags, nan_boxes, displaced;

/* These follow the case's encoding. */
void *encode(const void *object, size_t variant);
void *decode(const void *value);
/* A non-reference with the same address bits as a reference to `object`. */
void *lookalike(const void *object);

/* ---- Chance ---- */

/* Sets this thread's generator. */
void seed_random(uint64_t seed);
uint64_t random_below(uint64_t limit);
/* Seeds it from the case and the configuration, or from TENURE_TEST_SEED, and prints the seed. */
void seed_case(void);
/* The numbers below `count`, in a random order. */
size_t *shuffled(size_t count);

/* ---- Threads ---- */

typedef void thread_body(size_t index);

/* Runs `body` on a thread that is attached to `heap`. A stack size of 0 is the default. */
pthread_t start_thread(thread_body *body, size_t index, size_t stack_size);
void join_thread(pthread_t);
void run_threads(thread_body *body, size_t count);

/* Wait until a counter reaches `value`: as it is, in a blocking region, or polling. */
void spin_until(atomic_int *counter, int value);
void block_until(atomic_int *counter, int value);
void poll_until(atomic_int *counter, int value);

#endif
