/* All that the interpreter asks of a collector. The glue header adds the inline half:
 *
 *   new_pair, new_box, new_flonum, new_closure, new_vector, new_string
 *       May collect. Fill the object with plain stores before the next allocation.
 *   store(object, slot, value)
 *       Every later store of a value into an object.
 *
 * The roots are the C stack, which is scanned conservatively, and the two arrays in roots.h. */
#ifndef SCHEME_MEMORY_H
#define SCHEME_MEMORY_H

#include "value.h"

void memory_start(void);
void memory_collect(void);
void memory_print_stats(void);
_Noreturn void memory_exhausted(void);

/* The one symbol with this name. A symbol that nothing refers to is collected. */
value intern(const char *bytes, size_t length);

/* Stays the same for the object's life. */
uint32_t hash_object(void *object);

/* A weak cell has a key, which is never 0 and which it does not keep alive. Its key reads as 0
 * once it is collected: before finalizers run for a plain cell, and after them for an ephemeron.
 * An ephemeron also has a datum, which lives as long as the key. */
value new_weak_cell(value key);
value new_ephemeron(value key, value datum);
value weak_cell_key(value cell);
value ephemeron_datum(value cell);
void set_ephemeron_datum(value cell, value datum);

/* Makes (procedure . object) due once `object` is unreachable. */
void add_finalizer(value object, value procedure);
/* Takes one such pair, or gives FALSE if none is due. */
value next_due_finalizer(void);

INLINE void *allocated(void *object) {
    if (UNLIKELY(!object)) memory_exhausted();
    return object;
}

#ifdef SCHEME_BOEHM
#include "memory_boehm.h"
#else
#include "memory_tenure.h"
#endif

#endif
