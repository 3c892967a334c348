/* Tracers keep the references of a short array in a mask of 64 words. */
#include "harness.h"

typedef struct {
    uint64_t number;
    pair *key, *value;
} row;

typedef struct {
    tn_array_header header;
    pair *owner;
    row at[];
} table;

enum { LONGEST = 70 };

/* A hash is appended where the next element would be, so it must not be taken for one. */
static void check_arrays(bool hashed) {
    const tn_klass *table_klass =
        KLASS(.name = "table", .size = sizeof(table), REFS(offsetof(table, owner)),
              .element_size = sizeof(row), ELEMENT_REFS(offsetof(row, key), offsetof(row, value)));
    vector *vectors = NULL, *tables = NULL;
    TN_ROOTS(mutator, &vectors, &tables);
    vectors = new_vector(LONGEST);
    tables = new_vector(LONGEST);
#define VECTOR ((vector *)vectors->at[length])
#define TABLE ((table *)tables->at[length])
    FOR(length, LONGEST) {
        TN_STORE(mutator, vectors, at[length], new_vector(length));
        TN_STORE(mutator, tables, at[length], new_array(table_klass, length));
        TN_STORE(mutator, TABLE, owner, new_pair(length));
        FOR(i, length) {
            TN_STORE(mutator, VECTOR, at[i], new_pair(i));
            TN_STORE(mutator, TABLE, at[i].key, new_pair(2 * i));
            TN_STORE(mutator, TABLE, at[i].value, new_pair(2 * i + 1));
            TABLE->at[i].number = i;
        }
        if (hashed) tn_hash(mutator, VECTOR), tn_hash(mutator, TABLE);
    }
    shake();
    FOR(length, LONGEST) {
        CHECK(is_pair(TABLE->owner, length));
        FOR(i, length) {
            CHECK(is_pair(VECTOR->at[i], i) && TABLE->at[i].number == i);
            CHECK(is_pair(TABLE->at[i].key, 2 * i) && is_pair(TABLE->at[i].value, 2 * i + 1));
        }
    }
}

TEST(arrays_of_every_short_length_keep_their_referents, PRECISE) {
    check_arrays(false);
    check_arrays(true);
}
