/* The weak table of strings and symbols. */
#include "harness.h"

static bytes *intern(const tn_klass *klass, const void *elements, size_t length) {
    bytes *interned = tn_intern(mutator, klass, elements, length);
    CHECK(interned && tn_is(interned, klass) && tn_array_length(interned) == length);
    return interned;
}

static bytes *intern_number(size_t number) {
    char text[32];
    size_t length = (size_t)sprintf(text, "symbol-%zu", number);
    bytes *interned = intern(bytes_klass, text, length);
    CHECK(!memcmp(interned->at, text, length));
    return interned;
}

static void check_equal_elements_give_one_object(void) {
    enum { SYMBOLS = 2000 };
    static void *kept[SYMBOLS];
    CHECK(tn_root_add(heap, kept, SYMBOLS, "symbols"));
    FOR(i, SYMBOLS) {
        bytes *symbol = intern_number(i);
        symbol->header.header.host = 1;
        if (i % 2) kept[i] = encode(symbol, 0);
    }
    shake();
    FOR(i, SYMBOLS) {
        bytes *symbol = intern_number(i);
        if (i % 2) CHECK_EQ(symbol, decode(kept[i]));
        CHECK_EQ(symbol->header.header.host, i % 2 || !collects());
    }
}

TEST_ENCODINGS(equal_elements_give_one_object, PRECISE, .stress = 300)

TEST(the_klass_the_length_and_every_byte_tell_entries_apart, ANY, .stress = 1) {
    const tn_klass *wide = KLASS(.size = sizeof(bytes), .element_size = 2);
    static char large[2 * REGION], other[2 * REGION];
    other[sizeof other - 1] = 1;
    const struct {
        const tn_klass *klass;
        const char *elements;
        size_t length;
    } rows[] = {{bytes_klass, NULL, 0},         {wide, NULL, 0},
                {bytes_klass, "a\0b", 1},       {bytes_klass, "a\0b", 2},
                {bytes_klass, "a\0b", 4},       {bytes_klass, "a\0c", 4},
                {wide, "a\0b", 2},              {wide, "a\0c", 2},
                {bytes_klass, large, sizeof large}, {bytes_klass, other, sizeof other}};
    bytes *first[COUNT(rows)];
    FOR(round, 2) {
        FOR(i, COUNT(rows)) {
            bytes *found = intern(rows[i].klass, rows[i].elements, rows[i].length);
            if (round) CHECK_EQ(found, first[i]);
            first[i] = found;
            FOR(j, i) CHECK(first[j] != found);
        }
        shake();
    }
}

TEST(a_symbols_fixed_part_takes_stores, PRECISE, .stress = 1) {
    typedef struct {
        tn_array_header header;
        pair *binding;
        char name[];
    } symbol;
    const tn_klass *klass =
        KLASS(.size = sizeof(symbol), REFS(offsetof(symbol, binding)), .element_size = 1);
    symbol *car = (symbol *)intern(klass, "car", 3);
    TN_ROOTS(mutator, &car);
    CHECK(!car->binding && !memcmp(car->name, "car", 3));
    FOR(round, 2) {
        TN_STORE(mutator, car, binding, new_pair(round));
        shake();
        void *again = intern(klass, "car", 3);
        CHECK(again == car && is_pair(car->binding, round));
    }
}

TEST(the_elements_may_lie_in_an_object_that_moves, PRECISE, .stress = 1) {
    FOR(length, 20) {
        bytes *source = new_bytes(length);
        CHECK(has_pattern(intern(bytes_klass, source->at, length)));
    }
}

TEST(an_entry_stays_until_its_object_is_gone_for_good, FREES, .stress = 1) {
    bytes *revived = NULL;
    TN_ROOTS(mutator, &revived);
    CHECK(tn_finalizer_add(mutator, intern_number(1), revive_into, &revived));
    shake();
    CHECK_EQ(run_finalizers(), 1);
    bytes *again = intern_number(1);
    CHECK_EQ(again, revived);
}

TEST(a_young_collection_drops_young_entries, FREES, .stress = 1) {
    intern_number(1)->header.header.host = 1;
    collect_newborn();
    CHECK_EQ(intern_number(1)->header.header.host, 0);
}

TEST(dead_symbols_take_bounded_memory, FREES, .options = "-Xmx2m") {
    size_t before = resident_bytes();
    FOR(i, verifying() ? 100000 : 600000) intern_number(i);
    CHECK_THAT(resident_bytes(), <, before + 10 * MIB);
}

enum { THREADS = 4, RACED = 3000 };
static void *found_by[THREADS][RACED];

static void intern_all(size_t thread) {
    FOR(i, RACED) {
        found_by[thread][i] = intern_number(i);
        intern_number(RACED + i);
        if (i % 1000 == thread) collect_young();
    }
}

TEST(racing_threads_get_the_same_objects, PRECISE, .stress = 500) {
    CHECK(tn_root_add(heap, found_by, THREADS * RACED, "found"));
    run_threads(intern_all, THREADS);
    FOR(i, RACED) {
        bytes *symbol = intern_number(i);
        FOR(thread, THREADS) CHECK_EQ(found_by[thread][i], symbol);
    }
}

TEST(only_arrays_of_plain_elements_are_interned, ANY) {
    void *element = NULL;
    CHECK_REFUSED(tn_intern(mutator, pair_klass, &element, 1), "\"pair\"");
    CHECK_REFUSED(tn_intern(mutator, vector_klass, &element, 1), "\"vector\"");
    CHECK_REFUSED(tn_intern(mutator, bytes_klass, NULL, 1), "NULL");
}
