/* The small language that the expander produces and the compiler consumes. */
#ifndef SCHEME_TREE_H
#define SCHEME_TREE_H

#include "reader.h"

typedef struct variable {
    identifier *name; /* NULL for one that the expander made up */
    struct variable *shadowed;
    int references;
    bool awaits_value; /* its definition has not been expanded yet */
    /* Closures copy what they capture, so a variable that changes afterwards lives in a box. */
    bool boxed;

    /* Set by the compiler. */
    struct function *owner;
    int reg;
    /* For the name of a loop or of the current procedure: where a tail call jumps to. */
    const struct node *loop;
    int loop_start;
} variable;

typedef enum {
    NODE_CONSTANT,      /* slot */
    NODE_LOCAL,         /* variable */
    NODE_GLOBAL,        /* global */
    NODE_SET_LOCAL,     /* variable = parts[0] */
    NODE_SET_GLOBAL,    /* global = parts[0] */
    NODE_DEFINE_GLOBAL, /* the same, but the global may be unbound */
    NODE_IF,            /* test, consequent, alternative */
    NODE_OR,            /* first, second */
    NODE_BLOCK,         /* runs the parts in order, binding each to variables[i] unless NULL */
    NODE_LAMBDA,        /* parameters in `variables`, body in parts[0], own name in `variable` */
    NODE_LOOP,          /* a named let that needs no closure: initial values, then the body */
    NODE_CALL,          /* operator, operands */
} node_kind;

typedef struct node {
    node_kind kind;
    int line;
    int count, variable_count;
    struct node **parts;
    variable **variables;
    variable *variable;
    identifier *global;
    int slot;
    const char *name; /* of a lambda */
    bool has_rest;
} node;

static inline node *last_part(const node *whole) { return whole->parts[whole->count - 1]; }

void expander_start(void);

/* A lambda of no parameters that runs the forms. Only the prelude may define an inlined name and
 * leave it inlined. */
node *expand_program(syntax *forms, bool is_prelude);

#endif
