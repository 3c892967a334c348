/* Random updates to a persistent AVL map, with a few old versions kept. Each update copies a path:
 * the copies near the root die at once, and those near the leaves live long. */
#include "bench.h"

enum { KEYS = 100000, UPDATES = 1000000, SNAPSHOTS = 8, UPDATES_PER_SNAPSHOT = 4096 };

typedef struct map {
    OBJECT_HEADER;
    const struct map *left, *right;
    uint64_t value;
    uint32_t key;
#if BY_HAND
    uint16_t height, other_owners; /* In each version a node has one parent at most. */
#else
    uint32_t height;
#endif
} map;
LAYOUT(map, offsetof(map, left), offsetof(map, right));

/* By hand, references are counted. A function takes over its `left` and `right`, borrows its other
 * arguments, and gives its result to the caller. */
#if BY_HAND
static const map *share(const map *tree) {
    if (tree) ((map *)tree)->other_owners++;
    return tree;
}

static void release(const map *tree) {
    for (const map *right; tree && ((map *)tree)->other_owners-- == 0; tree = right) {
        release(tree->left);
        right = tree->right;
        FREE(tree);
    }
}

static const map *replace(const map *old, const map *made) {
    release(old);
    return made;
}

#define SHARE share
#define REPLACE replace
#else
#define SHARE(tree) (tree)
#define REPLACE(old, made) (made)
#endif

static uint32_t height(const map *tree) { return tree ? tree->height : 0; }

static const map *new_node(mutator *self, const map *left, uint32_t key, uint64_t value,
                           const map *right) {
    map *made = NEW(self, map);
    made->left = left;
    made->right = right;
    made->value = value;
    made->key = key;
    made->height = 1 + (height(left) > height(right) ? height(left) : height(right));
    return made;
}

/* A node with the key and value of `entry`. */
static const map *join(mutator *self, const map *left, const map *entry, const map *right) {
    return new_node(self, left, entry->key, entry->value, right);
}

/* As join, for sides whose heights differ by up to two. */
static const map *balance(mutator *self, const map *left, const map *entry, const map *right) {
    if (height(left) > height(right) + 1) {
        const map *inner = left->right;
        if (height(left->left) >= height(inner))
            return REPLACE(left, join(self, SHARE(left->left), left,
                                      join(self, SHARE(inner), entry, right)));
        const map *lower = join(self, SHARE(left->left), left, SHARE(inner->left));
        return REPLACE(left,
                       join(self, lower, inner, join(self, SHARE(inner->right), entry, right)));
    }
    if (height(right) > height(left) + 1) {
        const map *inner = right->left;
        if (height(right->right) >= height(inner))
            return REPLACE(right, join(self, join(self, left, entry, SHARE(inner)), right,
                                       SHARE(right->right)));
        const map *lower = join(self, left, entry, SHARE(inner->left));
        return REPLACE(right, join(self, lower, inner,
                                   join(self, SHARE(inner->right), right, SHARE(right->right))));
    }
    return join(self, left, entry, right);
}

static const map *put(mutator *self, const map *tree, uint32_t key, uint64_t value) {
    if (!tree) return new_node(self, NULL, key, value, NULL);
    if (key == tree->key) return new_node(self, SHARE(tree->left), key, value, SHARE(tree->right));
    if (key < tree->key) {
        const map *left = put(self, tree->left, key, value);
        return balance(self, left, tree, SHARE(tree->right));
    }
    const map *right = put(self, tree->right, key, value);
    return balance(self, SHARE(tree->left), tree, right);
}

static uint64_t mix_map(uint64_t checksum, const map *tree) {
    for (; tree; tree = tree->right) {
        checksum = mix(mix(mix_map(checksum, tree->left), tree->key), tree->value);
        tick_every(2048, tree->key);
    }
    return checksum;
}

uint64_t run_workload(mutator *self) {
    const map *current = NULL, *snapshots[SNAPSHOTS] = {NULL};
    uint64_t random = 1;
    for (size_t i = 0, keys = scaled(KEYS), updates = scaled(UPDATES); i < updates; i++) {
        current = REPLACE(current, put(self, current, (uint32_t)random_below(&random, keys), i));
        if (i % UPDATES_PER_SNAPSHOT == 0) {
            size_t oldest = i / UPDATES_PER_SNAPSHOT % SNAPSHOTS;
            snapshots[oldest] = REPLACE(snapshots[oldest], SHARE(current));
        }
        tick_every(128, i);
    }
    uint64_t checksum = mix_map(0, current);
    for (int i = 0; i < SNAPSHOTS; i++) checksum = mix_map(checksum, snapshots[i]);
    LEAVE_TO_EXIT(current);
    for (int i = 0; BY_HAND && i < SNAPSHOTS; i++) LEAVE_TO_EXIT(snapshots[i]);
    return checksum;
}
