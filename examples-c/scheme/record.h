/* Records are the types that have no tag of their own. A record is laid out as a closure: its code
 * is its type, and what it captures are its fields. No argument count fits that code, so only the
 * slow path of a call has to tell the two apart. */
#ifndef SCHEME_RECORD_H
#define SCHEME_RECORD_H

#include "bytecode.h"
#include "memory.h"

#define RECORD_TYPE(type_name) {.name = type_name, .exact_count = -1}

INLINE bool is_record(value v) {
    return has_tag(v, TAG_CLOSURE) && !as_closure(v)->code->instructions;
}

INLINE bool is_record_of(value v, const code *type) {
    return has_tag(v, TAG_CLOSURE) && as_closure(v)->code == type;
}

INLINE bool is_procedure(value v) {
    return (has_tag(v, TAG_CLOSURE) && !is_record(v)) || has_kind(v, KIND_PRIMITIVE);
}

/* Each field starts as the fixnum 0. */
INLINE value make_record(const code *type, size_t field_count) {
    closure *result = new_closure(field_count);
    result->code = type;
    return tagged(result, TAG_CLOSURE);
}

INLINE value field(value record, int index) { return as_closure(record)->captured[index]; }

INLINE void set_field(value record, int index, value v) {
    store(as_closure(record), &as_closure(record)->captured[index], v);
}

#endif
