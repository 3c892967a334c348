/* A splay tree of constant size whose nodes carry bushy payloads, after Octane's. Nearly every
 * object outlives a nursery, and splaying keeps rewriting old nodes. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"

enum { TREE_SIZE = 8000, REPLACEMENTS = 160000, PAYLOAD_DEPTH = 5, LEAF_NUMBERS = 10 };
enum { LESS, GREATER };

typedef struct {
    OBJECT_HEADER;
    int32_t at[LEAF_NUMBERS];
} numbers;
PLAIN_LAYOUT(numbers);

typedef struct {
    ARRAY_HEADER;
    char at[];
} string;
PLAIN_ARRAY_LAYOUT(string);

/* Holds two payloads, or at depth 0 numbers and a string. */
typedef struct {
    OBJECT_HEADER;
    void *first, *second;
} payload;
LAYOUT(payload, offsetof(payload, first), offsetof(payload, second));

typedef struct node {
    OBJECT_HEADER;
    struct node *child[2];
    payload *value;
    uint32_t key;
} node;
LAYOUT(node, offsetof(node, child[LESS]), offsetof(node, child[GREATER]), offsetof(node, value));

static payload *new_payload(mutator *self, int depth, const char *label, size_t label_length) {
    void *first, *second;
    if (depth == 0) {
        numbers *counting = first = NEW(self, numbers);
        for (int i = 0; i < LEAF_NUMBERS; i++) counting->at[i] = i;
        string *text = second = NEW_ARRAY(self, string, label_length);
        memcpy(text->at, label, label_length);
    } else {
        first = new_payload(self, depth - 1, label, label_length);
        second = new_payload(self, depth - 1, label, label_length);
    }
    payload *made = NEW(self, payload);
    made->first = first;
    made->second = second;
    return made;
}

/* Top-down. The new root has `key`, or else the key just before or after it. */
static node *splay(mutator *self, node *root, uint32_t key) {
    /* The nodes passed on each side of `key`, and the nearest of them. */
    node *passed[2] = {NULL, NULL}, *nearest[2] = {NULL, NULL};
    while (key != root->key) {
        int toward = key > root->key, away = !toward;
        node *next = root->child[toward];
        if (next && key != next->key && (key > next->key) == toward) {
            STORE(self, root, child[toward], next->child[away]);
            STORE(self, next, child[away], root);
            root = next;
            next = root->child[toward];
        }
        if (!next) break;
        if (nearest[away])
            STORE(self, nearest[away], child[toward], root);
        else
            passed[away] = root;
        nearest[away] = root;
        root = next;
    }
    for (int side = LESS; side <= GREATER; side++) {
        if (!nearest[side]) continue;
        STORE(self, nearest[side], child[!side], root->child[side]);
        STORE(self, root, child[side], passed[side]);
    }
    return root;
}

/* Adds a key that the tree lacks, at the root. */
static node *insert_random(mutator *self, node *root, uint64_t *random) {
    uint32_t key;
    do {
        key = random_bits(random);
        if (root) root = splay(self, root, key);
    } while (root && root->key == key);

    char label[64];
    int length = snprintf(label, sizeof label, "a leaf of the payload for key %" PRIu32, key);
    payload *value = new_payload(self, PAYLOAD_DEPTH, label, (size_t)length);
    node *added = NEW(self, node);
    added->key = key;
    added->value = value;
    if (root) {
        int toward = key > root->key;
        added->child[!toward] = root;
        added->child[toward] = root->child[toward];
        STORE(self, root, child[toward], NULL);
    }
    return added;
}

static void free_payload(payload *value, int depth) {
    if (depth > 0) {
        free_payload(value->first, depth - 1);
        free_payload(value->second, depth - 1);
    } else {
        FREE(value->first);
        FREE(value->second);
    }
    FREE(value);
}

static void free_node(node *removed) {
    free_payload(removed->value, PAYLOAD_DEPTH);
    FREE(removed);
}

/* Removes the greatest key below the root's, or the root's if it is the least. */
static node *remove_predecessor(mutator *self, node *root) {
    if (!root->child[LESS]) {
        node *rest = root->child[GREATER];
        if (BY_HAND) free_node(root);
        return rest;
    }
    node *predecessor = splay(self, root->child[LESS], root->key);
    STORE(self, root, child[LESS], predecessor->child[LESS]);
    if (BY_HAND) free_node(predecessor);
    return root;
}

static uint64_t sum_payload(const payload *value, int depth) {
    if (depth > 0)
        return sum_payload(value->first, depth - 1) + sum_payload(value->second, depth - 1);
    const numbers *counting = value->first;
    const string *text = value->second;
    return (uint64_t)counting->at[LEAF_NUMBERS - 1] + (uint64_t)text->at[LENGTH(text) - 1];
}

static uint64_t mix_tree(uint64_t checksum, const node *tree) {
    for (; tree; tree = tree->child[GREATER]) {
        checksum = mix(mix_tree(checksum, tree->child[LESS]), tree->key);
        checksum = mix(checksum, sum_payload(tree->value, PAYLOAD_DEPTH));
        tick_every(16, tree->key);
    }
    return checksum;
}

uint64_t run_workload(mutator *self) {
    size_t size = scaled(TREE_SIZE), steps = size + scaled(REPLACEMENTS);
    uint64_t random = 1;
    node *root = NULL;
    for (size_t step = 0; step < steps; step++) {
        root = insert_random(self, root, &random);
        if (step >= size) root = remove_predecessor(self, root);
        tick_every(16, step);
    }
    LEAVE_TO_EXIT(root);
    return mix_tree(0, root);
}
