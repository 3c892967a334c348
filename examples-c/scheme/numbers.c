#include "numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "primitives.h"

static double expect_real(const char *who, value v) {
    if (is_fixnum(v)) return as_integer(v);
    if (!is_flonum(v)) fail_type(who, "a number", v);
    return as_double(v);
}

value arithmetic(char operator, value left, value right) {
    const char who[] = {operator, 0};
    if (operator == '/' && right == fixnum(0)) fail("/: division by zero");
    if (is_fixnum(left | right)) {
        intptr_t x = as_integer(left), y = as_integer(right), product;
        if (operator == '+') return checked_fixnum(who, x + y);
        if (operator == '-') return checked_fixnum(who, x - y);
        if (__builtin_mul_overflow(x, y, &product)) product = INTPTR_MAX;
        if (operator == '*') return checked_fixnum(who, product);
        if (x % y == 0) return checked_fixnum(who, x / y);
    }
    double x = expect_real(who, left), y = expect_real(who, right);
    switch (operator) {
    case '+': return make_flonum(x + y);
    case '-': return make_flonum(x - y);
    case '*': return make_flonum(x * y);
    default: return make_flonum(x / y);
    }
}

double compare_numbers(const char *who, value left, value right) {
    double x = expect_real(who, left), y = expect_real(who, right);
    if (x != y) return x - y;
    if (!is_fixnum(left) && !is_fixnum(right)) return 0;
    /* A double cannot tell large integers apart. */
    return (is_fixnum(left) ? as_integer(left) : (intptr_t)x) -
           (is_fixnum(right) ? as_integer(right) : (intptr_t)y);
}

static void format_integer(char *text, intptr_t number, int radix) {
    char digits[64];
    int count = 0;
    if (number < 0) *text++ = '-';
    for (intptr_t rest = labs(number); rest || !count; rest /= radix)
        digits[count++] = "0123456789abcdef"[rest % radix];
    while (count) *text++ = digits[--count];
    *text = 0;
}

numeral format_number(value number, int radix) {
    numeral result;
    if (is_fixnum(number)) {
        format_integer(result.text, as_integer(number), radix);
        return result;
    }
    double real = as_double(number);
    if (isnan(real)) return (numeral){"+nan.0"};
    if (isinf(real)) return real > 0 ? (numeral){"+inf.0"} : (numeral){"-inf.0"};
    /* Seventeen digits always read back the same; use fewer where they do too. */
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, real);
        if (strtod(result.text, NULL) == real) break;
    }
    if (!strpbrk(result.text, ".e")) strcat(result.text, ".0");
    return result;
}

bool parse_number(const char *text, value *number) {
    if (!strcmp(text, "+inf.0") || !strcmp(text, "-inf.0") || !strcmp(text, "+nan.0")) {
        *number = make_flonum(strtod(text, NULL));
        return true;
    }
    if (!*text || text[strspn(text, "0123456789+-.eE")]) return false;
    char *end;
    long long integer = strtoll(text, &end, 10);
    if (!*end) {
        *number = integer < FIXNUM_MIN || integer > FIXNUM_MAX ? FALSE : fixnum(integer);
        return true;
    }
    double real = strtod(text, &end);
    if (!*end) *number = make_flonum(real);
    return !*end;
}

/* + - * and /, told apart by name. */
PRIMITIVE(fold) {
    value identity = fixnum(*who == '*' || *who == '/');
    if (count == 1 && *who == '-' && is_flonum(args[0])) return make_flonum(-as_double(args[0]));
    value result = count > 1 ? args[0] : identity;
    for (intptr_t i = count > 1; i < count; i++) result = arithmetic(*who, result, args[i]);
    return result;
}

/* = < > <= and >=: the name lists the outcomes that pass. */
PRIMITIVE(compare) {
    bool holds = true;
    expect_real(who, args[0]);
    for (intptr_t i = 1; i < count; i++) {
        double order = compare_numbers(who, args[i - 1], args[i]);
        holds &= !isnan(order) && strchr(who, order < 0 ? '<' : order > 0 ? '>' : '=');
    }
    return boolean(holds);
}

static bool is_whole(double real) { return isfinite(real) && real == floor(real); }

PRIMITIVE(number_p) { return boolean(is_fixnum(args[0]) || is_flonum(args[0])); }

PRIMITIVE(integer_p) {
    return boolean(is_fixnum(args[0]) || (is_flonum(args[0]) && is_whole(as_double(args[0]))));
}

PRIMITIVE(exact_p) {
    expect_real(who, args[0]);
    return boolean(is_fixnum(args[0]));
}

PRIMITIVE(inexact) { return make_flonum(expect_real(who, args[0])); }

PRIMITIVE(exact) {
    if (is_fixnum(args[0])) return args[0];
    double real = expect_real(who, args[0]);
    if (!is_whole(real)) fail_type(who, "a whole number", args[0]);
    return checked_fixnum(who, fabs(real) < 0x1p62 ? (intptr_t)real : INTPTR_MAX);
}

PRIMITIVE(square_root) {
    double root = sqrt(expect_real(who, args[0]));
    bool is_square = is_fixnum(args[0]) && is_whole(root) &&
                     (intptr_t)root * (intptr_t)root == as_integer(args[0]);
    return is_square ? fixnum(root) : make_flonum(root);
}

PRIMITIVE(expt) {
    if (!is_fixnum(args[0] | args[1]) || args[1] < 0)
        return make_flonum(pow(expect_real(who, args[0]), expect_real(who, args[1])));
    value result = fixnum(1), base = args[0];
    for (intptr_t exponent = as_integer(args[1]); exponent; exponent /= 2) {
        if (exponent % 2) result = arithmetic('*', result, base);
        if (exponent > 1) base = arithmetic('*', base, base);
    }
    return result;
}

#define REAL_FUNCTION(name) \
    PRIMITIVE(real_##name) { return make_flonum(name(expect_real(who, args[0]))); }
#define ROUNDING(name)                                                                      \
    PRIMITIVE(real_##name) {                                                                \
        return is_fixnum(args[0]) ? args[0] : make_flonum(name(expect_real(who, args[0]))); \
    }
REAL_FUNCTION(exp)
REAL_FUNCTION(log)
REAL_FUNCTION(sin)
REAL_FUNCTION(cos)
REAL_FUNCTION(atan)
ROUNDING(floor)
ROUNDING(ceil)
ROUNDING(trunc)
ROUNDING(nearbyint)

const primitive number_primitives[] = {
    {"+", fold, 0, ANY},            {"-", fold, 1, ANY},
    {"*", fold, 0, ANY},            {"/", fold, 1, ANY},
    {"=", compare, 1, ANY},         {"<", compare, 1, ANY},
    {">", compare, 1, ANY},         {"<=", compare, 1, ANY},
    {">=", compare, 1, ANY},        {"number?", number_p, 1, 1},
    {"integer?", integer_p, 1, 1},  {"exact?", exact_p, 1, 1},
    {"exact", exact, 1, 1},         {"inexact->exact", exact, 1, 1},
    {"inexact", inexact, 1, 1},     {"exact->inexact", inexact, 1, 1},
    {"sqrt", square_root, 1, 1},    {"expt", expt, 2, 2},
    {"exp", real_exp, 1, 1},        {"log", real_log, 1, 1},
    {"sin", real_sin, 1, 1},        {"cos", real_cos, 1, 1},
    {"atan", real_atan, 1, 1},      {"floor", real_floor, 1, 1},
    {"ceiling", real_ceil, 1, 1},   {"truncate", real_trunc, 1, 1},
    {"round", real_nearbyint, 1, 1}, {0},
};
