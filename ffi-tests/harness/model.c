#include "model.h"

struct shadow {
    kind kind;
    size_t length;
    bool hashed;
    uint32_t hash;
    uint16_t host;
    /* The last walk that came here, and where it found the object. */
    unsigned walk;
    node *found_at;
    bool dead;
    /* An IMMOVABLE node stays here. */
    node *born_at;
    /* What a WATCHER's reference object was given. Only an ephemeron has a value. */
    edge referent, value;
    /* The slots of an EXTERNAL node. */
    void **side;
    /* The word of a reference is the one that was stored: only its tag is still current. */
    edge slots[];
};

enum { PLAIN_TAG = 3, REFERENCE_TAG = 130, HEAD = sizeof(node) };

/* Slots are `stride` bytes apart, from `first`. A kind with no fixed count has one per element. */
static struct {
    size_t first, stride, fixed_count;
    const tn_klass *klass;
} kinds[KINDS] = {
    [RECORD] = {HEAD, 8, 2, NULL},       [ALIGNED] = {HEAD, 8, 2, NULL},
    [WIDE] = {HEAD, 200, 4, NULL},       [VECTOR] = {HEAD, 8, 0, NULL},
    [STRUCTS] = {HEAD + 8, 24, 0, NULL}, [VALUES] = {HEAD, 16, 0, NULL},
    [EXTERNAL] = {0, 8, 3, NULL},        [DATA] = {HEAD, 8, 0, NULL},
    [IMMOVABLE] = {HEAD, 8, 1, NULL},    [WATCHER] = {HEAD, 8, 1, NULL},
};

/* Nothing collects while a lock is held, so waiting for one needs no blocking region. */
static pthread_mutex_t locks[61];
static uint64_t mutations_under[COUNT(locks)];
static size_t smallest_refusal;

static pthread_mutex_t *lock(const shadow *model) {
    pthread_mutex_t *chosen = &locks[(uintptr_t)model % COUNT(locks)];
    pthread_mutex_lock(chosen);
    return chosen;
}

static void unlock(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }

#define LOCK(model) __attribute__((cleanup(unlock), unused)) pthread_mutex_t *held = lock(model)

uint64_t mutations(void) {
    uint64_t sum = 0;
    FOR(i, COUNT(locks)) sum += mutations_under[i];
    return sum;
}

static edge refused(size_t size) {
    CHECK_CONTAINS(tn_last_error(), "out of memory");
    LOCK(NULL);
    if (!smallest_refusal || size < smallest_refusal) smallest_refusal = size;
    return (edge){0};
}

size_t take_smallest_refusal(void) {
    size_t size = smallest_refusal;
    smallest_refusal = 0;
    return size;
}

static void trace_external(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    shadow *model = ((node *)object)->shadow;
    if (model) tn_visit_range(visitor, model->side, model->length);
}

void define_model_klasses(callbacks tracing) {
    FOR(i, COUNT(locks)) pthread_mutex_init(&locks[i], NULL);
    kinds[RECORD].klass = KLASS(.name = "record", .size = HEAD + 16, REFS(HEAD, HEAD + 8));
    kinds[ALIGNED].klass =
        KLASS(.name = "aligned", .size = HEAD + 16, REFS(HEAD, HEAD + 8), .alignment = 16);
    kinds[WIDE].klass =
        KLASS(.name = "wide", .size = HEAD + 608, REFS(HEAD, HEAD + 200, HEAD + 400, HEAD + 600));
    kinds[VECTOR].klass = KLASS(.name = "slots", .size = HEAD, .element_size = 8, ELEMENT_REFS(0));
    kinds[STRUCTS].klass =
        KLASS(.name = "structs", .size = HEAD, .element_size = 24, ELEMENT_REFS(8));
    kinds[VALUES].klass = KLASS(.name = "values", .size = HEAD, .element_size = 16,
                                ELEMENT_TAGGED({0, 8}), REFERENCE_TAGS(REFERENCE_TAG));
    if (tracing != NO_CALLBACKS)
        kinds[EXTERNAL].klass = KLASS(.name = "external", .size = HEAD, .trace = trace_external,
                                      .parallel_trace = tracing == PARALLEL_CALLBACKS);
    kinds[DATA].klass = KLASS(.name = "data", .size = HEAD, .element_size = 8);
    kinds[IMMOVABLE].klass =
        KLASS(.name = "immovable", .size = HEAD + 8, REFS(HEAD), .immovable = true);
    kinds[WATCHER].klass = KLASS(.name = "watcher", .size = HEAD + 16, REFS(HEAD, HEAD + 8));
}

size_t slot_count(const shadow *model) { return model->kind == DATA ? 0 : model->length; }

size_t node_size(const shadow *model) {
    const tn_klass *klass = kinds[model->kind].klass;
    size_t size = klass->fixed_size + klass->element_size * model->length;
    return size > REGION / 2 ? (size + REGION) / REGION * REGION : size;
}

static void **slot_of(node *object, size_t index) {
    shadow *model = object->shadow;
    char *base = model->kind == EXTERNAL ? (char *)model->side : (char *)object;
    return (void **)(base + kinds[model->kind].first + index * kinds[model->kind].stride);
}

static void *datum(const shadow *model, size_t index) { return (char *)model + index; }

edge new_node(kind chosen, size_t length) {
    const tn_klass *klass = kinds[chosen].klass;
    size_t fixed_count = kinds[chosen].fixed_count;
    if (fixed_count) length = fixed_count;
    shadow *model = calloc(1, sizeof(shadow) + (chosen == DATA ? 0 : length) * sizeof(edge));
    model->kind = chosen;
    model->length = length;
    if (chosen == EXTERNAL) model->side = calloc(length, sizeof(void *));
    node *object = fixed_count ? tn_alloc(mutator, klass) : tn_alloc_array(mutator, klass, length);
    if (!object) return refused(node_size(model));
    object->shadow = model;
    model->born_at = object;
    FOR(i, length) {
        CHECK(!*slot_of(object, i));
        if (chosen == DATA) *slot_of(object, i) = datum(model, i);
    }
    return (edge){encode(object, random_below(2)), model};
}

node *checked_node(edge reference) {
    node *object = decode(reference.word);
    shadow *model = reference.target;
    CHECK_EQ(object->shadow, model);
    CHECK(tn_is(object, kinds[model->kind].klass));
    if (!kinds[model->kind].fixed_count) CHECK_EQ(tn_array_length(object), model->length);
    if (model->kind == IMMOVABLE) CHECK_EQ(object, model->born_at);
    if (model->kind == ALIGNED) CHECK_EQ((uintptr_t)object % 16, 0);
    return object;
}

static uintptr_t tag_bits(void *word) { return (uintptr_t)word - (uintptr_t)decode(word); }

static edge checked_slot(node *object, size_t index) {
    edge expected = object->shadow->slots[index];
    edge found = {*slot_of(object, index), expected.target};
    if (expected.target) {
        CHECK_EQ(tag_bits(found.word), tag_bits(expected.word));
        checked_node(found);
    } else {
        CHECK_EQ(found.word, expected.word);
    }
    return found;
}

edge read_slot(edge holder, size_t index) {
    LOCK(holder.target);
    edge found = checked_slot(checked_node(holder), index);
    /* A tagged payload that is no reference could pass for one elsewhere. */
    return found.target ? found : (edge){0};
}

static void store_in_any_way(node *object, void **slot, void *word) {
    void *expected = *slot;
    switch (random_below(7)) {
    case 0: tn_store(mutator, object, slot, word); return;
    case 1: CHECK(tn_compare_and_swap(mutator, object, slot, &expected, word)); return;
    case 2: tn_copy(mutator, object, slot, &word, sizeof word); return;
    case 3: tn_fill(mutator, object, slot, word, 1); return;
    case 4: tn_barrier(mutator, object, slot); break;
    case 5: tn_barrier_range(mutator, object, slot, sizeof word); break;
    case 6: tn_barrier_object(mutator, object); break;
    }
    *slot = word;
}

void write_slot(edge holder, size_t index, edge value) {
    LOCK(holder.target);
    node *object = checked_node(holder);
    void **slot = slot_of(object, index);
    checked_slot(object, index);
    holder.target->slots[index] = value;
    mutations_under[held - locks]++;
    if (holder.target->kind == VALUES) {
        uint8_t tag = value.target ? REFERENCE_TAG : PLAIN_TAG;
        tn_store_tagged(mutator, object, slot, value.word, slot + 1, tag);
    } else if (holder.target->kind == EXTERNAL) {
        tn_barrier_object(mutator, object);
        *slot = value.word;
    } else {
        store_in_any_way(object, slot, value.word);
    }
}

edge decoy_for(edge holder, edge value) {
    if (!value.target) return value;
    return (edge){holder.target->kind == VALUES ? value.word : lookalike(decode(value.word)), NULL};
}

void write_run(edge holder, edge value) {
    shadow *model = holder.target;
    if (model->kind != VECTOR) return;
    LOCK(model);
    node *object = checked_node(holder);
    size_t count = random_below((model->length < 200 ? model->length : 200) + 1);
    size_t places = model->length - count + 1;
    size_t to = random_below(places), from = random_below(places);
    mutations_under[held - locks]++;
    if (random_below(2)) {
        tn_fill(mutator, object, slot_of(object, to), value.word, count);
        FOR(i, count) model->slots[to + i] = value;
    } else {
        tn_copy(mutator, object, slot_of(object, to), slot_of(object, from), count * 8);
        memmove(&model->slots[to], &model->slots[from], count * sizeof(edge));
    }
}

static void check_header(node *object) {
    CHECK_EQ(object->header.header.host, object->shadow->host);
    if (object->shadow->hashed) CHECK_EQ(tn_hash(mutator, object), object->shadow->hash);
}

void hash_node(edge reference) {
    node *object = checked_node(reference);
    uint32_t hash = tn_hash(mutator, object); /* Outside the lock, so that threads race. */
    LOCK(reference.target);
    check_header(object);
    reference.target->hashed = true;
    reference.target->hash = hash;
}

void change_host_bits(edge reference) {
    LOCK(reference.target);
    node *object = checked_node(reference);
    check_header(object);
    object->header.header.host = reference.target->host = (uint16_t)random_below(1 << 16);
}

/* A watcher keeps its reference object after its one ordinary slot. */
static void **reference_slot(node *watcher) { return slot_of(watcher, 1); }

edge new_watcher(tn_strength strength, const edge *referent) {
    edge watcher = new_node(WATCHER, 0), value = {0};
    if (!watcher.target) return watcher;
    TN_ROOTS(mutator, &watcher.word, &value.word);
    if (strength == TN_REF_EPHEMERON) {
        value = new_node(RECORD, 0);
        if (!value.target) return value;
        write_slot(value, 0, *referent);
    }
    void *reference = tn_ref_new(mutator, strength, referent->word, value.word, NULL);
    if (!reference) return refused(node_size(watcher.target));
    node *object = checked_node(watcher);
    tn_store(mutator, object, reference_slot(object), encode(reference, 0));
    watcher.target->referent = *referent;
    watcher.target->value = value;
    return watcher;
}

static edge checked_referent(node *watcher) {
    const shadow *model = watcher->shadow;
    void *reference = decode(*reference_slot(watcher));
    edge found = {tn_ref_get(mutator, reference), model->referent.target};
    edge value = {tn_ref_value(mutator, reference), model->value.target};
    if (!found.word) {
        CHECK(!value.word);
        return (edge){0};
    }
    CHECK_EQ(tag_bits(found.word), tag_bits(model->referent.word));
    checked_node(found);
    if (value.target) CHECK_EQ(checked_slot(checked_node(value), 0).word, found.word);
    return found;
}

edge read_referent(edge watcher) {
    if (watcher.target->kind != WATCHER) return (edge){0};
    edge found = checked_referent(checked_node(watcher));
    /* An ephemeron's key may be waiting for its finalizer, and must not be revived. */
    return watcher.target->value.target ? (edge){0} : found;
}

static void mark_dead(void *data) {
    shadow *model = data;
    CHECK(!model->dead);
    model->dead = true;
}

static void check_whole(tn_mutator *runner, void *object, void *model) {
    CHECK_EQ(runner, mutator);
    checked_node((edge){encode(object, 0), model});
    FOR(i, slot_count(model)) checked_slot(object, i);
    mark_dead(model);
}

void await_death(edge reference, bool with_finalizer) {
    node *object = checked_node(reference);
    CHECK(with_finalizer ? tn_finalizer_add(mutator, object, check_whole, reference.target)
                         : tn_cleaner_add(mutator, object, mark_dead, reference.target));
}

static struct {
    unsigned number;
    node **queue;
    size_t queued, room, size;
} walk;

/* False if the object is beyond the budget. */
static bool visit(edge reference, size_t budget) {
    shadow *model = reference.target;
    if (!model) return true;
    node *object = checked_node(reference);
    if (model->walk == walk.number) {
        CHECK_EQ(object, model->found_at); /* It was not copied twice. */
        return true;
    }
    if (walk.size >= budget) return false;
    model->walk = walk.number;
    model->found_at = object;
    walk.size += node_size(model);
    if (walk.queued == walk.room) {
        walk.room = 2 * walk.room + 1024;
        walk.queue = realloc(walk.queue, walk.room * sizeof *walk.queue);
    }
    walk.queue[walk.queued++] = object;
    return true;
}

size_t check_graph(const edge *roots, size_t count, size_t budget) {
    walk.number++;
    walk.queued = walk.size = 0;
    FOR(i, count) visit(roots[i], SIZE_MAX);
    FOR(next, walk.queued) {
        node *object = walk.queue[next];
        shadow *model = object->shadow;
        CHECK(!model->dead);
        check_header(object);
        FOR(i, model->length) {
            if (model->kind == DATA) CHECK_EQ(*slot_of(object, i), datum(model, i));
            else if (!visit(checked_slot(object, i), budget))
                write_slot((edge){encode(object, 0), model}, i, (edge){0});
        }
    }
    FOR(i, walk.queued) {
        const shadow *model = walk.queue[i]->shadow;
        if (model->kind != WATCHER) continue;
        edge referent = checked_referent(walk.queue[i]);
        if (model->referent.target->walk == walk.number)
            CHECK_EQ(decode(referent.word), model->referent.target->found_at);
    }
    return walk.size;
}
