/* A value is one word with a three-bit tag. Zero is the fixnum 0, so zeroed memory is valid. */
#ifndef SCHEME_VALUE_H
#define SCHEME_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef SCHEME_BOEHM /* The tag gives the type, so only the length is left to store. */
#define OBJECT_HEADER
#define CLOSURE_HEADER
#define ARRAY_HEADER struct { size_t length; } header;
#else
#include <tenure.h>
#define OBJECT_HEADER tn_header header;
#define CLOSURE_HEADER tn_array_header header;
#define ARRAY_HEADER tn_array_header header;
#endif

#define INLINE static inline __attribute__((always_inline, unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef intptr_t value;

enum tag {
    TAG_FIXNUM,
    TAG_PAIR,
    TAG_CLOSURE,
    TAG_VECTOR,
    TAG_FLONUM,
    TAG_STRING,
    TAG_SYMBOL,
    TAG_IMMEDIATE,
    /* Programs never see these, so any reference tag will do. */
    TAG_BOX = TAG_PAIR,
    TAG_WEAK_CELL = TAG_PAIR,
};
enum { TAG_BITS = 3, TAG_MASK = 7 };

/* The low byte of an immediate. The other seven are its payload. */
enum immediate_kind {
    KIND_CONSTANT = 0 << TAG_BITS | TAG_IMMEDIATE,
    KIND_CHAR = 1 << TAG_BITS | TAG_IMMEDIATE,
    KIND_PRIMITIVE = 2 << TAG_BITS | TAG_IMMEDIATE, /* the address of a `primitive` */
    KIND_UNBOUND = 3 << TAG_BITS | TAG_IMMEDIATE,   /* the static slot of the variable's name */
};
#define IMMEDIATE(kind, payload) ((value)(payload) << 8 | (kind))
#define FALSE IMMEDIATE(KIND_CONSTANT, 0)
#define TRUE IMMEDIATE(KIND_CONSTANT, 1)
#define NIL IMMEDIATE(KIND_CONSTANT, 2)
#define UNSPECIFIED IMMEDIATE(KIND_CONSTANT, 3)

#define FIXNUM_MAX (INTPTR_MAX >> TAG_BITS)
#define FIXNUM_MIN (INTPTR_MIN >> TAG_BITS)

typedef struct { OBJECT_HEADER value car, cdr; } pair;
typedef struct { OBJECT_HEADER value contents; } box;
typedef struct { OBJECT_HEADER double number; } flonum;
typedef struct { ARRAY_HEADER struct identifier *identifier; char bytes[]; } symbol;
typedef struct { CLOSURE_HEADER const struct code *code; value captured[]; } closure;
typedef struct { ARRAY_HEADER value at[]; } vector;
typedef struct { ARRAY_HEADER char bytes[]; } string;

INLINE enum tag tag_of(value v) { return v & TAG_MASK; }
INLINE bool has_tag(value v, enum tag tag) { return ((v - tag) & TAG_MASK) == 0; }
INLINE value tagged(const void *object, enum tag tag) { return (value)object + tag; }
INLINE bool has_kind(value v, enum immediate_kind kind) { return (uint8_t)v == kind; }
INLINE uintptr_t payload_of(value v) { return (uintptr_t)v >> 8; }

INLINE bool is_fixnum(value v) { return has_tag(v, TAG_FIXNUM); }
INLINE bool is_pair(value v) { return has_tag(v, TAG_PAIR); }
INLINE bool is_flonum(value v) { return has_tag(v, TAG_FLONUM); }
INLINE bool is_object(value v) { return !is_fixnum(v) && !has_tag(v, TAG_IMMEDIATE); }

INLINE value fixnum(intptr_t number) { return number * (1 << TAG_BITS); }
INLINE value boolean(bool truth) { return truth ? TRUE : FALSE; }
INLINE value character(unsigned char byte) { return IMMEDIATE(KIND_CHAR, byte); }

INLINE intptr_t as_integer(value v) { return v >> TAG_BITS; }
INLINE double as_double(value v) { return ((flonum *)(v - TAG_FLONUM))->number; }
INLINE void *as_object(value v) { return (void *)(v - tag_of(v)); }
INLINE pair *as_pair(value v) { return (pair *)(v - TAG_PAIR); }
INLINE box *as_box(value v) { return (box *)(v - TAG_BOX); }
INLINE symbol *as_symbol(value v) { return (symbol *)(v - TAG_SYMBOL); }
INLINE closure *as_closure(value v) { return (closure *)(v - TAG_CLOSURE); }
INLINE vector *as_vector(value v) { return (vector *)(v - TAG_VECTOR); }
INLINE string *as_string(value v) { return (string *)(v - TAG_STRING); }

INLINE value car(value v) { return as_pair(v)->car; }
INLINE value cdr(value v) { return as_pair(v)->cdr; }

#endif
