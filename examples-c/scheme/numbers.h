/* Numbers are 61-bit integers, whose overflow is an error, and boxed doubles. */
#ifndef SCHEME_NUMBERS_H
#define SCHEME_NUMBERS_H

#include "errors.h"

INLINE value checked_fixnum(const char *who, intptr_t number) {
    if (UNLIKELY(number < FIXNUM_MIN || number > FIXNUM_MAX)) fail("%s: integer overflow", who);
    return fixnum(number);
}

/* `operator` is one of + - * /. A quotient that is not whole is a flonum. May collect. */
value arithmetic(char operator, value left, value right);

/* Compares with zero as `left` does with `right`: NaN if they are unordered. */
double compare_numbers(const char *who, value left, value right);

typedef struct { char text[72]; } numeral;
numeral format_number(value number, int radix);

/* Whether `text` is a decimal numeral. Gives FALSE for an integer out of range. May collect. */
bool parse_number(const char *text, value *number);

#endif
