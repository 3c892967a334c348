/* Primitives for characters, strings and symbols. A character is a byte: UTF-8 passes through. */
#include <stdlib.h>
#include <string.h>

#include "numbers.h"
#include "primitives.h"

static string *expect_string(const char *who, value v) {
    if (!has_tag(v, TAG_STRING)) fail_type(who, "a string", v);
    return as_string(v);
}

static unsigned char expect_char(const char *who, value v) {
    if (!has_kind(v, KIND_CHAR)) fail_type(who, "a character", v);
    return payload_of(v);
}

static char *byte_at(const char *who, value text, value index) {
    string *checked = expect_string(who, text);
    return &checked->bytes[expect_index(who, index, checked->header.length)];
}

/* The name lists the outcomes that pass, as in string<=?. */
static value passes(const char *who, int order) {
    return boolean(strchr(who, order < 0 ? '<' : order > 0 ? '>' : '='));
}

PRIMITIVE(char_p) { return boolean(has_kind(args[0], KIND_CHAR)); }
PRIMITIVE(char_to_integer) { return fixnum(expect_char(who, args[0])); }
PRIMITIVE(integer_to_char) { return character(expect_index(who, args[0], 256)); }
PRIMITIVE(char_order) { return passes(who, expect_char(who, args[0]) - expect_char(who, args[1])); }

PRIMITIVE(string_order) {
    return passes(who, compare_strings(expect_string(who, args[0]), expect_string(who, args[1])));
}

PRIMITIVE(string_length) { return fixnum(expect_string(who, args[0])->header.length); }
PRIMITIVE(string_ref) { return character(*byte_at(who, args[0], args[1])); }

PRIMITIVE(string_set) {
    *byte_at(who, args[0], args[1]) = expect_char(who, args[2]);
    return UNSPECIFIED;
}

PRIMITIVE(filled_string) {
    string *result = new_string(expect_size(who, args[0]));
    memset(result->bytes, count > 1 ? expect_char(who, args[1]) : ' ', result->header.length);
    return tagged(result, TAG_STRING);
}

PRIMITIVE(substring) {
    size_t length = expect_string(who, args[0])->header.length;
    size_t end = count > 2 ? expect_index(who, args[2], length + 1) : length;
    size_t start = count > 1 ? expect_index(who, args[1], end + 1) : 0;
    string *result = new_string(end - start);
    memcpy(result->bytes, as_string(args[0])->bytes + start, end - start);
    return tagged(result, TAG_STRING);
}

PRIMITIVE(string_append) {
    size_t length = 0;
    for (intptr_t i = 0; i < count; i++) length += expect_string(who, args[i])->header.length;
    string *result = new_string(length);
    char *end = result->bytes;
    for (intptr_t i = 0; i < count; i++) {
        const string *piece = as_string(args[i]);
        memcpy(end, piece->bytes, piece->header.length);
        end += piece->header.length;
    }
    return tagged(result, TAG_STRING);
}

PRIMITIVE(list_to_string) {
    string *result = new_string(expect_list_length(who, args[0]));
    char *end = result->bytes;
    for (value rest = args[0]; rest != NIL; rest = cdr(rest)) *end++ = expect_char(who, car(rest));
    return tagged(result, TAG_STRING);
}

/* The pointer to the bytes, on the C stack, keeps the string in place while `intern` allocates. */
PRIMITIVE(string_to_symbol) {
    const string *name = expect_string(who, args[0]);
    return intern(name->bytes, name->header.length);
}

PRIMITIVE(symbol_to_string) {
    if (!has_tag(args[0], TAG_SYMBOL)) fail_type(who, "a symbol", args[0]);
    const symbol *name = as_symbol(args[0]);
    return make_string(name->bytes, name->header.length);
}

PRIMITIVE(number_to_string) {
    if (!is_fixnum(args[0]) && !is_flonum(args[0])) fail_type(who, "a number", args[0]);
    intptr_t radix = count > 1 ? expect_integer(who, args[1]) : 10;
    if (radix < 2 || radix > 16 || (radix != 10 && is_flonum(args[0])))
        fail_with(args[1], "%s: unsupported radix:", who);
    numeral digits = format_number(args[0], radix);
    return make_string(digits.text, strlen(digits.text));
}

PRIMITIVE(string_to_number) {
    size_t length = expect_string(who, args[0])->header.length;
    char *text = memcpy(checked_calloc(length + 1, 1), as_string(args[0])->bytes, length);
    value number;
    if (strlen(text) != length || !parse_number(text, &number)) number = FALSE;
    free(text);
    return number;
}

const primitive string_primitives[] = {
    {"char?", char_p, 1, 1},
    {"char->integer", char_to_integer, 1, 1},
    {"integer->char", integer_to_char, 1, 1},
    {"char=?", char_order, 2, 2},
    {"char<?", char_order, 2, 2},
    {"char>?", char_order, 2, 2},
    {"char<=?", char_order, 2, 2},
    {"char>=?", char_order, 2, 2},
    {"string=?", string_order, 2, 2},
    {"string<?", string_order, 2, 2},
    {"string>?", string_order, 2, 2},
    {"string<=?", string_order, 2, 2},
    {"string>=?", string_order, 2, 2},
    {"string-length", string_length, 1, 1},
    {"string-ref", string_ref, 2, 2},
    {"string-set!", string_set, 3, 3},
    {"make-string", filled_string, 1, 2},
    {"substring", substring, 2, 3},
    {"string-copy", substring, 1, 3},
    {"string-append", string_append, 0, ANY},
    {"list->string", list_to_string, 1, 1},
    {"string->symbol", string_to_symbol, 1, 1},
    {"symbol->string", symbol_to_string, 1, 1},
    {"number->string", number_to_string, 1, 2},
    {"string->number", string_to_number, 1, 1},
    {0},
};
