/* GCBench (Ellis, Kovac and Boehm) at its usual sizes, several times over: trees built from the
 * top down and from the bottom up, beside a long-lived tree and an array of doubles. */
#include "bench.h"

typedef struct node {
    OBJECT_HEADER;
    struct node *left, *right;
    int32_t padding[2];
} node;

#include "tree.h"

typedef struct {
    ARRAY_HEADER;
    double at[];
} doubles;
PLAIN_ARRAY_LAYOUT(doubles);

enum { ROUNDS = 5, MIN_DEPTH = 4, MAX_DEPTH = 16, ARRAY_LENGTH = 500000 };

static size_t nodes_at_depth(int depth) { return ((size_t)2 << depth) - 1; }

static void grow_children(mutator *self, node *parent, int depth) {
    if (depth == 0) return;
    if (depth == TICK_DEPTH) tick();
    STORE(self, parent, left, NEW(self, node));
    STORE(self, parent, right, NEW(self, node));
    grow_children(self, parent->left, depth - 1);
    grow_children(self, parent->right, depth - 1);
}

static node *build_top_down(mutator *self, int depth) {
    node *root = NEW(self, node);
    grow_children(self, root, depth);
    return root;
}

static void build_and_drop(mutator *self, node *(*build)(mutator *, int), int depth, size_t nodes) {
    size_t trees = nodes / nodes_at_depth(depth);
    for (size_t i = 0; i < trees; i++) {
        node *tree = build(self, depth);
        if (BY_HAND) free_tree(tree);
        tick_between_trees(depth, i);
    }
}

static uint64_t run_round(mutator *self) {
    int max_depth = scaled_depth(MAX_DEPTH), stretch_depth = max_depth + 2;
    node *stretch = build_bottom_up(self, stretch_depth);
    if (BY_HAND) free_tree(stretch);

    node *long_lived = build_top_down(self, max_depth);
    doubles *array = NEW_ARRAY(self, doubles, scaled(ARRAY_LENGTH));
    size_t filled = LENGTH(array) / 2;
    for (size_t i = 0; i < filled; i++) {
        array->at[i] = 1.0 / (double)(i + 1);
        tick_every(16384, i);
    }

    for (int depth = MIN_DEPTH; depth <= max_depth; depth += 2) {
        build_and_drop(self, build_top_down, depth, 2 * nodes_at_depth(stretch_depth));
        build_and_drop(self, build_bottom_up, depth, 2 * nodes_at_depth(stretch_depth));
    }

    uint64_t checksum = count_nodes(long_lived);
    for (size_t i = 0; i < filled; i += 1000)
        checksum = mix(checksum, (uint64_t)(array->at[i] * 1e15));
    if (BY_HAND) free_tree(long_lived);
    FREE(array);
    return checksum;
}

uint64_t run_workload(mutator *self) {
    uint64_t checksum = 0;
    for (int round = 0; round < ROUNDS; round++) checksum = mix(checksum, run_round(self));
    return checksum;
}
