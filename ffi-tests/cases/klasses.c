/* Every way to say where an object's references are. */
#include "harness.h"

/* Odd words are references; even ones hold the same addresses as plain data. */
static void check_alternating(const tn_klass *klass, size_t length, size_t first, size_t words) {
    void **object = length ? new_array(klass, length) : new_object(klass);
    TN_ROOTS(mutator, &object);
    void *data[words];
    FOR(round, 2) { /* Young, then old. */
        for (size_t i = first; i + 1 < words; i += 2) {
            pair *target = new_pair(i + round);
            object[i] = data[i] = target;
            tn_store(mutator, object, &object[i + 1], target);
        }
        shake();
        for (size_t i = first; i + 1 < words; i += 2) {
            CHECK_EQ(object[i], data[i]);
            CHECK(is_pair(object[i + 1], i + round));
        }
    }
}

TEST(reference_maps_of_any_width, PRECISE | LOOKALIKES, .stress = 50) {
    static const size_t widths[] = {4, 64, 66, 200, 5000};
    FOR(w, COUNT(widths)) {
        size_t words = widths[w], count = 0;
        uint32_t refs[words];
        for (size_t i = words - 1; i >= 3; i -= 2) refs[count++] = (uint32_t)(i * 8);
        const tn_klass *klass = KLASS(.size = words * 8, .refs = refs, .ref_count = count);
        memset(refs, 0xFF, sizeof refs); /* The klass has its own copy. */
        check_alternating(klass, 0, 2, words);
    }
}

TEST(arrays_of_structs_after_a_fixed_part, PRECISE | LOOKALIKES, .stress = 50) {
    const tn_klass *klass = KLASS(.size = 32, REFS(24), .element_size = 32, ELEMENT_REFS(8, 24));
    check_alternating(klass, 3, 2, 4 + 3 * 4);
    check_alternating(klass, 1500, 2, 4 + 1500 * 4);
}

TEST(arrays_of_references_after_a_fixed_part, PRECISE | LOOKALIKES, .stress = 1) {
    typedef struct {
        tn_array_header header;
        pair *code;
        void *plain;
        pair *captured[];
    } closure;
    const tn_klass *klass = KLASS(.size = sizeof(closure), REFS(offsetof(closure, code)),
                                  .element_size = 8, ELEMENT_REFS(0));
    closure *object = new_array(klass, 5);
    TN_ROOTS(mutator, &object);
    TN_STORE(mutator, object, code, new_pair(99));
    void *plain = object->plain = object->code;
    FOR(i, 5) TN_STORE(mutator, object, captured[i], new_pair(i));
    shake();
    CHECK(is_pair(object->code, 99));
    CHECK_EQ(object->plain, plain);
    FOR(i, 5) CHECK(is_pair(object->captured[i], i));
}

TEST(arrays_of_plain_data_are_not_traced, PRECISE | LOOKALIKES | COLLECTS) {
    const tn_klass *klass = KLASS(.size = 16, .element_size = 8);
    vector *numbers = new_array(klass, 1);
    TN_ROOTS(mutator, &numbers);
    void *address = new_bytes(MIB);
    numbers->at[0] = address;
    collect_full();
    CHECK_EQ(numbers->at[0], address);
    CHECK_THAT(stats().used, <, MIB);
}

/* ---- Tag and union ---- */

enum { NIL, INTEGER, TABLE = 5, STRING = 200 };

typedef struct {
    void *payload;
    uint8_t tag;
} value;

typedef struct {
    tn_array_header header;
    value first, rest[];
} table;

static table *new_table(size_t length) {
    return new_array(KLASS(.size = sizeof(table), .element_size = sizeof(value),
                           TAGGED({offsetof(table, first.payload), offsetof(table, first.tag)}),
                           ELEMENT_TAGGED({offsetof(value, payload), offsetof(value, tag)}),
                           REFERENCE_TAGS(TABLE, STRING)),
                     length);
}

static void set(table *holder, value *slot, void *payload, uint8_t tag) {
    tn_store_tagged(mutator, holder, &slot->payload, payload, &slot->tag, tag);
}

TEST(an_integer_payload_that_equals_a_live_address_is_left_alone, STRICT, .stress = 1) {
    static const size_t lengths[] = {3, 5000};
    FOR(i, 4) { /* Small and large, young and old. */
        size_t last = lengths[i % 2] - 1;
        table *holder = new_table(last + 1);
        TN_ROOTS(mutator, &holder);
        if (i >= 2) collect_full();
        pair *target = new_pair(1);
        set(holder, &holder->first, target, TABLE);
        set(holder, &holder->rest[0], target, INTEGER);
        set(holder, &holder->rest[last], target, STRING);
        collect_young();
        CHECK_EQ(holder->first.payload != target, moves());
        shake();
        CHECK(is_pair(holder->first.payload, 1));
        CHECK_EQ(holder->rest[0].payload, target);
        CHECK_EQ(holder->rest[last].payload, holder->first.payload);
    }
}

TEST(a_logged_slot_may_stop_being_a_reference, STRICT, .stress = 1) {
    table *holder = new_table(1);
    TN_ROOTS(mutator, &holder);
    collect_full();
    pair *target = new_pair(1);
    set(holder, &holder->rest[0], target, TABLE);
    set(holder, &holder->rest[0], target, INTEGER);
    shake();
    CHECK_EQ(holder->rest[0].payload, target);
}

TEST(a_tagged_value_is_stored_as_a_struct, PRECISE, .stress = 1) {
    table *holder = new_table(2);
    TN_ROOTS(mutator, &holder);
    collect_full();
    TN_STORE(mutator, holder, rest[1], ((value){new_pair(4), STRING}));
    shake();
    CHECK(is_pair(holder->rest[1].payload, 4));
}

TEST(a_tag_may_lie_in_the_host_bits, STRICT, .stress = 1) {
    const tn_klass *klass =
        KLASS(.size = sizeof(pair), REFERENCE_TAGS(TABLE),
              TAGGED({offsetof(pair, head), offsetof(tn_header, host)}));
    pair *reference = new_object(klass), *integer = NULL;
    TN_ROOTS(mutator, &reference, &integer);
    integer = new_object(klass);
    pair *target = new_pair(3);
    tn_store_tagged(mutator, reference, &reference->head, target, &reference->header.host, TABLE);
    tn_store_tagged(mutator, integer, &integer->head, target, &integer->header.host, INTEGER);
    shake();
    CHECK(is_pair(reference->head, 3));
    CHECK_EQ(integer->head, target);
}

/* ---- Trace callbacks ---- */

typedef struct {
    tn_header header;
    pair *described;
    uintptr_t inverted; /* A reference in a form that only the host knows. */
    pair *twice;
    pair **side;
    size_t side_count;
} irregular;

static atomic_int tracing;

static void trace_irregular(tn_visitor *visitor, void *object, void *data) {
    CHECK_EQ(data, &tracing);
    CHECK_EQ(tracing++, 0);
    irregular *self = object;
    if (self->inverted) {
        uintptr_t temporary = ~self->inverted;
        tn_visit(visitor, &temporary);
        self->inverted = ~temporary;
    }
    tn_visit(visitor, &self->twice);
    tn_visit(visitor, &self->twice);
    tn_visit_range(visitor, self->side, self->side_count);
    tracing--;
}

static const tn_klass *irregular_klass(void) {
    return KLASS(.name = "irregular", .size = sizeof(irregular), .trace = trace_irregular,
                 REFS(offsetof(irregular, described)), .data = &tracing);
}

TEST(a_callback_reports_temporaries_and_a_slot_twice, PRECISE, .stress = 1) {
    pair *garbage = new_list(20);
    irregular *object = NULL;
    TN_ROOTS(mutator, &garbage, &object);
    object = new_object(irregular_klass());
    FOR(round, 3) {
        TN_STORE(mutator, object, described, new_pair(round));
        TN_STORE(mutator, object, twice, new_pair(round + 10));
        pair *hidden = new_pair(round + 20);
        tn_barrier_object(mutator, object);
        object->inverted = ~(uintptr_t)hidden;
        if (round == 2) garbage = NULL;
        shake();
        CHECK(is_pair(object->described, round));
        CHECK(is_pair(object->twice, round + 10));
        CHECK(is_pair((pair *)~object->inverted, round + 20));
    }
}

TEST(a_callback_follows_a_buffer_that_the_host_reallocates, PRECISE, .stress = 3) {
    irregular *object = new_object(irregular_klass());
    TN_ROOTS(mutator, &object);
    collect_full();
    FOR(i, 120) {
        pair *item = new_pair(i), **grown = calloc(i + 1, sizeof *grown);
        FOR(j, i) grown[j] = object->side[j];
        FOR(j, i) object->side[j] = (pair *)POISON;
        free(object->side);
        object->side = grown;
        object->side_count++;
        if (i / 20 % 2) {
            tn_barrier_object(mutator, object);
            grown[i] = item;
        } else {
            tn_store(mutator, object, &grown[i], item);
        }
        if (i % 10 == 9) collect_young();
    }
    shake();
    FOR(i, 120) CHECK(is_pair(object->side[i], i));
}

TEST(callbacks_run_one_at_a_time, PRECISE | COLLECTS, .generations = "-Xmn16m") {
    enum { OBJECTS = 60000 };
    const tn_klass *klass = irregular_klass();
    vector *all = new_vector(OBJECTS);
    TN_ROOTS(mutator, &all);
    FOR(i, OBJECTS) {
        TN_STORE(mutator, all, at[i], new_object(klass));
        TN_STORE(mutator, (irregular *)all->at[i], twice, new_pair(i));
    }
    collect_young();
    collect_full();
    FOR(i, OBJECTS) CHECK(is_pair(((irregular *)all->at[i])->twice, i));
}

static void report_ambiguous(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    tn_visit_ambiguous(visitor, object, 16);
}

TEST(a_callback_may_not_report_ambiguous_words, COLLECTS, .aborts = "tn_visit_ambiguous") {
    void *object = new_object(KLASS(.size = 16, .trace = report_ambiguous));
    TN_ROOTS(mutator, &object);
    collect_full();
}
