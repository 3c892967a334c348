/* Ambiguous words on stacks, in registers and in reported ranges. */
#include "harness.h"

enum { OBJECTS = 64, LENGTH = 40 };
/* Where nothing moves, a word must still keep its object. */
enum { HOLDS = COLLECTS | NO_ADAPTING };

/* Static data is not scanned, so `addresses` pins nothing. A pinned object's root stays equal. */
static void *addresses[OBJECTS], *roots[OBJECTS];

static NOINLINE void make_objects(void) {
    CHECK(tn_root_add(heap, roots, OBJECTS, "roots"));
    FOR(i, OBJECTS) {
        new_bytes(LENGTH);
        roots[i] = encode(new_bytes(LENGTH), 0);
    }
    FOR(i, OBJECTS) addresses[i] = decode(roots[i]);
}

static NOINLINE size_t count_unmoved(size_t among) {
    size_t unmoved = 0;
    FOR(i, among) unmoved += decode(roots[i]) == addresses[i];
    FOR(i, OBJECTS) CHECK(has_pattern(decode(roots[i])));
    return unmoved;
}

typedef void *disguise(char *object);

static void *as_base(char *object) { return object; }
static void *as_interior(char *object) { return object + 21; }
static void *as_end(char *object) { return object + sizeof(bytes) + LENGTH; }
static void *as_value(char *object) { return encode(object, 1); }

static void check_stack_words_pin(disguise *word_for) {
    void *volatile words[OBJECTS];
    make_objects();
    FOR(i, OBJECTS) words[i] = word_for(addresses[i]);
    scrub_stack();
    collect_young();
    CHECK_EQ(count_unmoved(OBJECTS), OBJECTS);
    shake();
    CHECK_EQ(count_unmoved(OBJECTS), OBJECTS);

    /* The words keep the objects by themselves, and are never rewritten. */
    CHECK(tn_root_remove(heap, roots));
    shake();
    CHECK_EQ(count_unmoved(OBJECTS), OBJECTS);
    FOR(i, OBJECTS) CHECK_EQ(words[i], word_for(addresses[i]));
}

TEST(a_stack_word_pins, HOLDS, .stress = 7) { check_stack_words_pin(as_base); }
TEST(an_interior_word_pins, HOLDS, .stress = 7) { check_stack_words_pin(as_interior); }
TEST(the_end_of_an_array_pins_it, HOLDS, .stress = 7) { check_stack_words_pin(as_end); }
TEST(a_tagged_word_pins, HOLDS, .encoding = &low_tags) { check_stack_words_pin(as_value); }
TEST(a_nan_boxed_word_pins, HOLDS, .encoding = &nan_boxes) { check_stack_words_pin(as_value); }
TEST(a_displaced_word_pins, HOLDS, .encoding = &displaced) { check_stack_words_pin(as_value); }
TEST(a_raw_word_pins_under_any_encoding, HOLDS, .encoding = &nan_boxes) {
    check_stack_words_pin(as_interior);
}
TEST(a_word_pins_without_buffers, HOLDS, .options = "-XX:-UseTLAB") {
    check_stack_words_pin(as_interior);
}

/* The control for the cases above. A stale word may still pin a few. */
TEST(objects_that_no_word_points_to_move, COPYING) {
    make_objects();
    scrub_stack();
    collect_young();
    CHECK_THAT(count_unmoved(OBJECTS), <, 8);
}

TEST(a_precise_hosts_stack_pins_nothing, EXACT) {
    make_objects();
    void *volatile word = addresses[0];
    collect_young();
    CHECK_EQ(count_unmoved(OBJECTS), 0);
    CHECK_EQ(word, addresses[0]);
}

#if defined(__x86_64__)
#define CALLEE_SAVED(X) X(0, "rbx") X(1, "r12") X(2, "r13") X(3, "r14") X(4, "r15")
#elif defined(__aarch64__)
#define CALLEE_SAVED(X) X(0, "x19") X(1, "x21") X(2, "x23") X(3, "x26") X(4, "x28")
#endif
#define LOAD(n, name) register void *word##n __asm__(name) = addresses[n];
#define HOLD(n, name) __asm__ volatile("" : "+r"(word##n) : : "memory");

static NOINLINE void check_registers_pin_during(void (*collection)(void)) {
    make_objects();
    scrub_stack();
    CALLEE_SAVED(LOAD)
    CALLEE_SAVED(HOLD)
    collection();
    CALLEE_SAVED(HOLD)
    CHECK_EQ(count_unmoved(5), 5);
}

static atomic_int collected;

static void collect_elsewhere(size_t index) {
    (void)index;
    collect_young();
    collected++;
}

static void block_while_another_collects(void) { run_threads(collect_elsewhere, 1); }

static void poll_while_another_collects(void) {
    pthread_t thread = start_thread(collect_elsewhere, 0, 0);
    poll_until(&collected, 1);
    join_thread(thread);
}

TEST(registers_pin, COPYING) { check_registers_pin_during(collect_young); }
TEST(a_blocked_threads_registers_pin, COPYING) {
    check_registers_pin_during(block_while_another_collects);
}
TEST(a_polling_threads_registers_pin, COPYING) {
    check_registers_pin_during(poll_while_another_collects);
}

TEST(keep_alive_holds_a_base_that_the_optimiser_would_drop, COLLECTS, .stress = 1) {
    static volatile size_t bias = 100000;
    size_t shift = bias, sum = 0;
    vector *items = new_vector(20);
    FOR(i, 20) TN_STORE(mutator, items, at[i], new_pair(i));
    for (size_t i = shift; i < shift + 20; i++) {
        collect_young();
        churn(KIB);
        sum += ((pair *)items->at[i - shift])->value;
    }
    tn_keep_alive(items);
    CHECK_EQ(sum, 190);
}

/* ---- With precise stacks and a reported range, exactly these words are ambiguous. ---- */

static void *ambiguous[4096];

static void scan_ambiguous(tn_visitor *visitor, void *data) {
    tn_visit_ambiguous(visitor, data, sizeof ambiguous);
}

static void report_ambiguous_words(void) { tn_heap_set_scan_hook(heap, scan_ambiguous, ambiguous); }

TEST(a_pinned_object_holds_itself_and_not_its_neighbours, EXACT) {
    tn_thread_set_scan_hook(mutator, scan_ambiguous, ambiguous);
    make_objects();
    ambiguous[4095] = as_interior(addresses[10]);
    collect_young();
    CHECK_EQ(count_unmoved(OBJECTS), 1);
    CHECK_EQ(roots[10], addresses[10]);
    ambiguous[4095] = NULL;
    collect_young();
    CHECK(roots[10] != addresses[10] && has_pattern(roots[10]));
}

TEST(a_word_between_an_array_and_the_next_object_pins_both, EXACT) {
    report_ambiguous_words();
    bytes *array = new_bytes(LENGTH), *next = new_bytes(LENGTH), *was = array;
    TN_ROOTS(mutator, &array, &next);
    ambiguous[0] = as_end((char *)array);
    CHECK_EQ(ambiguous[0], next);
    shake();
    CHECK(array == was && next == ambiguous[0]);
}

TEST(words_inside_and_at_the_end_of_large_arrays_keep_them, STRICT, .stress = 1) {
    report_ambiguous_words();
    bytes *inside = new_bytes(MIB);
    ambiguous[0] = &inside->at[MIB - 5];
    bytes *ended = new_bytes(MIB - sizeof(bytes));
    ambiguous[1] = (char *)ended + MIB;
    shake();
    CHECK(has_pattern(inside) && has_pattern(ended));
    CHECK_THAT(stats().used, >=, 2 * MIB);
}

TEST(a_pinned_object_ages_in_place_and_its_fields_are_updated, EXACT,
     .options = "-XX:MaxTenuringThreshold=3") {
    report_ambiguous_words();
    pair *pinned = ambiguous[0] = new_pair(1);
    FOR(i, 6) {
        CHECK_EQ(is_old(pinned), i > 3);
        TN_STORE(mutator, pinned, head, new_pair(i));
        pair *was = pinned->head;
        collect_young();
        CHECK(pinned->head != was && is_pair(pinned->head, i));
    }
}

TEST(an_old_object_keeps_a_young_one_that_was_pinned, STRICT) {
    report_ambiguous_words();
    pair *old = new_pair(0);
    TN_ROOTS(mutator, &old);
    collect_full();
    TN_STORE(mutator, old, head, ambiguous[0] = new_pair(1));
    collect_young();
    CHECK_EQ(old->head, ambiguous[0]);
    ambiguous[0] = NULL;
    shake();
    CHECK(is_pair(old->head, 1));
}

TEST(the_space_around_pinned_objects_is_reused, PRECISE | COLLECTS, .options = "-Xmx4m") {
    report_ambiguous_words();
    FOR(i, 600) {
        ambiguous[i] = new_pair(i);
        churn(REGION / 2);
    }
    FOR(i, 600) CHECK(is_pair(ambiguous[i], i));
}

TEST(a_word_that_points_at_a_dead_object_does_not_revive_it, STRICT) {
    report_ambiguous_words();
    FOR(old, 2) {
        pair *neighbour = ambiguous[0] = new_pair(1), *dead = ambiguous[1] = new_pair(2);
        TN_STORE(mutator, dead, head, (pair *)new_bytes(MIB));
        if (old) collect_full();
        ambiguous[1] = NULL;
        tn_collect(mutator, old ? TN_COLLECT_FULL : TN_COLLECT_YOUNG);
        ambiguous[1] = dead;
        shake();
        CHECK(is_pair(neighbour, 1));
        CHECK_THAT(stats().used, <, MIB);
    }
}

TEST(words_that_point_anywhere_are_harmless, PRECISE | COLLECTS, .options = "-Xmx8m") {
    report_ambiguous_words();
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    FOR(round, 12) {
        list = new_list(3000);
        new_bytes(3 * REGION);
        churn(REGION);
        FOR(i, COUNT(ambiguous)) {
            size_t span = i % 2 ? 2 * MIB : mutator->heap_size + 64;
            ambiguous[i] = (void *)(mutator->heap_base - 16 + (size_t)random() * 3 % span);
        }
        tn_collect(mutator, round % 3 == 2 ? TN_COLLECT_FULL : TN_COLLECT_YOUNG);
        CHECK(is_list(list, 3000));
    }
}

/* Its fields dangle, and its slot was logged. No compaction hides it: the heap is only swept. */
TEST(a_dead_old_object_stays_dead_after_a_sweep, EXACT,
     .options = "-Xms8m -Xmx8m -Xmn2m -XX:MaxTenuringThreshold=0") {
    report_ambiguous_words();
    pair *list = new_list(1000);
    TN_ROOTS(mutator, &list);
    TN_STORE(mutator, list->tail, head, (pair *)new_bytes(MIB));
    collect_full();
    TN_STORE(mutator, list->tail, tail->head, new_pair(1));
    pair *dead = list->tail;
    TN_STORE(mutator, list, tail, dead->tail->tail);
    while (has_cycles() && tn_collect_step(mutator, 1000)) {}
    while (old_collections() == 1) {
        pair *garbage = new_list(PAIRS_IN(MIB / 4));
        TN_ROOTS(mutator, &garbage);
        collect_young();
    }
    CHECK_EQ(stats().compactions, 1);
    ambiguous[0] = dead;
    ambiguous[1] = dead + 1;
    shake();
    CHECK(is_list(list->tail, 997));
    CHECK_THAT(stats().used, <, MIB);
}
