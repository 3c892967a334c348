/* All that the interpreter asks of a collector. The glue header adds the inline half:
 *
 *   new_pair, new_box, new_flonum, new_symbol, new_closure, new_vector, new_string
 *       May collect. Fill the object with plain stores before the next allocation.
 *   store(object, slot, value)
 *       Every later store of a value into an object.
 *
 * The roots are the C stack, which is scanned conservatively, and the two arrays in roots.h. */
#ifndef SCHEME_MEMORY_H
#define SCHEME_MEMORY_H

#include "value.h"

void memory_start(void);
void memory_print_stats(void);
_Noreturn void memory_exhausted(void);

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
