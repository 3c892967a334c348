#include "objects.h"

#include <string.h>

#include "errors.h"

value make_string(const char *bytes, size_t length) {
    string *result = new_string(length);
    if (length) memcpy(result->bytes, bytes, length);
    return tagged(result, TAG_STRING);
}

value make_vector(size_t length, value fill) {
    vector *result = new_vector(length);
    for (size_t i = 0; i < length; i++) result->at[i] = fill;
    return tagged(result, TAG_VECTOR);
}

value make_list(const value *items, size_t count) {
    value list = NIL;
    while (count) list = cons(items[--count], list);
    return list;
}

value list_to_vector(value list, size_t length) {
    vector *result = new_vector(length);
    for (size_t i = 0; i < length; i++, list = cdr(list)) result->at[i] = car(list);
    return tagged(result, TAG_VECTOR);
}

/* Brent's cycle test: a walk that loops comes back to a landmark moved at each power of two. */
static bool has_looped(value position, size_t steps, value *landmark) {
    if (position == *landmark) return true;
    if ((steps & (steps - 1)) == 0) *landmark = position;
    return false;
}

intptr_t list_length(value list) {
    intptr_t length = 0;
    for (value landmark = NIL; is_pair(list); list = cdr(list))
        if (has_looped(list, length++, &landmark)) return LIST_CIRCULAR;
    return list == NIL ? length : LIST_DOTTED;
}

int compare_strings(const string *left, const string *right) {
    size_t left_length = left->header.length, right_length = right->header.length;
    size_t shared = left_length < right_length ? left_length : right_length;
    int order = memcmp(left->bytes, right->bytes, shared);
    return order ? order : (left_length > right_length) - (left_length < right_length);
}

bool is_eqv(value left, value right) {
    if (left == right) return true;
    if (!is_flonum(left) || !is_flonum(right)) return false;
    return memcmp(&(double){as_double(left)}, &(double){as_double(right)}, sizeof(double)) == 0;
}

static bool vectors_equal(const vector *left, const vector *right) {
    if (left->header.length != right->header.length) return false;
    for (size_t i = 0; i < left->header.length; i++)
        if (!is_equal(left->at[i], right->at[i])) return false;
    return true;
}

bool is_equal(value left, value right) {
    if (c_stack_is_low()) fail("equal?: the data is circular or nested too deeply");
    value left_landmark = NIL, right_landmark = NIL;
    bool left_loops = false, right_loops = false;
    for (size_t steps = 0; left != right && is_pair(left) && is_pair(right); steps++) {
        if (!is_equal(car(left), car(right))) return false;
        left_loops |= has_looped(left, steps, &left_landmark);
        right_loops |= has_looped(right, steps, &right_landmark);
        if (left_loops && right_loops) fail("equal?: both lists are circular");
        left = cdr(left);
        right = cdr(right);
    }
    if (is_eqv(left, right)) return true;
    if (tag_of(left) != tag_of(right)) return false;
    if (has_tag(left, TAG_STRING)) return compare_strings(as_string(left), as_string(right)) == 0;
    return has_tag(left, TAG_VECTOR) && vectors_equal(as_vector(left), as_vector(right));
}
