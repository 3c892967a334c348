/* A host as Boehm's are: threads wire up random blocks with plain stores of interior pointers, and
 * no roots but their stacks. Each block is checked against a shadow outside the heap. */
#include "harness.h"

enum { THREADS = 3, LOCALS = 32 };

typedef struct shadow shadow;

typedef struct {
    char *pointer;
    shadow *target;
} edge;

struct shadow {
    void **block; /* Its first word is the shadow's address, and slots follow. */
    size_t slot_count;
    bool atomic, dead;
    unsigned walk;
    shadow *next_to_check;
    edge slots[];
};

static uint64_t seed;

static void mark_dead(void *model) { ((shadow *)model)->dead = true; }

static edge point_into(shadow *model) {
    return (edge){(char *)model->block + random_below((model->slot_count + 1) * 8 + 1), model};
}

static void store(shadow *holder, size_t index, edge value) {
    holder->block[1 + index] = value.pointer;
    holder->slots[index] = (edge){value.pointer, holder->atomic ? NULL : value.target};
}

static edge new_random_block(void) {
    size_t rarity = random_below(1000);
    size_t slots = random_below(rarity < 2 ? 9000 : rarity < 50 ? 200 : 6);
    shadow *model = calloc(1, sizeof *model + slots * sizeof(edge));
    model->slot_count = slots;
    model->atomic = random_below(5) == 0;
    model->block = new_block((slots + 1) * 8, model->atomic);
    CHECK(is_zero(model->block, (slots + 1) * 8));
    model->block[0] = model;
    if (rarity % 20 == 0) CHECK(tn_cleaner_add(mutator, model->block, mark_dead, model));
    return point_into(model);
}

static void check_block(edge reference) {
    const shadow *model = reference.target;
    CHECK(!model->dead && model->block[0] == model);
    CHECK_EQ(tn_block_base(heap, reference.pointer), model->block);
}

static void rewire(edge *locals) {
    edge *one = &locals[random_below(LOCALS)], other = locals[random_below(LOCALS)];
    if (!one->target || !one->target->slot_count) return;
    check_block(*one);
    size_t index = random_below(one->target->slot_count);
    if (random_below(3)) store(one->target, index, other);
    else if (one->target->slots[index].target) *one = one->target->slots[index];
}

static void enqueue(edge reference, unsigned walk, shadow **pending) {
    shadow *model = reference.target;
    if (!model) return;
    check_block(reference);
    if (model->walk == walk) return;
    model->walk = walk;
    model->next_to_check = *pending;
    *pending = model;
}

static void check_reachable(const edge *locals, unsigned walk) {
    shadow *pending = NULL;
    FOR(i, LOCALS) enqueue(locals[i], walk, &pending);
    while (pending) {
        shadow *model = pending;
        pending = model->next_to_check;
        FOR(i, model->slot_count) {
            CHECK_EQ(model->block[1 + i], model->slots[i].pointer);
            enqueue(model->slots[i], walk, &pending);
        }
    }
}

static void play(size_t thread) {
    seed_random(seed + thread);
    edge locals[LOCALS] = {0};
    for (unsigned round = 1; round <= 10; round++) {
        FOR(i, stressed() ? 1000 : 10000) {
            edge made = new_random_block();
            if (made.target->slot_count) store(made.target, 0, locals[random_below(LOCALS)]);
            locals[random_below(LOCALS)] = made;
            FOR(step, 4) rewire(locals);
        }
        if (round % THREADS == thread) collect_full();
        run_finalizers();
        check_reachable(locals, round);
    }
}

TEST(a_random_graph_of_blocks_needs_no_barriers, BLOCKS, .options = "-Xms2m", .stress = 100) {
    seed_case();
    seed = random_below(1ul << 32);
    run_threads(play, THREADS);
}
