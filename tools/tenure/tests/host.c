/* A host for the command's tests: `host BEHAVIOUR`. Its options come from $TENURE_OPTIONS. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <unistd.h>

typedef struct order { tn_header header; struct order *next; long fields[14]; } order;

enum { PER_MIB = (1 << 20) / sizeof(order), MOST_LISTS = 4096 };

static tn_heap *heap;
static tn_mutator *self;
static const tn_klass *order_klass;
static order *lists[MOST_LISTS];

static void *check(void *result) {
    if (result) return result;
    fprintf(stderr, "%s\n", tn_last_error());
    exit(1);
}

static order *new_list(size_t length) {
    order *list = NULL;
    while (length--) {
        order *first = check(TN_NEW(self, order, order_klass));
        first->next = list;
        list = first;
    }
    return list;
}

static void make_garbage(size_t mib) {
    for (size_t i = 0; i < mib * 64; i++) new_list(PER_MIB / 64);
}

/* Loads 16 MiB, and replaces it slowly amid much garbage. */
static void steady(void) {
    for (size_t i = 0; i < 512 + 4096; i++) {
        lists[i % 512] = new_list(PER_MIB / 32);
        if (i >= 512 && i % 4 == 0) make_garbage(2);
    }
}

/* Grows as a leak does for a third of its allocation, and then no more. */
static void level_off(void) {
    for (size_t i = 0; i < 3 * 512; i++) {
        if (i < 512) lists[i] = new_list(PER_MIB / 16);
        make_garbage(1);
    }
}

static void leak(void) {
    for (size_t i = 0; i < 2048; i++) {
        lists[i] = new_list(PER_MIB / 16);
        make_garbage(1);
    }
}

/* Everything lives for 8 MiB of allocation. */
static void window(void) {
    for (size_t i = 0; i < 16384; i++) lists[i % 256] = new_list(PER_MIB / 32);
}

/* Drops 16 MiB once a cycle has taken it as live, and asks for as much again in one piece. */
static void spike(void) {
    for (size_t i = 0; i < 512; i++) lists[i] = new_list(PER_MIB / 32);
    while (tn_collect_step(self, 1 << 20)) continue;
    tn_collect_step(self, 1);
    memset(lists, 0, sizeof lists);
    tn_klass_desc buffer = {.name = "buffer", .size = sizeof(tn_array_header), .element_size = 1};
    check(tn_alloc_array(self, check((void *)tn_klass_new(heap, &buffer)), 16 << 20));
}

static void collect_often(void) {
    lists[0] = new_list(4 * PER_MIB);
    for (int i = 0; i < 40; i++) {
        make_garbage(1);
        tn_collect(self, TN_COLLECT_FULL);
    }
}

static atomic_bool is_attached, is_done;

/* Sleeps without saying that it blocks. */
static void *dawdle(void *unused) {
    pthread_setname_np(pthread_self(), "<b>dawdler</b>");
    tn_mutator *own = check(tn_attach(heap));
    for (is_attached = true; !is_done; tn_safepoint(own)) usleep(150 * 1000);
    tn_detach(own);
    return unused;
}

static void *join(void *thread) {
    pthread_join(*(pthread_t *)thread, NULL);
    return NULL;
}

static void hold_up_pauses(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, dawdle, NULL)) exit(1);
    while (!is_attached) tn_safepoint(self);
    make_garbage(8);
    is_done = true;
    tn_call_blocking(self, join, &thread);
}

static void *await_end_of_input(void *unused) {
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) continue;
    return unused;
}

/* Has 1,000 live orders and 500 dead ones, after three young collections and a full one. */
static void serve(void) {
    lists[0] = new_list(1000);
    for (int i = 0; i < 3; i++) tn_collect(self, TN_COLLECT_YOUNG);
    tn_collect(self, TN_COLLECT_FULL);
    for (int i = 0; i < 500; i++) new_list(1);
    tn_call_blocking(self, await_end_of_input, NULL);
}

static const struct { const char *name; void (*run)(void); } behaviours[] = {
    {"steady", steady}, {"level-off", level_off},         {"leak", leak},
    {"window", window}, {"collect-often", collect_often}, {"hold-up-pauses", hold_up_pauses},
    {"spike", spike},   {"serve", serve},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < sizeof behaviours / sizeof *behaviours; i++) {
        if (strcmp(argv[1], behaviours[i].name) != 0) continue;
        heap = check(tn_heap_new(NULL));
        self = check(tn_attach(heap));
        order_klass = check((void *)tn_klass_new(heap, &(tn_klass_desc){
            .name = "order", .size = sizeof(order),
            .refs = (uint32_t[]){offsetof(order, next)}, .ref_count = 1}));
        if (!tn_root_add(heap, lists, MOST_LISTS, "lists")) check(NULL);
        behaviours[i].run();
        tn_heap_free(heap);
        return 0;
    }
    fputs("usage: host BEHAVIOUR\n", stderr);
    return 1;
}
