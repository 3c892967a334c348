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
    uint64_t checksum = count_nodes(build_bottom_up(self, max_depth + 1));
    node *long_lived = build_bottom_up(self, max_depth);
    for (int depth = MIN_DEPTH; depth <= max_depth; depth += 2) {
        size_t trees = (size_t)1 << (max_depth - depth + MIN_DEPTH);
        size_t nodes = 0;
        for (size_t i = 0; i < trees; i++) {
            nodes += count_nodes(build_bottom_up(self, depth));
            tick_between_trees(depth, i);
        }
        checksum = mix(checksum, nodes);
    }
    return mix(checksum, count_nodes(long_lived));
}
