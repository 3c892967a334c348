/* Primitives for equality, lists, vectors, output and errors. */
#include "primitives.h"

#include "identifier.h"
#include "printer.h"
#include "record.h"
#include "roots.h"

PRIMITIVE(eqv_p) { return boolean(is_eqv(args[0], args[1])); }
PRIMITIVE(equal_p) { return boolean(is_equal(args[0], args[1])); }
PRIMITIVE(procedure_p) { return boolean(is_procedure(args[0])); }
PRIMITIVE(list_p) { return boolean(list_length(args[0]) >= 0); }

PRIMITIVE(list) { return make_list(args, count); }
PRIMITIVE(length) { return fixnum(expect_list_length(who, args[0])); }

PRIMITIVE(reverse) {
    expect_list_length(who, args[0]);
    value reversed = NIL;
    for (value rest = args[0]; rest != NIL; rest = cdr(rest)) reversed = cons(car(rest), reversed);
    return reversed;
}

static value copy_onto(value items, value tail) {
    if (items == NIL) return tail;
    value first = cons(car(items), tail), last = first;
    for (items = cdr(items); items != NIL; items = cdr(items)) {
        value next = cons(car(items), tail);
        /* That allocation may have made `last` old. */
        store(as_pair(last), &as_pair(last)->cdr, next);
        last = next;
    }
    return first;
}

PRIMITIVE(append) {
    value result = count ? args[count - 1] : NIL;
    for (intptr_t i = count - 2; i >= 0; i--) {
        expect_list_length(who, args[i]);
        result = copy_onto(args[i], result);
    }
    return result;
}

PRIMITIVE(memv) {
    for (value rest = args[1]; rest != NIL; rest = cdr(rest))
        if (is_eqv(args[0], expect_pair(who, rest)->car)) return rest;
    return FALSE;
}

PRIMITIVE(filled_vector) {
    return make_vector(expect_size(who, args[0]), count > 1 ? args[1] : fixnum(0));
}

PRIMITIVE(vector_of_list) { return list_to_vector(args[0], expect_list_length(who, args[0])); }

PRIMITIVE(display) {
    print_value(stdout, args[0], STYLE_DISPLAY);
    return UNSPECIFIED;
}

PRIMITIVE(write_datum) {
    print_value(stdout, args[0], STYLE_WRITE);
    return UNSPECIFIED;
}

PRIMITIVE(raise_error) {
    begin_error();
    print_value(stderr, args[0], has_tag(args[0], TAG_STRING) ? STYLE_DISPLAY : STYLE_BRIEF);
    for (intptr_t i = 1; i < count; i++) {
        fputc(' ', stderr);
        print_value(stderr, args[i], STYLE_BRIEF);
    }
    end_error();
}

const primitive core_primitives[] = {
    {"eqv?", eqv_p, 2, 2},
    {"equal?", equal_p, 2, 2},
    {"list?", list_p, 1, 1},
    {"procedure?", procedure_p, 1, 1},
    {"list", list, 0, ANY},
    {"length", length, 1, 1},
    {"reverse", reverse, 1, 1},
    {"append", append, 0, ANY},
    {"memv", memv, 2, 2},
    {"%memv", memv, 2, 2}, /* for `case`, which must survive a program's own memv */
    {"make-vector", filled_vector, 1, 2},
    {"list->vector", vector_of_list, 1, 1},
    {"apply", NULL, 2, ANY},
    {"display", display, 1, 1},
    {"write", write_datum, 1, 1},
    {"error", raise_error, 1, ANY},
    {0},
};

static void define_all(const primitive *table) {
    for (; table->name; table++) {
        int slot = identifier_named(table->name)->global_slot;
        roots.statics[slot] = IMMEDIATE(KIND_PRIMITIVE, table);
    }
}

void primitives_start(void) {
    define_all(core_primitives);
    define_all(number_primitives);
    define_all(string_primitives);
    define_all(weak_primitives);
}
