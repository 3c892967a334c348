/* Phases of high and low survival turn the barrier off and on, under threads that rewrite old
 * objects. Each object checks itself, since the verifier would keep the barrier on. */
#include "harness.h"

typedef struct item {
    tn_array_header header;
    uint64_t id;
    uint64_t sum; /* Of its referents' ids, each weighted by its place. */
    uint64_t hash;
    struct item *at[];
} item;

enum { KINDS = 3, TABLES = 8, TABLE_LENGTH = 20000, ROUNDS = 24 };
static const tn_klass *klasses[KINDS];

static item *new_item(size_t kind, size_t length) {
    item *made = new_array(klasses[kind], length);
    made->id = random_below(UINT64_MAX);
    if (!random_below(16)) made->hash = tn_hash(mutator, made);
    return made;
}

/* A few are near the 64 words that a tracer's mask covers. */
static item *any_item(void) {
    return new_item(random_below(8) ? 0 : random_below(KINDS),
                    random_below(5) + (random_below(16) ? 0 : 57));
}

static void put(item *holder, size_t index, item *value) {
    holder->sum += (index + 1) * (value->id - (holder->at[index] ? holder->at[index]->id : 0));
    TN_STORE(mutator, holder, at[index], value);
}

static void check_item(item *holder, int depth) {
    uint64_t sum = 0;
    CHECK(!holder->hash || holder->hash == tn_hash(mutator, holder));
    FOR(i, tn_array_length(holder)) {
        if (!holder->at[i]) continue;
        sum += (i + 1) * holder->at[i]->id;
        if (depth) check_item(holder->at[i], depth - 1);
    }
    CHECK_EQ(sum, holder->sum);
}

static void rewrite_part_of(item *holder) {
    size_t length = holder ? tn_array_length(holder) : 0;
    if (!length) return;
    size_t first = random_below(length), end = first + (random_below(8) ? 1 : 3);
    for (size_t i = first; i < end && i < length; i++) put(holder, i, any_item());
    tn_keep_alive(holder);
}

static void go_through_phases(size_t thread) {
    seed_random(thread + 1);
    item *tables[TABLES] = {0};
    FOR(round, ROUNDS) {
        item *table = tables[round % TABLES] = new_item(0, TABLE_LENGTH);
        FOR(i, TABLE_LENGTH) {
            put(table, i, any_item());
            item *other = tables[random_below(TABLES)];
            if (other) rewrite_part_of(other->at[random_below(TABLE_LENGTH)]);
            if (round % 16 >= 12) FOR(j, 16) any_item();
        }
        if (!random_below(16)) collect_young();
        if (round % 4 == 3) FOR(i, TABLES) if (tables[i]) check_item(tables[i], 2);
    }
}

TEST(no_object_is_lost_as_survival_rises_and_falls, GENERATIONS | SLOW) {
    FOR(kind, KINDS)
    klasses[kind] = KLASS(.name = "item", .size = sizeof(item), .element_size = sizeof(item *),
                          ELEMENT_REFS(0), .alignment = kind == 1 ? 16 : 0, .immovable = kind == 2);
    run_threads(go_through_phases, 2);
}
