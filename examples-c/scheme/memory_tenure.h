/* Allocation and stores on Tenure. Include memory.h, not this file. */

extern struct memory {
    tn_heap *heap;
    tn_mutator *mutator;
    const tn_klass *pair, *box, *flonum, *symbol, *closure, *vector, *string;
} memory;

INLINE pair *new_pair(void) { return allocated(TN_NEW(memory.mutator, pair, memory.pair)); }
INLINE box *new_box(void) { return allocated(TN_NEW(memory.mutator, box, memory.box)); }
INLINE flonum *new_flonum(void) { return allocated(TN_NEW(memory.mutator, flonum, memory.flonum)); }

INLINE closure *new_closure(size_t captured_count) {
    return allocated(tn_alloc_array(memory.mutator, memory.closure, captured_count));
}

INLINE vector *new_vector(size_t length) {
    return allocated(tn_alloc_array(memory.mutator, memory.vector, length));
}

INLINE string *new_string(size_t length) {
    return allocated(tn_alloc_array(memory.mutator, memory.string, length));
}

INLINE void store(void *object, value *slot, value v) {
    tn_store(memory.mutator, object, slot, (void *)v);
}
