#ifndef SCHEME_PRINTER_H
#define SCHEME_PRINTER_H

#include <stdio.h>

#include "value.h"

enum style {
    STYLE_DISPLAY,
    STYLE_WRITE,
    STYLE_BRIEF, /* as STYLE_WRITE, but cut short, so that it cannot fail: for error messages */
};

void print_value(FILE *out, value v, enum style style);

#endif
