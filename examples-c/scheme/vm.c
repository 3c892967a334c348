/* The interpreter loop. Scheme calls never use the C stack.
 *
 * An instruction that may collect first publishes its live registers. It then allocates, and only
 * then reads its operands, which the collector may have moved. */
#include "vm.h"

#include <stdlib.h>

#include "errors.h"
#include "numbers.h"
#include "objects.h"
#include "primitives.h"
#include "record.h"
#include "roots.h"

#define COLD static __attribute__((cold, noinline))

COLD _Noreturn void fail_unbound(value marker) {
    fail_with(roots.statics[payload_of(marker)], "unbound variable:");
}

COLD _Noreturn void fail_arity(const char *name, int least, int most, intptr_t count) {
    int expected = count < least ? least : most;
    const char *bound = least == most ? "" : count < least ? "at least " : "at most ";
    fail("%s: expected %s%d argument%s, got %td", name, bound, expected, expected == 1 ? "" : "s",
         count);
}

COLD _Noreturn void fail_overflow(void) { fail("stack overflow: the recursion is too deep"); }

INLINE value bound(value v) {
    if (UNLIKELY(has_kind(v, KIND_UNBOUND))) fail_unbound(v);
    return v;
}

INLINE value *element(const char *who, value items, value index) {
    vector *checked = expect_vector(who, items);
    return &checked->at[expect_index(who, index, checked->header.length)];
}

INLINE intptr_t divisor(const char *who, value dividend, value v) {
    expect_integer(who, dividend);
    if (UNLIKELY(expect_integer(who, v) == 0)) fail("%s: division by zero", who);
    return v;
}

INLINE value modulo(value dividend, value by) {
    value remainder = dividend % by;
    return remainder != 0 && (remainder ^ by) < 0 ? remainder + by : remainder;
}

/* Turns apply's own arguments into those of its procedure, and returns how many there are. */
static intptr_t spread_arguments(value *frame, intptr_t count, const value *limit) {
    value list = frame[count - 1];
    if (expect_list_length("apply", list) > limit - frame - count) fail_overflow();
    count -= 2;
    for (intptr_t i = 0; i < count; i++) frame[i] = frame[i + 1];
    for (; list != NIL; list = cdr(list)) frame[count++] = car(list);
    return count;
}

#define A frame[pc->a]
#define B frame[pc->b]
#define C frame[pc->c]
#define PUBLISH_LIVE() (roots.stack_top = frame + pc->live)
#define DISPATCH() goto *handlers[pc->op]
#define NEXT() goto *handlers[(++pc)->op]

/* Each of these defines both variants of an instruction. `right` is the second operand. */
#define BINARY(name, action, ...)        \
    name: action(C, __VA_ARGS__) NEXT(); \
    name##_IMMEDIATE: action((value)pc->c, __VA_ARGS__) NEXT();
#define BRANCH(name, test, ...)                   \
    BINARY(IF_##name, JUMP_IF, test, __VA_ARGS__) \
    BINARY(UNLESS_##name, JUMP_IF, !test, __VA_ARGS__)

#define JUMP_IF(right, test, ...)      \
    if (test(B, right, __VA_ARGS__)) { \
        pc += pc->a;                   \
        DISPATCH();                    \
    }
#define WORDS(left, right, operator) ((left) operator (right))
#define TAGS(left, right, operator) ((value)tag_of(left) operator (right))
#define NUMBERS(left, right, operator, who)                        \
    (LIKELY(is_fixnum((left) | (right))) ? (left) operator (right) \
                                         : compare_numbers(who, left, right) operator 0)

/* Tagged fixnums add and subtract as they are; a product needs one factor untagged. */
#define ARITHMETIC(right, operator, overflows, untag)                      \
    {                                                                      \
        value x = B, y = (right), exact;                                   \
        if (LIKELY(is_fixnum(x | y) && !overflows(x, untag(y), &exact))) { \
            A = exact;                                                     \
        } else {                                                           \
            PUBLISH_LIVE();                                                \
            A = is_flonum(x) && is_flonum(y)                               \
                    ? make_flonum(as_double(x) operator as_double(y))      \
                    : arithmetic(#operator[0], x, y);                      \
        }                                                                  \
    }
#define MAKE_PAIR(right, left)      \
    {                               \
        PUBLISH_LIVE();             \
        pair *made = new_pair();    \
        made->car = (left);         \
        made->cdr = (right);        \
        A = tagged(made, TAG_PAIR); \
    }
#define GET_ELEMENT(right, who) A = *element(who, B, right);
#define GET_QUOTIENT(right, who) A = checked_fixnum(who, B / divisor(who, B, right));
#define GET_REMAINDER(right, who) A = B % divisor(who, B, right);
#define GET_MODULO(right, who) A = modulo(B, divisor(who, B, right));

/* Used once per kind of call, because the processor predicts each indirect jump on its own. */
#define ENTER()                                                                     \
    if (UNLIKELY(!has_tag(callee, TAG_CLOSURE))) goto enter_primitive;              \
    if (UNLIKELY(as_closure(callee)->code->exact_count != count)) goto gather_rest; \
    frame[count] = callee;                                                          \
    pc = as_closure(callee)->code->instructions;                                    \
    DISPATCH();
#define PUSH_FRAME()                              \
    if (UNLIKELY(frame > limit)) fail_overflow(); \
    count = pc->c;                                \
    frame += pc->live;                            \
    *callers++ = pc;
/* The empty asm keeps the compiler from calling memmove for two or three words. */
#define REPLACE_FRAME()                                     \
    count = pc->c;                                          \
    for (intptr_t i = 0, from = pc->live; i < count; i++) { \
        frame[i] = frame[from + i];                         \
        __asm__("");                                        \
    }
#define LEAVE(expression)            \
    {                                \
        value result = (expression); \
        pc = *--callers;             \
        frame -= pc->live;           \
        A = result;                  \
        NEXT();                      \
    }

void vm_run(const code *program) {
#define HANDLER(name) &&name,
    static const void *const handlers[] = {OPCODES(HANDLER)};
    static const instruction start[] = {{.op = OP_CALL}, {.op = OP_HALT}};

    /* The call instruction of each waiting frame. A frame takes at least one word of the value
     * stack, which therefore overflows first. */
    const instruction **const first_caller = checked_calloc(STACK_CAPACITY, sizeof *first_caller);
    const instruction **callers = first_caller, *pc = start;
    /* Past the limit there is room for a caller's registers, its operands and its callee's. */
    const value *const limit = roots.stack + STACK_CAPACITY - 4 * MAX_REGISTERS;
    value *const statics = roots.statics;
    value *frame = roots.stack, callee;
    intptr_t count;

    closure *entry = new_closure(0);
    entry->code = program;
    frame[0] = tagged(entry, TAG_CLOSURE);
    DISPATCH();

MOVE: A = B; NEXT();
CONSTANT: A = statics[pc->b]; NEXT();
GLOBAL: A = bound(statics[pc->b]); NEXT();
SET_GLOBAL: bound(statics[pc->b]); statics[pc->b] = A; NEXT();
DEFINE_GLOBAL: statics[pc->b] = A; NEXT();
CAPTURED: A = as_closure(B)->captured[pc->c]; NEXT();
UNBOX: A = bound(as_box(B)->contents); NEXT();
SET_BOX: store(as_box(B), &as_box(B)->contents, C); NEXT();
BOX: {
    PUBLISH_LIVE();
    box *made = new_box();
    made->contents = A;
    A = tagged(made, TAG_BOX);
    NEXT();
}
CLOSURE: {
    PUBLISH_LIVE();
    const code *body = (const code *)statics[pc->b];
    closure *made = new_closure(body->capture_count);
    made->code = body;
    for (int i = 0; i < body->capture_count; i++) {
        int place = body->captures[i];
        made->captured[i] = place >= 0 ? frame[place] : as_closure(C)->captured[~place];
    }
    A = tagged(made, TAG_CLOSURE);
    NEXT();
}

JUMP: pc += pc->a; DISPATCH();
CALL: callee = B; PUSH_FRAME() ENTER()
CALL_GLOBAL: callee = statics[pc->b]; PUSH_FRAME() ENTER()
TAIL_CALL: callee = B; REPLACE_FRAME() ENTER()
TAIL_CALL_GLOBAL: callee = statics[pc->b]; REPLACE_FRAME() ENTER()
RETURN: LEAVE(B)

gather_rest: {
    const code *body = as_closure(callee)->code;
    int required = body->required_count;
    if (UNLIKELY(is_record(callee))) fail_with(callee, "not a procedure:");
    if (body->exact_count >= 0 || count < required)
        fail_arity(body->name, required, body->exact_count, count);
    frame[count] = callee;
    roots.stack_top = frame + count + 1;
    value rest = make_list(frame + required, count - required);
    frame[required + 1] = frame[count];
    frame[required] = rest;
    pc = body->instructions;
    DISPATCH();
}
enter_primitive: {
    if (UNLIKELY(!has_kind(callee, KIND_PRIMITIVE))) fail_with(bound(callee), "not a procedure:");
    const primitive *called = as_primitive(callee);
    if (UNLIKELY(count < called->least || count > called->most))
        fail_arity(called->name, called->least, called->most, count);
    roots.stack_top = frame + count;
    if (LIKELY(called->function)) LEAVE(called->function(called->name, frame, count))
    callee = frame[0];
    count = spread_arguments(frame, count, limit);
    ENTER()
}

CAR: A = expect_pair("car", B)->car; NEXT();
CDR: A = expect_pair("cdr", B)->cdr; NEXT();
SET_CAR: store(as_pair(B), &expect_pair("set-car!", B)->car, C); NEXT();
SET_CDR: store(as_pair(B), &expect_pair("set-cdr!", B)->cdr, C); NEXT();
VECTOR_LENGTH: A = fixnum(expect_vector("vector-length", B)->header.length); NEXT();
VECTOR_SET: store(as_vector(B), element("vector-set!", B, C), A); NEXT();
VECTOR: {
    PUBLISH_LIVE();
    vector *made = new_vector(pc->c);
    for (int i = 0; i < pc->c; i++) made->at[i] = (&B)[i];
    A = tagged(made, TAG_VECTOR);
    NEXT();
}

    BINARY(VECTOR_REF, GET_ELEMENT, "vector-ref")
    BINARY(CONS, MAKE_PAIR, B)
    BINARY(ADD, ARITHMETIC, +, __builtin_add_overflow, (value))
    BINARY(SUBTRACT, ARITHMETIC, -, __builtin_sub_overflow, (value))
    BINARY(MULTIPLY, ARITHMETIC, *, __builtin_mul_overflow, as_integer)
    BINARY(QUOTIENT, GET_QUOTIENT, "quotient")
    BINARY(REMAINDER, GET_REMAINDER, "remainder")
    BINARY(MODULO, GET_MODULO, "modulo")
    BRANCH(SAME, WORDS, ==)
    BRANCH(TAG, TAGS, ==)
    BRANCH(EQUAL, NUMBERS, ==, "=")
    BRANCH(LESS, NUMBERS, <, "<")
    BRANCH(GREATER, NUMBERS, >, ">")
    BRANCH(AT_MOST, NUMBERS, <=, "<=")
    BRANCH(AT_LEAST, NUMBERS, >=, ">=")

HALT:
    roots.stack_top = roots.stack;
    free(first_caller);
}
