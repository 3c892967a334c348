/* Constructors, and the walks over data that several files share. */
#ifndef SCHEME_OBJECTS_H
#define SCHEME_OBJECTS_H

#include "memory.h"

INLINE value cons(value head, value tail) {
    pair *result = new_pair();
    result->car = head;
    result->cdr = tail;
    return tagged(result, TAG_PAIR);
}

INLINE value make_flonum(double number) {
    flonum *result = new_flonum();
    result->number = number;
    return tagged(result, TAG_FLONUM);
}

value make_string(const char *bytes, size_t length);
value make_vector(size_t length, value fill);
/* `items` must be roots, since each pair may move them. */
value make_list(const value *items, size_t count);
value list_to_vector(value list, size_t length);

enum { LIST_DOTTED = -1, LIST_CIRCULAR = -2 };
/* The length of a proper list, or one of the two codes above. */
intptr_t list_length(value list);

bool is_eqv(value left, value right);
bool is_equal(value left, value right);
/* Less than, equal to or greater than zero, as memcmp. */
int compare_strings(const string *left, const string *right);

#endif
