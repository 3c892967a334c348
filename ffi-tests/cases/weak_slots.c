/* What trace callbacks and the weak hook need in order to hold slots weakly. */
#include "harness.h"

#include <dlfcn.h>

/* The slot is weak. */
typedef struct box {
    tn_header header;
    void *slot;
} box;

static box *held_back;
static int young_traces, full_traces;

static void trace_box(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    if (!tn_heap_is_tracing(heap)) {
        CHECK(!tn_heap_is_tracing_young(heap));
        tn_visit(visitor, &((box *)object)->slot);
        return;
    }
    held_back = object;
    ++*(tn_heap_is_tracing_young(heap) ? &young_traces : &full_traces);
}

static void clear_box(tn_visitor *visitor, tn_weak_phase phase, bool young, void *data) {
    (void)data;
    CHECK_EQ(young, tn_heap_is_tracing_young(heap));
    if (phase != TN_WEAK_SWEEP || !held_back) return;
    CHECK(tn_heap_is_tracing(heap));
    if (!tn_survives(visitor, &held_back->slot)) held_back->slot = NULL;
    held_back = NULL;
}

TEST(a_callback_keeps_a_weak_slot_back_for_the_hook, FREES | NO_CYCLES) {
    tn_heap_set_weak_hook(heap, clear_box, NULL);
    box *weak = new_object(KLASS(.size = sizeof(box), .trace = trace_box));
    pair *target = NULL;
    TN_ROOTS(mutator, &weak, &target);
    pair *doomed = new_pair(1);
    TN_STORE(mutator, weak, slot, doomed);
    collect_young();
    CHECK(!weak->slot);
    CHECK_EQ(young_traces, has_generations());
    CHECK_EQ(full_traces, !has_generations());

    target = new_pair(2);
    TN_STORE(mutator, weak, slot, target);
    collect_full();
    CHECK(weak->slot == target && is_pair(target, 2));
    CHECK_EQ(young_traces, has_generations());
    target = NULL;
    collect_full();
    CHECK(!weak->slot && !tn_heap_is_tracing(heap));
}

TEST(an_object_is_old_once_it_is_promoted, GENERATIONS | PRECISE) {
    bool (*twin)(const void *) = (bool (*)(const void *))dlsym(RTLD_DEFAULT, "tn_is_old");
    pair *object = new_pair(1);
    TN_ROOTS(mutator, &object);
    CHECK(!tn_is_old(object) && !twin(object));
    collect_full();
    CHECK(tn_is_old(object) && twin(object));
    tn_barrier_object(mutator, object);
    CHECK(tn_is_old(object) && twin(object));
}

enum { LINKS = 2000 };
static struct {
    void *key, *value;
} chain[LINKS];
static bool reported;
static int mark_calls;

static void keep_chain(tn_visitor *visitor, tn_weak_phase phase, bool young, void *data) {
    (void)young, (void)data;
    mark_calls += phase == TN_WEAK_MARK;
    FOR(i, LINKS) {
        if (phase == TN_WEAK_MARK && !reported)
            tn_visit_ephemeron(visitor, &chain[i].key, &chain[i].value);
        if (phase != TN_WEAK_SWEEP) continue;
        if (tn_survives(visitor, &chain[i].key)) CHECK(tn_survives(visitor, &chain[i].value));
        else chain[i].key = chain[i].value = NULL;
    }
    reported = phase != TN_WEAK_SWEEP;
}

/* Each value is the key of the entry before: the worst order for a hook that scans. */
TEST(a_chain_of_ephemerons_resolves_from_one_report, FREES | NO_CYCLES) {
    void *root = NULL;
    TN_ROOTS(mutator, &root);
    tn_heap_set_weak_hook(heap, keep_chain, NULL);
    FOR(i, LINKS) {
        pair *key = new_pair(i);
        chain[i].value = root;
        chain[i].key = root = key;
    }
    mark_calls = 0;
    collect_young();
    collect_full();
    CHECK_THAT(mark_calls, <=, 6);
    FOR(i, LINKS) CHECK(is_pair(chain[i].key, i));
    root = chain[LINKS / 2].key;
    collect_full();
    FOR(i, LINKS) CHECK_EQ(chain[i].key != NULL, i <= LINKS / 2);
}

typedef struct {
    tn_header header;
    void *children[2];
} fork_node;

static void trace_fork(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    tn_visit_range(visitor, ((fork_node *)object)->children, 2);
}

static fork_node *new_tree(const tn_klass *klass, int depth) {
    fork_node *node = new_object(klass);
    TN_ROOTS(mutator, &node);
    FOR(side, depth ? 2 : 0) TN_STORE(mutator, node, children[side], new_tree(klass, depth - 1));
    return node;
}

static size_t count_nodes(const fork_node *node) {
    return node ? 1 + count_nodes(node->children[0]) + count_nodes(node->children[1]) : 0;
}

TEST(parallel_callbacks_lose_nothing, FREES) {
    fork_node *tree =
        new_tree(KLASS(.size = sizeof(fork_node), .trace = trace_fork, .parallel_trace = true), 16);
    TN_ROOTS(mutator, &tree);
    shake();
    CHECK_EQ(count_nodes(tree), (2 << 16) - 1);
}
