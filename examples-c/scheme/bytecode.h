/* The instructions of a register machine.
 *
 * A frame is a run of the VM's stack: the arguments, the running closure, then locals and
 * temporaries. Registers are taken and released in stack order, and only once they hold a value.
 * So the first `live` registers of an instruction are exactly those that the collector may scan.
 *
 * Below, A, B and C are the registers that a, b and c name, and S is roots.statics. */
#ifndef SCHEME_BYTECODE_H
#define SCHEME_BYTECODE_H

#include "value.h"

/* Takes C, or as the next opcode, the value c itself. */
#define BINARY_OPCODE(X, name) X(name) X(name##_IMMEDIATE)
/* Jumps a instructions if B and the other operand pass a test, or as the next two, if they fail. */
#define BRANCH_OPCODE(X, name) BINARY_OPCODE(X, IF_##name) BINARY_OPCODE(X, UNLESS_##name)
enum { IMMEDIATE_VARIANT = 1, UNLESS_VARIANT = 2 };

#define OPCODES(X)                                                             \
    X(MOVE)             /* A = B */                                            \
    X(CONSTANT)         /* A = S[b] */                                         \
    X(GLOBAL)           /* A = S[b], which must be bound */                    \
    X(SET_GLOBAL)       /* S[b] = A, likewise */                               \
    X(DEFINE_GLOBAL)    /* S[b] = A */                                         \
    X(CAPTURED)         /* A = what closure B captured at index c */           \
    X(BOX)              /* A = a box that holds A */                           \
    X(UNBOX)            /* A = what box B holds */                             \
    X(SET_BOX)          /* box B holds C */                                    \
    X(CLOSURE)          /* A = a closure of the code at S[b], made within C */ \
    X(JUMP)             /* by a instructions */                                \
    X(CALL)             /* A = B applied to c registers from `live` on */      \
    X(CALL_GLOBAL)      /* the same with S[b] */                               \
    X(TAIL_CALL)        /* returns what CALL would give */                     \
    X(TAIL_CALL_GLOBAL) /* the same with S[b] */                               \
    X(RETURN)           /* B */                                                \
    X(HALT)                                                                    \
    X(CAR)              /* A = (car B) */                                      \
    X(CDR)                                                                     \
    X(SET_CAR)          /* (set-car! B C) */                                   \
    X(SET_CDR)                                                                 \
    X(VECTOR)           /* A = a vector of c registers from B on */            \
    X(VECTOR_LENGTH)                                                           \
    X(VECTOR_SET)       /* (vector-set! B C A) */                              \
    BINARY_OPCODE(X, VECTOR_REF)                                               \
    BINARY_OPCODE(X, CONS)                                                     \
    BINARY_OPCODE(X, ADD)                                                      \
    BINARY_OPCODE(X, SUBTRACT)                                                 \
    BINARY_OPCODE(X, MULTIPLY)                                                 \
    BINARY_OPCODE(X, QUOTIENT)                                                 \
    BINARY_OPCODE(X, REMAINDER)                                                \
    BINARY_OPCODE(X, MODULO)                                                   \
    BRANCH_OPCODE(X, SAME)                                                     \
    BRANCH_OPCODE(X, TAG)                                                      \
    BRANCH_OPCODE(X, EQUAL)                                                    \
    BRANCH_OPCODE(X, LESS)                                                     \
    BRANCH_OPCODE(X, GREATER)                                                  \
    BRANCH_OPCODE(X, AT_MOST)                                                  \
    BRANCH_OPCODE(X, AT_LEAST)

#define OPCODE_NAME(name) OP_##name,
typedef enum { OPCODES(OPCODE_NAME) } opcode;

typedef struct {
    uint16_t op, live;
    int32_t a, b, c;
} instruction;

enum { MAX_REGISTERS = UINT16_MAX };

/* A compiled lambda. It lives outside the collected heap, and holds no values. */
typedef struct code {
    const instruction *instructions;
    intptr_t exact_count; /* of arguments, or -1 if there is a rest parameter */
    int required_count;
    int capture_count;
    /* Where the enclosing frame has each: a register, or ~index in its own closure. */
    const int *captures;
    const char *name;
} code;

#endif
