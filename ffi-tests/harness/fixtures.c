#include "harness.h"

#include <sched.h>
#include <unistd.h>

tn_heap *heap;
_Thread_local tn_mutator *mutator;
const tn_klass *pair_klass, *vector_klass, *bytes_klass;

const tn_klass_desc pair_desc = {.name = "pair",
                                 .size = sizeof(pair),
                                 REFS(offsetof(pair, head), offsetof(pair, tail)),
                                 .ref_names = (const char *const[]){"head", "tail"}};

/* ---- The heap ---- */

tn_heap *new_heap(const char *options) {
    char all[1024];
    snprintf(all, sizeof all, "%s %s %s %s %s %s %s", configuration,
             current_case->flags & PRECISE ? "-XX:-ConservativeStacks" : "",
             current_case->flags & NO_ADAPTING && collects() ? "-XX:-UseAdaptiveSizePolicy" : "",
             current_case->options ? current_case->options : "",
             current_case->generations && has_generations() ? current_case->generations : "",
             current_case->cycles && has_cycles() ? current_case->cycles : "", options);
    tn_heap *made = tn_heap_new(all);
    CHECK(made);
    if (current_case->encoding) CHECK(tn_heap_set_encoding(made, &current_case->encoding->desc));
    return made;
}

void open_heap(const char *options) {
    if (heap) close_heap();
    heap = new_heap(options);
    pair_klass = define_klass(&pair_desc);
    vector_klass =
        KLASS(.name = "vector", .size = sizeof(vector), .element_size = 8, ELEMENT_REFS(0));
    bytes_klass = KLASS(.name = "bytes", .size = sizeof(bytes), .element_size = 1);
    CHECK(mutator = tn_attach(heap));
}

void open_with(const char *common, const char *option) {
    char all[256];
    snprintf(all, sizeof all, "%s %s", common, option);
    open_heap(all);
}

FILE *open_logged_heap(const char *options) {
    FILE *file = tmpfile();
    char all[256];
    snprintf(all, sizeof all, "%s -Xlog:gc:file=/proc/self/fd/%d", options, fileno(file));
    open_heap(all);
    return file;
}

void close_heap(void) {
    tn_detach(mutator);
    tn_heap_free(heap);
    heap = NULL;
}

tn_stats stats(void) { return tn_heap_stats(heap); }

uint64_t collections(void) {
    tn_stats now = stats();
    return now.young_collections + now.full_collections;
}

uint64_t old_collections(void) {
    tn_stats now = stats();
    return now.full_collections + now.cycles;
}

void collect_young(void) { tn_collect(mutator, TN_COLLECT_YOUNG); }

void collect_full(void) { tn_collect(mutator, TN_COLLECT_FULL); }

void collect_newborn(void) { tn_collect(mutator, stressed() ? TN_COLLECT_FULL : TN_COLLECT_YOUNG); }

void collect_in_each_way(void) {
    collect_young();
    while (tn_collect_step(mutator, 100000)) {}
    if (stats().cycles) collect_full(); /* Otherwise the step was one. */
}

void shake(void) {
    static const tn_collection kinds[] = {TN_COLLECT_YOUNG, TN_COLLECT_YOUNG, TN_COLLECT_FULL,
                                          TN_COLLECT_YOUNG, TN_COLLECT_FULL};
    FOR(i, COUNT(kinds)) {
        tn_collect(mutator, kinds[i]);
        /* Stress poisons by itself. */
        churn(stressed() ? 2 * KIB : 2 * REGION);
    }
}

void churn(size_t size) {
    enum { PAYLOAD = 256 - sizeof(bytes) };
    FOR(i, size / 256) memset(((bytes *)new_array(bytes_klass, PAYLOAD))->at, 0xAB, PAYLOAD);
}

NOINLINE void scrub_stack(void) {
    char area[16 * KIB];
    memset(area, 0, sizeof area);
    tn_keep_alive(area);
}

size_t process_status(const char *field) {
    char text[8 * KIB] = "";
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file));
    fclose(file);
    const char *line = strstr(text, field);
    CHECK(line);
    return strtoul(line + strlen(field), NULL, 10);
}

const char *contents(FILE *file) {
    static char text[64 * KIB];
    ssize_t length = pread(fileno(file), text, sizeof text - 1, 0);
    CHECK(length >= 0);
    text[length] = 0;
    return text;
}

const char *output_of(void (*action)(void), int stream) {
    FILE *file = tmpfile();
    int saved = dup(stream);
    dup2(fileno(file), stream);
    action();
    dup2(saved, stream);
    return contents(file);
}

/* ---- Objects ---- */

const tn_klass *define_klass(const tn_klass_desc *desc) {
    const tn_klass *klass = tn_klass_new(heap, desc);
    CHECK(klass);
    return klass;
}

void *new_object(const tn_klass *klass) {
    void *object = tn_alloc(mutator, klass);
    CHECK(object);
    return object;
}

void *new_array(const tn_klass *klass, size_t length) {
    void *array = tn_alloc_array(mutator, klass, length);
    CHECK(array);
    return array;
}

pair *new_pair(uint64_t value) {
    pair *made = TN_NEW(mutator, pair, pair_klass);
    CHECK(made);
    made->value = value;
    return made;
}

vector *new_vector(size_t length) { return new_array(vector_klass, length); }

static unsigned char pattern(size_t index) { return (unsigned char)(index + (index >> 8) + 1); }

bytes *new_bytes(size_t length) {
    bytes *made = new_array(bytes_klass, length);
    FOR(i, length) made->at[i] = pattern(i);
    return made;
}

pair *new_list(size_t length) {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    FOR(i, length) {
        pair *first = new_pair(i + 1);
        first->tail = list;
        list = first;
    }
    return list;
}

size_t fill_heap(pair **list) {
    size_t length = 0;
    for (pair *first; (first = TN_NEW(mutator, pair, pair_klass)); *list = first) {
        first->value = ++length;
        first->tail = *list;
    }
    CHECK_CONTAINS(tn_last_error(), "out of memory");
    return length;
}

void *new_block(size_t size, bool atomic) {
    void *block = atomic ? tn_malloc_atomic(mutator, size) : tn_malloc(mutator, size);
    CHECK(block);
    return block;
}

void *new_ref(tn_strength strength, void *referent, void *value, void *queue) {
    void *reference = tn_ref_new(mutator, strength, referent, value, queue);
    CHECK(reference);
    return reference;
}

void *new_queue(void) {
    void *queue = tn_queue_new(mutator);
    CHECK(queue);
    return queue;
}

tn_weak *watch(const void *object) {
    tn_weak *weak = tn_weak_new(mutator, encode(object, 0));
    CHECK(weak);
    return weak;
}

void *watched(const tn_weak *weak) {
    void *value = tn_weak_get(mutator, weak);
    return value ? decode(value) : NULL;
}

size_t run_finalizers(void) { return tn_finalizers_run(mutator, SIZE_MAX); }

void count_cleaning(void *counter) { ++*(atomic_int *)counter; }

void count_finalizing(tn_mutator *runner, void *object, void *counter) {
    CHECK(runner == mutator && object);
    count_cleaning(counter);
}

void revive_into(tn_mutator *runner, void *object, void *root) {
    CHECK_EQ(runner, mutator);
    *(void **)root = object;
}

bool is_old(const void *object) { return tn_is_old(object); }

bool is_pair(const void *object, uint64_t value) {
    return object && tn_is(object, pair_klass) && ((const pair *)object)->value == value;
}

bool is_list(const pair *list, size_t length) {
    for (; length; length--, list = list->tail)
        if (!is_pair(list, length)) return false;
    return !list;
}

bool has_pattern(const bytes *array) {
    if (!tn_is(array, bytes_klass)) return false;
    unsigned char differences = 0;
    FOR(i, tn_array_length(array)) differences |= array->at[i] ^ pattern(i);
    return !differences;
}

bool is_zero(const void *start, size_t size) {
    unsigned char bits = 0;
    FOR(i, size) bits |= ((const unsigned char *)start)[i];
    return !bits;
}

/* ---- Values ---- */

#define NAN_BOX 0xFFF8000000000000

const value_encoding raw_pointers = {.other_bits = 1};
const value_encoding displaced = {.desc = {.displacement = 16}, .other_bits = 1};
const value_encoding low_tags = {.desc = {.tag_mask = 7, .reference_tags = 1 << 1 | 1 << 7},
                                 .reference_bits = {1, 7}};
const value_encoding nan_boxes = {
    .desc = {.box_mask = NAN_BOX,
             .box_value = NAN_BOX,
             .tag_mask = 7ul << 48,
             .reference_tags = 1 << 1 | 1 << 5},
    .reference_bits = {NAN_BOX | 1ul << 48, NAN_BOX | 5ul << 48},
    .other_bits = NAN_BOX | 2ul << 48};

static const value_encoding *encoding(void) {
    return current_case->encoding ? current_case->encoding : &raw_pointers;
}

static void *marked(const void *object, uint64_t bits) {
    return (void *)(((uintptr_t)object + encoding()->desc.displacement) | bits);
}

void *encode(const void *object, size_t variant) {
    return marked(object, encoding()->reference_bits[variant % 2]);
}

void *lookalike(const void *object) { return marked(object, encoding()->other_bits); }

void *decode(const void *value) {
    const tn_encoding *desc = &encoding()->desc;
    return (void *)(((uintptr_t)value & ~(desc->box_mask | desc->tag_mask)) - desc->displacement);
}

/* ---- Chance ---- */

static _Thread_local uint64_t random_state;

void seed_random(uint64_t seed) { random_state = seed * 0x9E3779B97F4A7C15; }

uint64_t random_below(uint64_t limit) {
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (random_state >> 32) * limit >> 32;
}

void seed_case(void) {
    const char *given = getenv("TENURE_TEST_SEED");
    uint64_t seed = 0;
    for (const char *c = current_case->name; *c; c++) seed = seed * 31 + (uint64_t)*c;
    for (const char *c = configuration; *c; c++) seed = seed * 31 + (uint64_t)*c;
    if (given) seed = strtoull(given, NULL, 0);
    printf("TENURE_TEST_SEED=%lu\n", seed);
    seed_random(seed);
}

size_t *shuffled(size_t count) {
    size_t *order = calloc(count, sizeof *order);
    FOR(i, count) {
        size_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* ---- Threads ---- */

typedef struct {
    thread_body *body;
    size_t index;
} thread_start;

static void *attach_and_run(void *argument) {
    thread_start *start = argument;
    CHECK(mutator = tn_attach(heap));
    start->body(start->index);
    tn_detach(mutator);
    free(start);
    return NULL;
}

pthread_t start_thread(thread_body *body, size_t index, size_t stack_size) {
    thread_start *start = malloc(sizeof *start);
    *start = (thread_start){body, index};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_size) CHECK_EQ(pthread_attr_setstacksize(&attributes, stack_size), 0);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, &attributes, attach_and_run, start), 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

static void *join(void *thread) {
    CHECK_EQ(pthread_join(*(pthread_t *)thread, NULL), 0);
    return NULL;
}

void join_thread(pthread_t thread) { tn_call_blocking(mutator, join, &thread); }

void run_threads(thread_body *body, size_t count) {
    pthread_t threads[count];
    FOR(i, count) threads[i] = start_thread(body, i, 0);
    FOR(i, count) join_thread(threads[i]);
}

void spin_until(atomic_int *counter, int value) {
    while (*counter < value) sched_yield();
}

typedef struct {
    atomic_int *counter;
    int value;
} goal;

static void *reach(void *argument) {
    goal *awaited = argument;
    spin_until(awaited->counter, awaited->value);
    return NULL;
}

void block_until(atomic_int *counter, int value) {
    tn_call_blocking(mutator, reach, &(goal){counter, value});
}

void poll_until(atomic_int *counter, int value) {
    while (*counter < value) {
        tn_safepoint(mutator);
        sched_yield();
    }
}
