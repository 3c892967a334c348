#include "identifier.h"

#include <string.h>

#include "errors.h"
#include "objects.h"
#include "roots.h"

identifier *identifier_named(const char *text) {
    value name = intern(text, strlen(text));
    if (as_symbol(name)->identifier) return as_symbol(name)->identifier;
    identifier *result = checked_calloc(1, sizeof *result);
    result->text = strcpy(checked_calloc(strlen(text) + 1, 1), text);
    result->symbol_slot = add_static(name);
    result->global_slot = add_static(IMMEDIATE(KIND_UNBOUND, result->symbol_slot));
    return as_symbol(name)->identifier = result;
}
