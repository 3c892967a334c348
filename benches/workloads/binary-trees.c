/* Binary trees, as the Benchmarks Game defines it: build, walk and drop trees of each size beside
 * one that stays. Stresses the allocation of tiny objects, whose lives grow with the trees. */
#include "bench.h"

typedef struct node {
    OBJECT_HEADER;
    struct node *left, *right;
} node;

#include "tree.h"

enum { MIN_DEPTH = 4, MAX_DEPTH = 18 };

uint64_t run_workload(mutator *self) {
    int max_depth = scaled_depth(MAX_DEPTH);
    node *stretch = build_bottom_up(self, max_depth + 1);
    uint64_t checksum = count_nodes(stretch);
    if (BY_HAND) free_tree(stretch);
    node *long_lived = build_bottom_up(self, max_depth);
    for (int depth = MIN_DEPTH; depth <= max_depth; depth += 2) {
        size_t trees = (size_t)1 << (max_depth - depth + MIN_DEPTH);
        size_t nodes = 0;
        for (size_t i = 0; i < trees; i++) {
            node *tree = build_bottom_up(self, depth);
            nodes += count_nodes(tree);
            if (BY_HAND) free_tree(tree);
            tick_between_trees(depth, i);
        }
        checksum = mix(checksum, nodes);
    }
    LEAVE_TO_EXIT(long_lived);
    return mix(checksum, count_nodes(long_lived));
}
