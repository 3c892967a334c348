/* Symbols, weak cells and finalizers on Tenure. */
#include "objects.h"

value intern(const char *bytes, size_t length) {
    return tagged(allocated(tn_intern(memory.mutator, memory.symbol, bytes, length)), TAG_SYMBOL);
}

uint32_t hash_object(void *object) { return tn_hash(memory.mutator, object); }

static value new_reference(tn_strength strength, value key, value datum) {
    void *made = tn_ref_new(memory.mutator, strength, (void *)key, (void *)datum, NULL);
    return tagged(allocated(made), TAG_WEAK_CELL);
}

value new_weak_cell(value key) { return new_reference(TN_REF_WEAK, key, 0); }
value new_ephemeron(value key, value datum) { return new_reference(TN_REF_EPHEMERON, key, datum); }
value weak_cell_key(value cell) { return (value)tn_ref_get(memory.mutator, as_object(cell)); }
value ephemeron_datum(value cell) { return (value)tn_ref_value(memory.mutator, as_object(cell)); }

void set_ephemeron_datum(value cell, value datum) {
    tn_ref_set_value(memory.mutator, as_object(cell), (void *)datum);
}

/* Not a root: nothing collects between the finalizer that sets it and the read. */
static value due;

static void take_finalizer(tn_mutator *mutator, void *object, void *handle) {
    value cell = (value)tn_handle_get(handle);
    tn_handle_free(mutator, handle);
    due = cons(ephemeron_datum(cell), weak_cell_key(cell));
    tn_keep_alive(object);
}

/* An ephemeron holds the procedure, which can then refer to the object and still let it die. */
void add_finalizer(value object, value procedure) {
    value cell = new_ephemeron(object, procedure);
    tn_handle *handle = allocated(tn_handle_new(memory.mutator, (void *)cell));
    if (!tn_finalizer_add(memory.mutator, as_object(object), take_finalizer, handle))
        memory_exhausted();
}

value next_due_finalizer(void) { return tn_finalizers_run(memory.mutator, 1) ? due : FALSE; }
