/* Procedures written in C, and the argument checks that they share with the VM. */
#ifndef SCHEME_PRIMITIVES_H
#define SCHEME_PRIMITIVES_H

#include "errors.h"
#include "objects.h"

/* `who` is the primitive's name. `args` is on the VM's stack, where the collector updates it. */
#define PRIMITIVE(name)                                                             \
    static value name(MAYBE_UNUSED const char *who, MAYBE_UNUSED const value *args, \
                      MAYBE_UNUSED intptr_t count)
#define MAYBE_UNUSED __attribute__((unused))

typedef struct {
    const char *name;
    /* NULL for apply, which the VM does itself. */
    value (*function)(const char *who, const value *args, intptr_t count);
    int least, most;
} primitive;

enum { ANY = INT32_MAX };

/* Each ends with a NULL name. */
extern const primitive core_primitives[], number_primitives[], string_primitives[],
    weak_primitives[];

/* The rest of the library, in Scheme. */
extern const char prelude[];

void primitives_start(void);

INLINE const primitive *as_primitive(value v) { return (const primitive *)payload_of(v); }

INLINE intptr_t expect_integer(const char *who, value v) {
    if (UNLIKELY(!is_fixnum(v))) fail_type(who, "an integer", v);
    return as_integer(v);
}

INLINE size_t expect_index(const char *who, value v, size_t end) {
    size_t index = expect_integer(who, v);
    if (UNLIKELY(index >= end)) fail_with(v, "%s: out of range:", who);
    return index;
}

INLINE size_t expect_size(const char *who, value v) {
    return expect_index(who, v, (size_t)FIXNUM_MAX + 1);
}

INLINE pair *expect_pair(const char *who, value v) {
    if (UNLIKELY(!is_pair(v))) fail_type(who, "a pair", v);
    return as_pair(v);
}

INLINE vector *expect_vector(const char *who, value v) {
    if (UNLIKELY(!has_tag(v, TAG_VECTOR))) fail_type(who, "a vector", v);
    return as_vector(v);
}

INLINE intptr_t expect_list_length(const char *who, value v) {
    intptr_t length = list_length(v);
    if (length < 0) fail_type(who, "a list", v);
    return length;
}

#endif
