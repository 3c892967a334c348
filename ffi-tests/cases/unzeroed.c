/* Allocation that leaves the filling to the host. */
#include "harness.h"

#include <dlfcn.h>

static void check_unzeroed(void *(*allocate)(tn_mutator *, const tn_klass *),
                           void *(*allocate_array)(tn_mutator *, const tn_klass *, size_t)) {
    pair *list = NULL;
    vector *array = NULL;
    TN_ROOTS(mutator, &list, &array);
    FOR(i, 300) {
        pair *link = allocate(mutator, pair_klass);
        link->head = NULL, link->tail = list, link->value = i + 1;
        list = link;
        array = allocate_array(mutator, vector_klass, i * 20);
        FOR(at, i * 20) array->at[at] = list;
    }
    shake();
    CHECK(is_list(list, 300) && tn_is(array, vector_klass));
    CHECK_EQ(tn_array_length(array), 299 * 20);
    FOR(at, 299 * 20) CHECK_EQ(array->at[at], list);
    CHECK_REFUSED(allocate_array(mutator, pair_klass, 1), "not an array");
}

static void *inline_object(tn_mutator *mutator, const tn_klass *klass) {
    return tn_alloc_unzeroed(mutator, klass);
}

static void *inline_array(tn_mutator *mutator, const tn_klass *klass, size_t length) {
    return tn_alloc_array_unzeroed(mutator, klass, length);
}

TEST(objects_that_the_host_fills_survive, PRECISE, .stress = 20) {
    check_unzeroed(inline_object, inline_array);
    check_unzeroed(dlsym(RTLD_DEFAULT, "tn_alloc_unzeroed"),
                   dlsym(RTLD_DEFAULT, "tn_alloc_array_unzeroed"));
}

TEST(a_large_array_is_zeroed_unless_it_is_plain_and_the_host_says_not_to, FREES) {
    FOR(round, 6) {
        bytes *plain = tn_alloc_array_unzeroed(mutator, bytes_klass, MIB);
        CHECK_EQ(tn_array_length(plain), MIB);
        memset(plain->at, 0xFF, MIB);
        collect_full();
        if (round % 2)
            CHECK(is_zero(((bytes *)new_array(bytes_klass, MIB))->at, MIB));
        else
            CHECK(is_zero(((vector *)tn_alloc_array_unzeroed(mutator, vector_klass, MIB / 8))->at, MIB));
    }
}
