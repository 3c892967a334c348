/* Every way to store into a slot with its barrier. */
#ifndef STORES_H
#define STORES_H

#include "harness.h"

typedef void store_form(vector *holder, size_t index, void *value);

#define EACH_STORE_FORM(APPLY) \
    APPLY(store_function)      \
    APPLY(store_macro)         \
    APPLY(slot_barrier)        \
    APPLY(range_barrier)       \
    APPLY(object_barrier)      \
    APPLY(bulk_copy)           \
    APPLY(bulk_fill)           \
    APPLY(compare_and_swap)

#define DECLARE_STORE_FORM(name) store_form name;
EACH_STORE_FORM(DECLARE_STORE_FORM)

/* The mistake: a store with no barrier. */
store_form plain_store;

#endif
