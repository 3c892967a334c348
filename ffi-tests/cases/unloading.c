/* Klasses that go with their owner, static slots, and the limits on memory for klasses. */
#include "harness.h"

static const tn_klass_desc *owned_desc(void) {
    static tn_klass_desc desc;
    if (!desc.size) {
        desc = pair_desc;
        desc.name = "owned";
        desc.static_count = 2;
    }
    return &desc;
}

static const tn_klass *new_owned_klass(void *owner) {
    const tn_klass *klass = tn_klass_new_owned(mutator, owner, owned_desc());
    CHECK(klass);
    return klass;
}

static uint64_t unloaded_by_full_collection(void) {
    uint64_t before = stats().klasses_unloaded;
    collect_full();
    return stats().klasses_unloaded - before;
}

static void check_a_group_goes_with_its_owner(void) {
    void *owner = encode(new_pair(1), 0);
    TN_ROOTS(mutator, &owner);
    tn_stats before = stats();
    const tn_klass *klasses[3];
    FOR(i, 3) klasses[i] = new_owned_klass(decode(owner));
    FOR(i, 3) tn_klass_statics(klasses[i])[1] = encode(new_pair(i), i);
    CHECK_EQ(stats().klasses_loaded, before.klasses_loaded + 3);
    CHECK_THAT(stats().metaspace_used, >, before.metaspace_used);
    shake();
    FOR(i, 3) {
        CHECK_EQ(tn_klass_owner(mutator, klasses[i]), decode(owner));
        CHECK(is_pair(decode(tn_klass_statics(klasses[i])[1]), i));
    }
    CHECK(!tn_klass_owner(mutator, pair_klass) && !stats().klasses_unloaded);
    owner = NULL;
    CHECK_EQ(unloaded_by_full_collection(), collects() ? 3 : 0);
    CHECK_EQ(stats().metaspace_used == before.metaspace_used, collects());
}

TEST_ENCODINGS(a_group_goes_with_its_owner, PRECISE, .stress = 1)

TEST(an_instance_keeps_the_owner_and_its_other_klasses, FREES, .stress = 1) {
    static const tn_klass_desc plain_array = {.size = sizeof(bytes), .element_size = 1};
    void *held = NULL;
    TN_ROOTS(mutator, &held);
    FOR(shape, 3) { /* With references, without, and large. */
        held = new_pair(1);
        const tn_klass *sibling = new_owned_klass(held);
        const tn_klass *klass =
            shape ? tn_klass_new_owned(mutator, held, &plain_array) : new_owned_klass(held);
        tn_klass_statics(sibling)[0] = new_list(5);
        held = shape ? new_array(klass, shape == 1 ? 8 : MIB) : new_object(klass);
        shake();
        CHECK_EQ(tn_klass_of(heap, held), klass);
        CHECK(is_pair(tn_klass_owner(mutator, klass), 1));
        CHECK(is_list(tn_klass_statics(sibling)[0], 5));
        held = NULL;
        CHECK_EQ(unloaded_by_full_collection(), 2);
    }
}

TEST(a_young_collection_unloads_nothing, GENERATIONS | PRECISE) {
    const tn_klass *klass = new_owned_klass(new_pair(1));
    FOR(i, 2) collect_young();
    CHECK(!stats().klasses_unloaded && is_pair(tn_klass_owner(mutator, klass), 1));
    CHECK_EQ(unloaded_by_full_collection(), 1);
}

TEST(statics_do_not_keep_their_own_klass, FREES, .stress = 1) {
    pair *owner = new_pair(1);
    TN_ROOTS(mutator, &owner);
    const tn_klass *klass = new_owned_klass(owner);
    void **statics = tn_klass_statics(klass);
    statics[0] = owner;
    tn_weak *weak = watch(statics[1] = new_object(klass));
    shake();
    CHECK(statics[0] == owner && statics[1] == watched(weak));
    owner = NULL;
    CHECK(unloaded_by_full_collection() == 1 && !watched(weak));
}

TEST(a_chain_of_owners_lives_and_goes_together, FREES, .stress = 10) {
    void *last = new_pair(1);
    TN_ROOTS(mutator, &last);
    tn_weak *first = watch(last);
    FOR(i, 50) last = new_object(new_owned_klass(last));
    shake();
    CHECK(is_pair(watched(first), 1) && !stats().klasses_unloaded);
    last = NULL;
    CHECK_EQ(unloaded_by_full_collection(), 50);
}

TEST(a_klass_waits_for_the_finalizer_of_an_instance, FREES, .stress = 1) {
    void *held = new_pair(1);
    TN_ROOTS(mutator, &held);
    const tn_klass *klass = new_owned_klass(held);
    tn_klass_statics(klass)[0] = new_pair(2);
    CHECK(tn_finalizer_add(mutator, new_object(klass), revive_into, &held));
    held = NULL;
    shake();
    CHECK(run_finalizers() == 1 && tn_is(held, klass) && !stats().klasses_unloaded);
    CHECK(is_pair(tn_klass_owner(mutator, klass), 1) && is_pair(tn_klass_statics(klass)[0], 2));
    held = NULL;
    CHECK_EQ(unloaded_by_full_collection(), 1);
}

TEST(a_local_instance_keeps_its_klass, FREES, .stress = 1) {
    const tn_klass *klass = new_owned_klass(new_pair(1));
    {
        TN_LOCAL(mutator, pair, local, klass);
        shake();
        CHECK(!stats().klasses_unloaded && is_pair(tn_klass_owner(mutator, klass), 1));
    }
    CHECK_EQ(unloaded_by_full_collection(), 1);
}

TEST(the_statics_of_a_lasting_klass_are_roots_that_take_plain_stores, PRECISE, .stress = 1) {
    const tn_klass *klass = KLASS(.size = 8, .static_count = 3);
    void **statics = tn_klass_statics(klass);
    CHECK(is_zero(statics, 3 * sizeof *statics));
    FOR(round, 3) {
        statics[round] = new_list(5 + round);
        shake();
        FOR(i, round + 1) CHECK(is_list(statics[i], 5 + i));
    }
    CHECK_EQ(tn_klass_statics(klass), statics);
}

TEST(an_unloaded_klasss_id_is_reused_with_a_new_layout, FREES, .stress = 1) {
    pair *held = new_pair(0);
    TN_ROOTS(mutator, &held);
    const tn_klass *first = new_owned_klass(held);
    uint32_t id = ((tn_header *)new_object(first))->klass;
    held = NULL;
    CHECK_EQ(unloaded_by_full_collection(), 1);
    held = new_pair(0);
    tn_klass_desc wider = {.size = 200, REFS(offsetof(pair, tail)), .static_count = 2};
    const tn_klass *second = tn_klass_new_owned(mutator, held, &wider);
    held = new_object(second);
    CHECK(held->header.klass == id && is_zero(tn_klass_statics(second), 16));
    TN_STORE(mutator, held, tail, new_list(5));
    shake();
    CHECK(is_list(held->tail, 5));
}

static void load_short_lived(size_t count) {
    pair *held = NULL;
    TN_ROOTS(mutator, &held);
    FOR(i, count) {
        held = new_pair(i);
        const tn_klass *klass = new_owned_klass(held);
        held = new_object(klass);
        CHECK(is_pair(tn_klass_owner(mutator, klass), i));
    }
}

TEST(a_million_short_lived_klasses_take_bounded_memory, FREES, .stress = 1000) {
    size_t count = verifying() ? 30000 : 1000000;
    load_short_lived(count);
    CHECK_THAT(process_status("VmHWM:") * KIB, <, 48 * MIB);
    CHECK_THAT(stats().metaspace_used, <=, 5 * MIB);
    collect_full();
    CHECK_EQ(stats().klasses_unloaded, count);
}

static void load_some(size_t index) { load_short_lived(2000 + index); }

TEST(threads_load_and_unload_together, FREES, .options = "-XX:MetaspaceSize=256k", .stress = 500) {
    owned_desc();
    run_threads(load_some, 4);
    collect_full();
    CHECK_EQ(stats().klasses_unloaded, 4 * 2000 + 6);
}

TEST(metaspace_size_starts_the_first_collection, FREES, .options = "-XX:MetaspaceSize=256k") {
    uint64_t peak = 0;
    while (!collections() && !stats().cycle_pauses) {
        peak = stats().metaspace_used;
        load_short_lived(1);
    }
    CHECK_BETWEEN(peak, 250 * KIB, 260 * KIB);
    while (!old_collections()) load_short_lived(1);
    CHECK(stats().full_collections == !has_cycles() && stats().klasses_unloaded);
}

TEST(live_klasses_raise_the_threshold, FREES, .options = "-XX:MetaspaceSize=64k") {
    pair *owner = new_pair(0);
    TN_ROOTS(mutator, &owner);
    while (stats().metaspace_used < 2 * MIB) new_owned_klass(owner);
    CHECK_BETWEEN(old_collections(), 4, 6);
}

#define LIMITED "-XX:MaxMetaspaceSize=128k"

TEST(the_limit_refuses_live_klasses_until_they_die, PRECISE, .options = LIMITED, .stress = 50) {
    pair *owner = new_pair(0);
    TN_ROOTS(mutator, &owner);
    while (tn_klass_new_owned(mutator, owner, owned_desc())) {}
    CHECK_MATCHES(tn_last_error(), "^out of memory \\(metaspace\\).*MaxMetaspaceSize");
    CHECK_BETWEEN(stats().metaspace_used, 120 * KIB, 128 * KIB);
    CHECK_REFUSED(tn_klass_new(heap, &(tn_klass_desc){.size = 8, .static_count = 1000}),
                  "out of memory (metaspace)");
    owner = NULL;
    if (collects()) load_short_lived(3000);
}

TEST(an_owner_is_an_object_of_the_heap, ANY) {
    static pair outside;
    CHECK_REFUSED(tn_klass_new_owned(mutator, &outside, &pair_desc), "heap");
    CHECK(!tn_klass_new_owned(mutator, NULL, &pair_desc));
    CHECK_REFUSED(tn_klass_new_owned(mutator, new_pair(0), &(tn_klass_desc){.size = 4}), "header");
}
