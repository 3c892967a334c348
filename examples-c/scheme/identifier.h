/* What the compiler knows about a name. Unlike its symbol, an identifier never moves. */
#ifndef SCHEME_IDENTIFIER_H
#define SCHEME_IDENTIFIER_H

#include "value.h"

typedef struct identifier {
    const char *text;
    int symbol_slot, global_slot; /* in roots.statics */
    /* The program assigns this global, so no call to it may be compiled inline. */
    bool redefined;
    struct variable *binding; /* the innermost local of this name, while it is in scope */
    const struct special_form *special_form;
    const struct inline_rule *inline_rule;
} identifier;

identifier *identifier_named(const char *text);

#endif
