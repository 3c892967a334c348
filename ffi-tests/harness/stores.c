#include "stores.h"

#define FORM(name) void name(vector *holder, size_t index, void *value)

FORM(plain_store) { holder->at[index] = value; }

FORM(store_function) { tn_store(mutator, holder, &holder->at[index], value); }

FORM(store_macro) { TN_STORE(mutator, holder, at[index], value); }

FORM(slot_barrier) {
    tn_barrier(mutator, holder, &holder->at[index]);
    holder->at[index] = value;
}

FORM(range_barrier) {
    tn_barrier_range(mutator, holder, holder->at, (index + 1) * sizeof(void *));
    holder->at[index] = value;
}

FORM(object_barrier) {
    tn_barrier_object(mutator, holder);
    holder->at[index] = value;
}

FORM(bulk_copy) { tn_copy(mutator, holder, &holder->at[index], &value, sizeof value); }

FORM(bulk_fill) { tn_fill(mutator, holder, &holder->at[index], value, 1); }

FORM(compare_and_swap) {
    void *held = holder->at[index], *expected = holder;
    CHECK(!tn_compare_and_swap(mutator, holder, &holder->at[index], &expected, value));
    CHECK(expected == held && holder->at[index] == held);
    CHECK(tn_compare_and_swap(mutator, holder, &holder->at[index], &expected, value));
}
