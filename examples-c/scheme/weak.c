/* Primitives for weak boxes, weak tables, finalizers and collection. Keys are compared as by eq?,
 * and one that is not an object, such as an integer, is never collected. */
#include "primitives.h"
#include "weak_table.h"

/* Stands for the fixnum 0 in a weak cell, where 0 means collected. Programs never see it. */
#define ZERO_KEY IMMEDIATE(KIND_UNBOUND, 0)

static const code weak_box_type = RECORD_TYPE("weak-box");

static value as_key(value v) { return v ? v : ZERO_KEY; }

static uint32_t hash_key(value key) {
    return is_object(key) ? hash_object(as_object(key)) : hash_word(key);
}

static bool is_same_key(value key, const void *wanted) { return key == *(const value *)wanted; }

static value expect_table(const char *who, value v) {
    if (!is_record_of(v, &weak_table_type)) fail_type(who, "a weak table", v);
    return v;
}

static value find_entry(const char *who, value table, value key) {
    return weak_table_find(expect_table(who, table), hash_key(key), is_same_key, &key);
}

PRIMITIVE(make_box) {
    value made = make_record(&weak_box_type, 1);
    set_field(made, 0, new_weak_cell(as_key(args[0])));
    return made;
}

PRIMITIVE(box_p) { return boolean(is_record_of(args[0], &weak_box_type)); }

/* Once the value is collected, gives the second argument or #f. */
PRIMITIVE(box_value) {
    if (!is_record_of(args[0], &weak_box_type)) fail_type(who, "a weak box", args[0]);
    value key = weak_cell_key(field(args[0], 0));
    if (!key) return count > 1 ? args[1] : FALSE;
    return key == ZERO_KEY ? fixnum(0) : key;
}

PRIMITIVE(make_table) { return make_weak_table(); }
PRIMITIVE(table_p) { return boolean(is_record_of(args[0], &weak_table_type)); }
PRIMITIVE(table_count) { return fixnum(weak_table_prune(expect_table(who, args[0]))); }

/* For a key that is absent, gives the third argument or #f. */
PRIMITIVE(table_ref) {
    value entry = find_entry(who, args[0], as_key(args[1]));
    if (entry != FALSE) return ephemeron_datum(entry);
    return count > 2 ? args[2] : FALSE;
}

PRIMITIVE(table_set) {
    value key = as_key(args[1]), entry = find_entry(who, args[0], key);
    if (entry != FALSE) set_ephemeron_datum(entry, args[2]);
    else weak_table_add(args[0], hash_key(key), key, args[2]);
    return UNSPECIFIED;
}

PRIMITIVE(register_finalizer) {
    if (!is_object(args[0])) fail_type(who, "an object that can be collected", args[0]);
    if (!is_procedure(args[1])) fail_type(who, "a procedure", args[1]);
    add_finalizer(args[0], args[1]);
    return UNSPECIFIED;
}

PRIMITIVE(next_due) { return next_due_finalizer(); }

PRIMITIVE(collect) {
    memory_collect();
    return UNSPECIFIED;
}

const primitive weak_primitives[] = {
    {"make-weak-box", make_box, 1, 1},
    {"weak-box?", box_p, 1, 1},
    {"weak-box-value", box_value, 1, 2},
    {"make-weak-table", make_table, 0, 0},
    {"weak-table?", table_p, 1, 1},
    {"weak-table-count", table_count, 1, 1},
    {"weak-table-ref", table_ref, 2, 3},
    {"weak-table-set!", table_set, 3, 3},
    {"register-finalizer!", register_finalizer, 2, 2},
    {"%next-due-finalizer", next_due, 0, 0},
    {"collect", collect, 0, 0},
    {0},
};
