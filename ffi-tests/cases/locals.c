/* Objects in C frames. */
#include "harness.h"

static void check_a_locals_fields_are_roots_until_its_block_ends(void) {
    tn_weak *weak;
    {
        TN_LOCAL(mutator, pair, local, pair_klass);
        CHECK(is_pair(local, 0) && !local->head && !local->tail);
        TN_STORE(mutator, local, head, encode(new_pair(1), 1));
        local->tail = encode(new_pair(2), 0);
        uintptr_t number = local->value = (uintptr_t)local->tail;
        weak = watch(decode(local->head));
        shake();
        CHECK(is_pair(decode(local->head), 1) && is_pair(decode(local->tail), 2));
        CHECK(local->head == encode(watched(weak), 1) && local->value == number);
    }
    collect_full();
    CHECK(!*mutator->frames && !watched(weak) == collects());
}

TEST_ENCODINGS(a_locals_fields_are_roots_until_its_block_ends, PRECISE, .stress = 1)

TEST(a_local_passes_for_an_object, ANY, .stress = 1) {
    const tn_klass *klass = KLASS(.size = sizeof(pair), .host_bits = 9);
    TN_LOCAL(mutator, pair, local, klass);
    uint32_t hash = tn_hash(mutator, local);
    shake();
    CHECK(tn_is(local, klass) && tn_klass_of(heap, local) == klass && local->header.host == 9);
    CHECK_EQ(tn_hash(mutator, local), hash);
}

static void nest_locals(pair *outer, uint64_t depth) {
    TN_LOCAL(mutator, pair, local, pair_klass);
    TN_STORE(mutator, local, tail, outer);
    TN_STORE(mutator, local, head, new_pair(depth));
    pair *alias = local;
    TN_ROOTS(mutator, &alias);
    if (depth) nest_locals(local, depth - 1);
    else shake();
    CHECK(alias == local && local->tail == outer && is_pair(local->head, depth));
}

TEST(locals_and_frames_may_refer_to_locals, PRECISE, .stress = 5) { nest_locals(NULL, 100); }

TEST(locals_cost_the_heap_nothing, ANY, .stress = 1) {
    FOR(i, 100000) {
        TN_LOCAL(mutator, pair, local, pair_klass);
        CHECK(is_pair(local, 0));
        local->value = i;
        tn_keep_alive(local);
    }
    CHECK(!stats().allocated && !stats().used && !collections());
}

typedef struct {
    tn_header header;
    pair *payload, *reported;
    uint8_t tag;
} irregular;

static void trace_reported(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    tn_visit(visitor, &((irregular *)object)->reported);
}

TEST(a_local_may_have_tagged_slots_and_a_callback, PRECISE, .stress = 1) {
    const tn_klass *klass =
        KLASS(.size = sizeof(irregular), .trace = trace_reported, REFERENCE_TAGS(1),
              TAGGED({offsetof(irregular, payload), offsetof(irregular, tag)}));
    TN_LOCAL(mutator, irregular, local, klass);
    tn_store_tagged(mutator, local, &local->payload, new_pair(1), &local->tag, 1);
    local->reported = new_pair(2);
    shake();
    CHECK(is_pair(local->payload, 1) && is_pair(local->reported, 2));
}
