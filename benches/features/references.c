/* References that do not keep their referents alive. */
#include "feature.h"

#ifdef ON_BOEHM
/* A link is in memory that Boehm does not scan, so it needs no disguise. */
typedef struct {
    void *referent;
} weak_handle;
PLAIN_LAYOUT(weak_handle);

static weak_handle *link_weakly(weak_handle *link, box *referent) {
    link->referent = referent;
    require(GC_general_register_disappearing_link(&link->referent, referent) == GC_SUCCESS,
            "cannot register a link");
    return link;
}

static weak_handle *new_handle(mutator *self, box *referent) {
    (void)self;
    return link_weakly(outside_heap(1, sizeof(weak_handle)), referent);
}

static box *handle_get(mutator *self, weak_handle *handle) {
    (void)self;
    return handle->referent;
}

static void free_handle(mutator *self, weak_handle *handle) {
    (void)self;
    if (handle->referent) GC_unregister_disappearing_link(&handle->referent);
    free(handle);
}

static void *new_weak(mutator *self, box *referent) {
    return link_weakly(NEW(self, weak_handle), referent);
}

#define weak_get handle_get

typedef struct {
    GC_hidden_pointer referent;
    box *value;
} phantom;
LAYOUT(phantom, offsetof(phantom, value));

static void *new_queue(mutator *self) {
    (void)self;
    return NULL;
}

static void *new_phantom(mutator *self, box *referent, box *value, void *queue) {
    (void)queue;
    phantom *made = NEW(self, phantom);
    *made = (phantom){GC_HIDE_POINTER(referent), value};
    require(GC_register_long_link((void **)&made->referent, referent) == GC_SUCCESS,
            "cannot register a link");
    return made;
}

/* Boehm has no queues, so this searches on from `*cursor`. */
static box *next_cleared(mutator *self, void *queue, const vector *phantoms, size_t *cursor) {
    (void)self, (void)queue;
    while (*cursor < LENGTH(phantoms)) {
        const phantom *each = phantoms->at[(*cursor)++];
        if (!each->referent) return each->value;
    }
    return NULL;
}
#else
typedef tn_weak weak_handle;
#define new_handle(self, referent) checked(tn_weak_new(self, referent))
#define handle_get tn_weak_get
#define free_handle tn_weak_free
#define new_weak(self, referent) checked(tn_ref_new(self, TN_REF_WEAK, referent, NULL, NULL))
#define weak_get tn_ref_get
#define new_queue(self) checked(tn_queue_new(self))
#define new_phantom(self, ...) checked(tn_ref_new(self, TN_REF_PHANTOM, __VA_ARGS__))

static box *next_cleared(mutator *self, void *queue, const vector *phantoms, size_t *cursor) {
    (void)phantoms, (void)cursor;
    void *cleared = tn_queue_poll(self, queue);
    return cleared ? tn_ref_value(self, cleared) : NULL;
}
#endif

/* In the next three rows, the referents with even numbers stay alive and the rest are dropped. */
typedef struct {
    vector *kept;
    size_t died;
    uint64_t checksum;
} census;

static census start_census(mutator *self, size_t size) {
    return (census){.kept = NEW_ARRAY(self, vector, (size + 1) / 2)};
}

static box *new_referent(mutator *self, census *all, size_t number) {
    box *made = new_box(self, number);
    if (number % 2 == 0) STORE(self, all->kept, at[number / 2], made);
    return made;
}

static void count_referent(census *all, size_t number, const box *referent) {
    if (number % 2) {
        all->died += !referent;
        return;
    }
    require(referent == all->kept->at[number / 2], "a reference lost its live referent");
    all->checksum = mix(all->checksum, referent->value);
}

static uint64_t end_census(const census *all, size_t size) {
    require_most(all->died, size / 2);
    KEEP_ALIVE(all->kept);
    return all->checksum;
}

static uint64_t weak_references(mutator *self, size_t size) {
    census all = start_census(self, size);
    vector *references = NEW_ARRAY(self, vector, size);
    for (size_t i = 0; i < size; i++)
        STORE(self, references, at[i], new_weak(self, new_referent(self, &all, i)));
    collect_all(self);
    for (size_t i = 0; i < size; i++) count_referent(&all, i, weak_get(self, references->at[i]));
    KEEP_ALIVE(references);
    return end_census(&all, size);
}

static uint64_t weak_handles(mutator *self, size_t size) {
    census all = start_census(self, size);
    weak_handle **handles = outside_heap(size, sizeof *handles);
    for (size_t i = 0; i < size; i++) handles[i] = new_handle(self, new_referent(self, &all, i));
    collect_all(self);
    for (size_t i = 0; i < size; i++) {
        count_referent(&all, i, handle_get(self, handles[i]));
        free_handle(self, handles[i]);
    }
    free(handles);
    return end_census(&all, size);
}

/* Each reference carries its referent's number, as it would carry a resource to release. */
static uint64_t phantom_queue(mutator *self, size_t size) {
    census all = start_census(self, size);
    vector *phantoms = NEW_ARRAY(self, vector, size);
    void *queue = new_queue(self);
    for (size_t i = 0; i < size; i++) {
        box *referent = new_referent(self, &all, i), *number = new_box(self, i);
        STORE(self, phantoms, at[i], new_phantom(self, referent, number, queue));
    }
    collect_all(self);
    size_t cursor = 0;
    for (const box *number; (number = next_cleared(self, queue, phantoms, &cursor));)
        count_referent(&all, number->value, NULL);
    for (size_t i = 0; i < size; i += 2) count_referent(&all, i, all.kept->at[i / 2]);
    KEEP_ALIVE(phantoms);
    return end_census(&all, size);
}

#ifndef ON_BOEHM
typedef struct {
    OBJECT_HEADER;
    uint64_t words[128];
} page;
PLAIN_LAYOUT(page);

/* A cache of `size` pages in a heap that holds about a third of them. Low keys are used most. */
static uint64_t soft_references(mutator *self, size_t size) {
    vector *cache = NEW_ARRAY(self, vector, size);
    uint64_t random = 1, checksum = 0;
    for (size_t i = 0; i < 2 * size; i++) {
        size_t key = random_below(&random, 1 + random_below(&random, size));
        page *found = cache->at[key] ? tn_ref_get(self, cache->at[key]) : NULL;
        if (!found) {
            found = NEW(self, page);
            found->words[0] = key;
            STORE(self, cache, at[key], checked(tn_ref_new(self, TN_REF_SOFT, found, NULL, NULL)));
        }
        checksum = mix(checksum, found->words[0]);
    }
    KEEP_ALIVE(cache);
    return checksum;
}

/* Each value is the next one's key, and the links are made in random order, so a collector that
 * rescans them until nothing changes takes quadratic time. */
static uint64_t ephemeron_chain(mutator *self, size_t size) {
    vector *keys = NEW_ARRAY(self, vector, size + 1), *links = NEW_ARRAY(self, vector, size);
    size_t *order = outside_heap(size, sizeof *order);
    uint64_t random = 1, checksum = 0;
    for (size_t i = 0; i < size; i++) {
        size_t other = random_below(&random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i <= size; i++) STORE(self, keys, at[i], new_box(self, i));
    for (size_t i = 0; i < size; i++) {
        void *key = keys->at[order[i]], *next = keys->at[order[i] + 1];
        STORE(self, links, at[i], checked(tn_ref_new(self, TN_REF_EPHEMERON, key, next, NULL)));
    }
    tn_fill(self, keys, &keys->at[1], NULL, size);
    collect_all(self);
    for (size_t i = 0; i < size; i++) {
        const box *next = tn_ref_value(self, links->at[i]);
        require(next && next->value == order[i] + 1, "the chain broke");
        checksum = mix(checksum, next->value);
    }
    free(order);
    KEEP_ALIVE(keys);
    KEEP_ALIVE(links);
    return checksum;
}
#endif

FEATURES({"weak-references", weak_references}, {"weak-handles", weak_handles},
         {"phantom-queue", phantom_queue}, {"soft-references", TENURE_ONLY(soft_references)},
         {"ephemeron-chain", TENURE_ONLY(ephemeron_chain)})
