/* A pool of documents, each a tree of elements and texts of many sizes, replaced at random.
 * Stresses objects of middling life, and the fragmentation that they leave. */
#include <string.h>

#include "bench.h"

enum { OPEN_DOCUMENTS = 1000, REPLACEMENTS = 80000, MAX_DEPTH = 3, MAX_CHILDREN = 8 };

typedef struct {
    ARRAY_HEADER;
    unsigned char at[];
} text;
PLAIN_ARRAY_LAYOUT(text);

typedef struct {
    ARRAY_HEADER;
    struct element *at[];
} elements;
ARRAY_LAYOUT(elements);

/* A leaf has no children. */
typedef struct element {
    OBJECT_HEADER;
    text *content;
    elements *children;
    uint64_t id;
} element;
LAYOUT(element, offsetof(element, content), offsetof(element, children));

/* Mostly words and lines, of 8 to 127 bytes; one in sixteen is a passage of up to 8 KiB. */
static text *new_text(mutator *self, uint64_t *random) {
    bool is_passage = random_below(random, 16) == 0;
    size_t length = is_passage ? random_size(random, 128, 6) : random_size(random, 8, 4);
    text *made = NEW_ARRAY(self, text, length);
    memset(made->at, 'a' + (int)random_below(random, 26), length);
    return made;
}

static element *new_element(mutator *self, int depth, uint64_t *random) {
    elements *children = NULL;
    if (depth > 0) {
        size_t count = 1 + random_below(random, MAX_CHILDREN);
        children = NEW_ARRAY_TO_FILL(self, elements, count);
        for (size_t i = 0; i < count; i++)
            STORE(self, children, at[i], new_element(self, depth - 1, random));
        KEEP_ALIVE(children);
    }
    text *content = new_text(self, random);
    element *made = NEW(self, element);
    made->content = content;
    made->children = children;
    made->id = random_bits(random);
    return made;
}

static void free_element(element *tree) {
    for (size_t i = 0; tree->children && i < LENGTH(tree->children); i++)
        free_element(tree->children->at[i]);
    FREE(tree->children);
    FREE(tree->content);
    FREE(tree);
}

static uint64_t mix_element(uint64_t checksum, const element *tree) {
    size_t length = LENGTH(tree->content);
    checksum = mix(checksum, tree->id + length + tree->content->at[length - 1]);
    for (size_t i = 0; tree->children && i < LENGTH(tree->children); i++)
        checksum = mix_element(checksum, tree->children->at[i]);
    return checksum;
}

uint64_t run_workload(mutator *self) {
    size_t count = scaled(OPEN_DOCUMENTS), steps = count + scaled(REPLACEMENTS);
    elements *pool = NEW_ARRAY(self, elements, count);
    uint64_t random = 1, checksum = 0;
    for (size_t step = 0; step < steps; step++) {
        size_t place = step < count ? step : random_below(&random, count);
        if (BY_HAND && pool->at[place]) free_element(pool->at[place]);
        STORE(self, pool, at[place], new_element(self, MAX_DEPTH, &random));
        tick_every(8, step);
    }
    for (size_t i = 0; i < count; i++) {
        checksum = mix_element(checksum, pool->at[i]);
        tick_every(8, i);
    }
    KEEP_ALIVE(pool);
    LEAVE_TO_EXIT(pool);
    return checksum;
}
