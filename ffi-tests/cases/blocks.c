/* Untyped blocks: tn_malloc and its relatives. */
#include "harness.h"

/* With precise stacks, these are the only words that hold blocks. */
static void *words[1024];

static void add_words(void) { CHECK(tn_root_add_ambiguous(heap, words, sizeof words, "words")); }

static bool is_filled(const unsigned char *block, size_t size, unsigned char byte) {
    unsigned char differences = 0;
    FOR(i, size) differences |= block[i] ^ byte;
    return !differences;
}

static unsigned char *new_checked_block(size_t size, bool atomic) {
    unsigned char *block = new_block(size, atomic);
    size_t usable = tn_block_size(heap, block);
    CHECK_EQ((uintptr_t)block % 16, 0);
    CHECK_THAT(usable, >=, size);
    CHECK(is_zero(block, usable));
    const size_t offsets[] = {0, size / 2, size, usable};
    FOR(i, COUNT(offsets)) {
        CHECK_EQ(tn_block_base(heap, block + offsets[i]), block);
        CHECK_EQ(tn_block_size(heap, block + offsets[i]), usable);
    }
    return block;
}

/* Three neighbours of one size, filled to the brim, must not disturb each other. */
static void check_size(size_t size, bool atomic) {
    FOR(i, 3) {
        words[i] = new_checked_block(size, atomic);
        memset(words[i], 0xF0 + (int)i, tn_block_size(heap, words[i]));
    }
    if (size % 1024 == 8) collect_young();
    FOR(i, 3) CHECK(is_filled(words[i], tn_block_size(heap, words[i]), (unsigned char)(0xF0 + i)));
}

static void check_every_size(bool atomic) {
    add_words();
    FOR(size, 600) check_size(size, atomic);
    /* Each block's usable size is the border of its class. */
    for (size_t size = 600; size < 40 * KIB;) {
        size_t border = tn_block_size(heap, new_block(size, atomic));
        FOR(over, 2) check_size(border + over, atomic);
        size = border + 1 + (size > 2 * KIB ? size / 16 : 0);
    }
    for (size_t border = REGION / 2; border <= 2 * REGION; border *= 2)
        for (size_t size = border - 40; size <= border + 8; size += 8) check_size(size, atomic);
}

TEST(blocks_of_every_size, BLOCKS | PRECISE, .stress = 50) { check_every_size(false); }
TEST(atomic_blocks_of_every_size, PRECISE, .stress = 50) { check_every_size(true); }
TEST(blocks_without_buffers, PRECISE, .options = "-XX:-UseTLAB") { check_every_size(true); }

static const size_t sizes[] = {0, 1, 8, 24, 248, 249, 5000, 32 * KIB, REGION - 16, MIB};

static void check_pointers_keep_blocks(bool atomic) {
    add_words();
    FOR(i, COUNT(sizes)) {
        const size_t offsets[] = {0, sizes[i] / 2, sizes[i]};
        FOR(j, COUNT(offsets)) {
            unsigned char *block = memset(new_block(sizes[i], atomic), 0x5A, sizes[i]);
            tn_weak *weak = watch(block);
            words[0] = block + offsets[j];
            collect_young();
            collect_full();
            CHECK(watched(weak) == block && is_filled(block, sizes[i], 0x5A));
            words[0] = NULL;
            collect_full();
            CHECK(!watched(weak));
        }
    }
}

TEST(any_pointer_into_or_just_past_a_block_keeps_it, BLOCKS | FREES, .stress = 1) {
    check_pointers_keep_blocks(false);
}

TEST(any_pointer_into_or_just_past_an_atomic_block_keeps_it, FREES, .stress = 1) {
    check_pointers_keep_blocks(true);
}

TEST(a_block_is_scanned_to_its_last_word_and_an_atomic_one_not_at_all, BLOCKS | FREES,
     .stress = 1) {
    add_words();
    FOR(i, COUNT(sizes)) FOR(atomic, 2) {
        if (sizes[i] < 8) continue;
        char **holder = words[0] = new_block(sizes[i], atomic), *target = new_block(40, true);
        holder[sizes[i] / 8 - 1] = target + 40;
        tn_weak *weak = watch(target);
        collect_full();
        CHECK_EQ(watched(weak), atomic ? NULL : target);
    }
}

TEST(blocks_and_typed_objects_hold_each_other, BLOCKS | PRECISE, .stress = 7) {
    pair *first = NULL;
    TN_ROOTS(mutator, &first);
    FOR(i, 100) {
        void **block = new_block(16, false);
        block[1] = first ? &first->value : NULL;
        first = (pair *)block;
        pair *link = new_pair(i);
        link->tail = first;
        first = link;
    }
    shake();
    pair *at = first;
    FOR(i, 100) {
        CHECK(is_pair(at, 99 - i));
        at = (pair *)(((uintptr_t *)at->tail)[1] - offsetof(pair, value));
    }
}

/* A slot holds a block's own address, with a tag but no displacement. */
static void *encode_block(const unsigned char *block, size_t variant) {
    return encode(block - current_case->encoding->desc.displacement, variant);
}

static void check_precise_slots_hold_atomic_blocks(void) {
    enum { HELD = 200 };
    static unsigned char *blocks[HELD];
    void *holder = encode(new_vector(HELD), 0);
    TN_ROOTS(mutator, &holder);
    FOR(round, 2) { /* Into a young object, then into an old one. */
        FOR(i, HELD) {
            new_block(i, true);
            blocks[i] = memset(new_block(i == 9 ? REGION : i, true), (int)i, i);
            TN_STORE(mutator, (vector *)decode(holder), at[i], encode_block(blocks[i], i));
        }
        shake();
        FOR(i, HELD) new_block(i, true);
        FOR(i, HELD) {
            CHECK_EQ(((vector *)decode(holder))->at[i], encode_block(blocks[i], i));
            CHECK(is_filled(blocks[i], i, (unsigned char)i));
        }
    }
    tn_weak *weak = tn_weak_new(mutator, encode_block(blocks[1], 0));
    holder = NULL;
    collect_full();
    CHECK_EQ(!tn_weak_get(mutator, weak), collects());
}

TEST_ENCODINGS(precise_slots_hold_atomic_blocks, PRECISE | NO_ADAPTING, .stress = 50)

TEST(generational_collectors_refuse_blocks_that_may_hold_pointers, GENERATIONS) {
    new_block(8, true);
    CHECK_REFUSED(tn_malloc(mutator, 8), "UseMarkSweepGC");
    CHECK_REFUSED(tn_malloc_uncollectable(mutator, 8), "UseMarkSweepGC");
    CHECK_REFUSED(tn_realloc(mutator, NULL, 8), "UseMarkSweepGC");
    CHECK_EQ(tn_last_oom(mutator), TN_OOM_NONE);
}

static void check_garbage_is_reused(bool atomic) {
    add_words();
    seed_case();
    FOR(i, stressed() ? 5000 : 60000) {
        /* The favoured size drifts, so that memory must pass between classes. */
        size_t size = i % 1000 ? i / 100 + random_below(32) : random_below(4 * REGION);
        words[i % 8] = memset(new_checked_block(size, atomic), 0xFF, size);
    }
    CHECK_THAT(collections(), >, 4);
}

TEST(dead_blocks_are_reused_and_zeroed, BLOCKS | FREES, .options = "-Xmx4m", .stress = 100) {
    check_garbage_is_reused(false);
}

TEST(dead_atomic_blocks_are_reused_and_zeroed, FREES, .options = "-Xmx4m", .stress = 100) {
    check_garbage_is_reused(true);
}

TEST(a_freed_block_is_reused_without_a_collection, ANY, .options = "-Xmx4m") {
    tn_collect_disable(heap);
    FOR(i, 20000) {
        size_t size = sizes[i % 7];
        tn_free(mutator, memset(new_checked_block(size, has_generations() || i % 2), 0xFF, size));
    }
    tn_free(mutator, NULL);
    CHECK(!*tn_last_error());
}

TEST(a_freed_large_block_goes_though_a_word_points_at_it, FREES) {
    add_words();
    tn_free(mutator, words[0] = new_block(MIB, true));
    collect_full();
    CHECK_THAT(stats().used, <, MIB);
}

TEST(freed_blocks_are_handed_out_once_across_collections, PRECISE, .stress = 100) {
    add_words();
    FOR(round, 4) {
        FOR(i, COUNT(words)) if (!words[i]) words[i] = memset(new_checked_block(24, true), i, 24);
        FOR(i, COUNT(words)) CHECK(is_filled(words[i], 24, (unsigned char)i));
        for (size_t i = round; i < COUNT(words); i += 3) {
            tn_free(mutator, words[i]);
            words[i] = NULL;
        }
        if (round) tn_collect(mutator, round % 2 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
    }
}

TEST(blocks_take_finalizers_and_pins_and_freeing_cancels, FREES, .stress = 1) {
    static atomic_int cleaned;
    void *revived = NULL, *freed = new_block(40, true);
    TN_ROOTS(mutator, &revived);
    CHECK(tn_cleaner_add(mutator, freed, count_cleaning, &cleaned));
    tn_free(mutator, freed);
    char *block = strcpy(new_block(40, true), "whole");
    CHECK(tn_finalizer_add(mutator, block, revive_into, &revived) && tn_pin(mutator, block));
    shake();
    CHECK(!run_finalizers() && tn_unpin(mutator, block));
    shake();
    CHECK(run_finalizers() == 1 && revived == block && !strcmp(block, "whole"));
}

TEST(an_uncollectable_block_is_a_root_until_it_is_freed, BLOCKS | PRECISE, .stress = 1) {
    static const size_t lengths[] = {1, 100, 20000};
    FOR(i, COUNT(lengths)) {
        pair **block = tn_malloc_uncollectable(mutator, lengths[i] * 8);
        CHECK(block && is_zero(block, lengths[i] * 8));
        tn_weak *weak = watch(block[lengths[i] - 1] = new_list(5));
        shake();
        CHECK(block = tn_realloc(mutator, block, lengths[i] * 80));
        shake();
        CHECK(is_list(block[lengths[i] - 1], 5));
        tn_free(mutator, block);
        collect_full();
        CHECK_EQ(!watched(weak), collects());
    }
}

static void check_resizing(bool atomic) {
    static const size_t steps[] = {8, 20, 24, 300, 9, 300, 40000, MIB, MIB - 100, MIB, 100};
    add_words();
    unsigned char *block = new_block(0, atomic);
    size_t size = 0;
    FOR(i, COUNT(steps)) { /* Only the argument holds the block. */
        CHECK(block = tn_realloc(mutator, block, steps[i]));
        size_t kept = size < steps[i] ? size : steps[i];
        size = steps[i];
        CHECK(is_filled(block, kept, 0x5A) && is_zero(block + kept, size - kept));
        CHECK_THAT(tn_block_size(heap, block), >=, size);
        memset(block, 0x5A, size);
    }
    words[0] = block;
    tn_weak *weak = watch(*(void **)block = new_block(8, true));
    collect_full();
    CHECK_EQ(!watched(weak), atomic && collects());
    CHECK(!tn_realloc(mutator, block, 0) && !*tn_last_error());
}

TEST(resizing_keeps_contents_and_kind, BLOCKS | PRECISE, .stress = 1) { check_resizing(false); }
TEST(resizing_keeps_a_block_atomic, PRECISE, .stress = 1) { check_resizing(true); }

TEST(resizing_nothing_allocates, BLOCKS) {
    CHECK_THAT(tn_block_size(heap, tn_realloc(mutator, NULL, 50)), >=, 50);
}

TEST(impossible_sizes_fail_and_leave_the_block, ANY, .options = "-Xmx8m") {
    static const size_t impossible[] = {8 * MIB, 1ul << 40, SIZE_MAX / 2, SIZE_MAX - 7, SIZE_MAX};
    char *block = strcpy(new_block(8, true), "kept");
    FOR(i, COUNT(impossible)) {
        CHECK_REFUSED(tn_malloc_atomic(mutator, impossible[i]), "out of memory (heap space)");
        CHECK_REFUSED(tn_realloc(mutator, block, impossible[i]), "out of memory (heap space)");
    }
    CHECK(new_block(8, true) != block && !strcmp(block, "kept"));
}

TEST(what_is_no_block_has_no_base_and_is_not_freed, ANY) {
    char *block = new_block(64, true);
    pair *object = new_pair(1);
    void *others[] = {NULL, &heap, object, &object->value, new_bytes(MIB)->at,
                      (void *)(mutator->heap_base + mutator->heap_size / 2)};
    FOR(i, COUNT(others)) CHECK(!tn_block_base(heap, others[i]) && !tn_block_size(heap, others[i]));
    CHECK_REFUSED(tn_realloc(mutator, object, 8), "block");
    CHECK_REFUSED(tn_realloc(mutator, block + 16, 8), "block");
    tn_free(mutator, object);
    CHECK(is_pair(object, 1));
}

enum { THREADS = 4, SHARE = COUNT(words) / THREADS };

/* Frees, among others, the blocks that an earlier thread left in this share of the words. */
static void replace_share(size_t share) {
    FOR(i, 8 * SHARE) {
        size_t place = share * SHARE + i % SHARE, size = place % 300;
        if (words[place]) CHECK(is_filled(words[place], size, (unsigned char)place));
        if (i % 3 == 0) tn_free(mutator, words[place]);
        words[place] = NULL;
        words[place] = memset(new_checked_block(size, true), (int)place, size);
        if (i % 700 == share) collect_young();
    }
}

TEST(threads_allocate_and_free_each_others_blocks, PRECISE, .stress = 500) {
    add_words();
    FOR(round, 3) run_threads(replace_share, THREADS);
}

TEST(a_weak_handle_to_a_freed_block_never_gives_another, FREES) {
    void *freed = new_block(32, true);
    tn_weak *weak = watch(freed);
    tn_free(mutator, freed);
    void *next = new_block(32, true);
    TN_ROOTS(mutator, &next);
    collect_full();
    CHECK(!watched(weak));
}

TEST(freed_blocks_give_back_their_external_bytes, FREES, .options = "-XX:MaxDirectMemorySize=16m") {
    FOR(i, 100) {
        void *block = new_block(64, true);
        CHECK(tn_external_add(mutator, block, MIB));
        tn_free(mutator, block);
    }
    collect_full();
    CHECK_EQ(stats().external, 0);
}

TEST(freed_blocks_leave_no_finalizers_behind, FREES, .options = "-Xmx4m") {
    atomic_int finalized = 0;
    FOR(i, verifying() ? 100000 : 1000000) {
        void *block = new_block(100, true);
        CHECK(tn_finalizer_add(mutator, block, count_finalizing, &finalized));
        tn_free(mutator, block);
    }
    CHECK(!run_finalizers() && !finalized);
    CHECK_THAT(process_status("VmHWM:") * KIB, <, 24 * MIB);
}

TEST(a_block_that_grows_by_little_steps_is_seldom_copied, FREES, .options = "-Xmx64m") {
    unsigned char *block = new_block(1, true);
    TN_ROOTS(mutator, &block);
    size_t copies = 0;
    for (size_t size = 16; size <= MIB; size += 16) {
        unsigned char *grown = tn_realloc(mutator, block, size);
        CHECK(grown);
        copies += grown != block;
        block = grown;
        block[size - 1] = 1;
    }
    CHECK_THAT(copies, <, 100);
    FOR(i, MIB) CHECK_EQ(block[i], i % 16 == 15);
}

TEST(a_block_grows_where_there_is_no_room_to_spare, FREES, .options = "-Xmx64m") {
    void *block = new_block(29 * MIB, true);
    TN_ROOTS(mutator, &block);
    CHECK(block = tn_realloc(mutator, block, 30 * MIB));
    CHECK_THAT(tn_block_size(heap, block), >=, 30 * MIB);
}

/* Such a reference is the address at which the next region starts, and that may hold blocks. */
TEST(a_displaced_reference_to_an_empty_array_at_a_regions_end_keeps_it, FREES,
     .encoding = &displaced) {
    static void *kept[100];
    CHECK(tn_root_add(heap, kept, COUNT(kept), "kept"));
    size_t count = 0;
    FOR(i, 100000) {
        void *empty = encode(new_bytes(0), 0);
        if ((uintptr_t)empty % REGION == 0) kept[count++] = empty;
        if (i % 64 == 0) new_block(1000, true);
    }
    CHECK(count);
    churn(16 * MIB);
    shake();
    FOR(i, count) CHECK(tn_is(decode(kept[i]), bytes_klass) && !tn_array_length(decode(kept[i])));
}
