/* Symbols, weak cells and finalizers on Boehm. It has no ephemerons, so a datum or a finalizer's
 * procedure is held strongly, and one that refers to its key keeps that alive. */
#include <string.h>

#include "objects.h"
#include "weak_table.h"

/* Boehm scans static variables. Both are 0 until their first use. */
static value symbols, due;

typedef struct {
    const char *bytes;
    size_t length;
} spelling;

static bool is_spelled(value key, const void *wanted) {
    const spelling *name = wanted;
    const symbol *known = as_symbol(key);
    return known->header.length == name->length && !memcmp(known->bytes, name->bytes, name->length);
}

value intern(const char *bytes, size_t length) {
    if (!symbols) symbols = make_weak_table();
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) hash = hash * 31 + (unsigned char)bytes[i];
    value entry = weak_table_find(symbols, hash, is_spelled, &(spelling){bytes, length});
    if (entry != FALSE) return weak_cell_key(entry);
    symbol *made = allocate(sizeof(symbol) + length, GC_I_PTRFREE);
    made->header.length = length;
    made->identifier = NULL;
    memcpy(made->bytes, bytes, length);
    weak_table_add(symbols, hash, tagged(made, TAG_SYMBOL), FALSE);
    return tagged(made, TAG_SYMBOL);
}

uint32_t hash_object(void *object) { return hash_word((uintptr_t)object); }

/* A cell is a pair of the key and the datum. The key is negated, which hides it and keeps 0. */
static value new_cell(value key, value datum, int (*register_link)(void **, const void *)) {
    value cell = cons(0, datum);
    as_pair(cell)->car = -(uintptr_t)key;
    if (is_object(key) && register_link((void **)as_pair(cell), as_object(key)) == GC_NO_MEMORY)
        memory_exhausted();
    return cell;
}

value new_weak_cell(value key) { return new_cell(key, 0, GC_general_register_disappearing_link); }
value new_ephemeron(value key, value datum) { return new_cell(key, datum, GC_register_long_link); }
value weak_cell_key(value cell) { return -(uintptr_t)car(cell); }
value ephemeron_datum(value cell) { return cdr(cell); }
void set_ephemeron_datum(value cell, value datum) { as_pair(cell)->cdr = datum; }

/* An object has one finalizer, whose data is (tag . procedures), the oldest procedure first. */
static void make_due(void *object, void *data) {
    value revived = tagged(object, as_integer(car((value)data)));
    for (value rest = cdr((value)data); rest != NIL; rest = cdr(rest))
        due = cons(cons(car(rest), revived), due);
}

void add_finalizer(value object, value procedure) {
    value added = cons(procedure, NIL), data = cons(fixnum(tag_of(object)), added);
    void *earlier = NULL;
    GC_register_finalizer_no_order(as_object(object), make_due, (void *)data, NULL, &earlier);
    if (!earlier) return;
    value last = (value)earlier;
    while (cdr(last) != NIL) last = cdr(last);
    as_pair(last)->cdr = added;
    as_pair(data)->cdr = cdr((value)earlier);
}

value next_due_finalizer(void) {
    if (!due) GC_invoke_finalizers();
    if (!due) return FALSE;
    value first = car(due);
    due = cdr(due);
    return first;
}
