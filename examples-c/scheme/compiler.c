/* Tree to bytecode, in one pass.
 *
 * An expression goes to a target: a register, RETURN or DISCARD. A target register is written only
 * after the last read of any variable, so it may be one that the expression itself uses. It may
 * also be the first free register, which the collector does not scan until it has been taken. */
#include "compiler.h"

#include <stdlib.h>
#include <string.h>

#include "errors.h"
#include "roots.h"

enum { RETURN = -1, DISCARD = -2 };

/* Jumps that await their destination form a list through their `a` fields. */
typedef int jump_list;
enum { NO_JUMPS = -1 };

typedef struct function {
    const node *lambda;
    instruction *instructions;
    variable **captured;
    int count, captured_count;
    int live; /* the registers taken, and so the first free one */
} function;

/* How a call to a standard procedure becomes an instruction. */
typedef struct inline_rule {
    const char *name;
    enum { UNARY, PATH, BINARY, FOLD, EFFECT, SPREAD, TEST, NEGATION } shape;
    int operand_count; /* ignored by SPREAD, and the least for FOLD */
    opcode op;
    value implied; /* the second operand of a test that takes one */
} inline_rule;

static const inline_rule inline_rules[] = {
    {"car", PATH, 1, 0, 0},
    {"cdr", PATH, 1, 0, 0},
    {"caar", PATH, 1, 0, 0},
    {"cadr", PATH, 1, 0, 0},
    {"cdar", PATH, 1, 0, 0},
    {"cddr", PATH, 1, 0, 0},
    {"caddr", PATH, 1, 0, 0},
    {"cdddr", PATH, 1, 0, 0},
    {"cons", BINARY, 2, OP_CONS, 0},
    {"set-car!", EFFECT, 2, OP_SET_CAR, 0},
    {"set-cdr!", EFFECT, 2, OP_SET_CDR, 0},
    {"vector", SPREAD, 0, OP_VECTOR, 0},
    {"vector-length", UNARY, 1, OP_VECTOR_LENGTH, 0},
    {"vector-ref", BINARY, 2, OP_VECTOR_REF, 0},
    {"vector-set!", EFFECT, 3, OP_VECTOR_SET, 0},
    {"+", FOLD, 2, OP_ADD, 0},
    {"-", FOLD, 2, OP_SUBTRACT, 0},
    {"*", FOLD, 2, OP_MULTIPLY, 0},
    {"quotient", BINARY, 2, OP_QUOTIENT, 0},
    {"remainder", BINARY, 2, OP_REMAINDER, 0},
    {"modulo", BINARY, 2, OP_MODULO, 0},
    {"=", TEST, 2, OP_IF_EQUAL, 0},
    {"<", TEST, 2, OP_IF_LESS, 0},
    {">", TEST, 2, OP_IF_GREATER, 0},
    {"<=", TEST, 2, OP_IF_AT_MOST, 0},
    {">=", TEST, 2, OP_IF_AT_LEAST, 0},
    {"eq?", TEST, 2, OP_IF_SAME, 0},
    {"zero?", TEST, 1, OP_IF_EQUAL, 0},
    {"null?", TEST, 1, OP_IF_SAME, NIL},
    {"pair?", TEST, 1, OP_IF_TAG, TAG_PAIR},
    {"vector?", TEST, 1, OP_IF_TAG, TAG_VECTOR},
    {"string?", TEST, 1, OP_IF_TAG, TAG_STRING},
    {"symbol?", TEST, 1, OP_IF_TAG, TAG_SYMBOL},
    {"not", NEGATION, 1, 0, 0},
};

static int false_slot, true_slot, unspecified_slot;

static void compile(function *self, const node *expression, int target);
static code *compile_lambda(const node *lambda, function *enclosing);

void compiler_start(void) {
    for (size_t i = 0; i < sizeof inline_rules / sizeof *inline_rules; i++)
        identifier_named(inline_rules[i].name)->inline_rule = &inline_rules[i];
    false_slot = add_static(FALSE);
    true_slot = add_static(TRUE);
    unspecified_slot = add_static(UNSPECIFIED);
}

/* ---- Emitting ---- */

static int emit(function *self, opcode op, int a, int b, int c) {
    if (self->live >= MAX_REGISTERS)
        fail_at(self->lambda->line, "a procedure holds too many values at once");
    APPEND(self->instructions, self->count, ((instruction){op, self->live, a, b, c}));
    return self->count - 1;
}

static void land(function *self, jump_list jumps) {
    for (int at = jumps, next; at != NO_JUMPS; at = next) {
        next = self->instructions[at].a;
        self->instructions[at].a = self->count - at;
    }
}

/* Leaves one arm of a conditional, unless it has already returned. */
static jump_list leave_arm(function *self, int target) {
    return target == RETURN ? NO_JUMPS : emit(self, OP_JUMP, NO_JUMPS, 0, 0);
}

static void deliver(function *self, int source, int target) {
    if (target == RETURN) emit(self, OP_RETURN, 0, source, 0);
    else if (target != DISCARD && target != source) emit(self, OP_MOVE, target, source, 0);
}

static void emit_value(function *self, opcode op, int target, int b, int c) {
    int result = target >= 0 ? target : self->live;
    emit(self, op, result, b, c);
    deliver(self, result, target);
}

static void emit_constant(function *self, int slot, int target) {
    if (target != DISCARD) emit_value(self, OP_CONSTANT, target, slot, 0);
}

/* ---- Variables and operands ---- */

static int own_closure(const function *self) { return self->lambda->variable_count; }

/* A register, or ~index among the captured variables. */
static int locate(function *self, variable *sought) {
    if (sought->owner == self) return sought->reg;
    if (sought == self->lambda->variable && !sought->boxed) return own_closure(self);
    for (int i = 0; i < self->captured_count; i++)
        if (self->captured[i] == sought) return ~i;
    APPEND(self->captured, self->captured_count, sought);
    return ~(self->captured_count - 1);
}

/* The register with the variable's value or, if it is boxed, its box. */
static int fetch(function *self, variable *sought) {
    int place = locate(self, sought);
    if (place >= 0) return place;
    emit(self, OP_CAPTURED, self->live, own_closure(self), ~place);
    return self->live++;
}

static void settle(function *self, variable *placed, int reg) {
    placed->owner = self;
    placed->reg = reg;
}

static int push(function *self, const node *expression) {
    compile(self, expression, self->live);
    return self->live++;
}

static bool is_plain_local(const node *expression) {
    return expression->kind == NODE_LOCAL && !expression->variable->boxed;
}

static int operand(function *self, const node *expression) {
    return is_plain_local(expression) ? fetch(self, expression->variable) : push(self, expression);
}

/* The c field of a binary instruction. Switches `op` to its immediate variant if that will do. */
static int second_operand(function *self, const node *expression, opcode *op) {
    if (expression->kind == NODE_CONSTANT) {
        value v = roots.statics[expression->slot];
        if ((is_fixnum(v) || has_tag(v, TAG_IMMEDIATE)) && v == (int32_t)v) {
            *op += IMMEDIATE_VARIANT;
            return v;
        }
    }
    return operand(self, expression);
}

static const inline_rule *rule_for(const node *call) {
    if (call->kind != NODE_CALL || call->parts[0]->kind != NODE_GLOBAL) return NULL;
    const identifier *name = call->parts[0]->global;
    const inline_rule *rule = name->inline_rule;
    if (!rule || name->redefined) return NULL;
    int extra = call->count - 1 - rule->operand_count;
    bool takes_more = rule->shape == FOLD || rule->shape == SPREAD;
    return extra == 0 || (extra > 0 && takes_more) ? rule : NULL;
}

/* ---- Tests ---- */

static bool is_false(const node *expression) {
    return expression->kind == NODE_CONSTANT && roots.statics[expression->slot] == FALSE;
}

/* Jumps if the truth of `test` is `wanted`. Returns `jumps` with the new ones added. */
static jump_list branch(function *self, const node *test, bool wanted, jump_list jumps) {
    if (c_stack_is_low()) fail_at(test->line, "nested too deeply");
    const inline_rule *rule = rule_for(test);
    if (rule && rule->shape == NEGATION) return branch(self, test->parts[1], !wanted, jumps);

    bool is_or = test->kind == NODE_OR, is_and = test->kind == NODE_IF && is_false(test->parts[2]);
    if (is_or || is_and) {
        if (wanted == is_or) {
            jumps = branch(self, test->parts[0], wanted, jumps);
            return branch(self, test->parts[1], wanted, jumps);
        }
        jump_list decided = branch(self, test->parts[0], !wanted, NO_JUMPS);
        jumps = branch(self, test->parts[1], wanted, jumps);
        land(self, decided);
        return jumps;
    }

    int live = self->live;
    if (rule && rule->shape == TEST) {
        opcode op = rule->op + (wanted ? 0 : UNLESS_VARIANT);
        int left = operand(self, test->parts[1]), right = rule->implied;
        if (rule->operand_count == 2) right = second_operand(self, test->parts[2], &op);
        else op += IMMEDIATE_VARIANT;
        jumps = emit(self, op, jumps, left, right);
    } else {
        opcode op = wanted ? OP_UNLESS_SAME_IMMEDIATE : OP_IF_SAME_IMMEDIATE;
        jumps = emit(self, op, jumps, operand(self, test), FALSE);
    }
    self->live = live;
    return jumps;
}

static void compile_choice(function *self, const node *test, const node *consequent,
                           const node *alternative, int target) {
    jump_list failed = branch(self, test, false, NO_JUMPS);
    compile(self, consequent, target);
    jump_list done = leave_arm(self, target);
    land(self, failed);
    compile(self, alternative, target);
    land(self, done);
}

static void compile_or(function *self, const node *either, int target) {
    int live = self->live, first = operand(self, either->parts[0]);
    jump_list failed = emit(self, OP_IF_SAME_IMMEDIATE, NO_JUMPS, first, FALSE);
    deliver(self, first, target);
    jump_list done = leave_arm(self, target);
    land(self, failed);
    self->live = live;
    compile(self, either->parts[1], target);
    land(self, done);
}

/* ---- Calls ---- */

static void compile_inline(function *self, const node *call, const inline_rule *rule, int target) {
    int base = self->live;
    switch (rule->shape) {
    case UNARY: emit_value(self, rule->op, target, operand(self, call->parts[1]), 0); break;
    case PATH: { /* The letters between c and r, from the right. */
        int source = operand(self, call->parts[1]);
        for (size_t i = strlen(rule->name) - 2; i > 0; i--, source = base) {
            opcode op = rule->name[i] == 'a' ? OP_CAR : OP_CDR;
            emit_value(self, op, i > 1 ? base : target, source, 0);
        }
        break;
    }
    case BINARY:
    case FOLD:
        for (int i = 2, left = operand(self, call->parts[1]); i < call->count; i++, left = base) {
            opcode op = rule->op;
            int right = second_operand(self, call->parts[i], &op);
            emit_value(self, op, i < call->count - 1 ? base : target, left, right);
            self->live = base + 1;
        }
        break;
    case EFFECT: {
        int object = operand(self, call->parts[1]), second = operand(self, call->parts[2]);
        emit(self, rule->op, call->count > 3 ? operand(self, call->parts[3]) : 0, object, second);
        emit_constant(self, unspecified_slot, target);
        break;
    }
    case SPREAD:
        for (int i = 1; i < call->count; i++) push(self, call->parts[i]);
        emit_value(self, rule->op, target, base, call->count - 1);
        break;
    case TEST:
    case NEGATION:
        compile_choice(self, call, &(node){.kind = NODE_CONSTANT, .slot = true_slot},
                       &(node){.kind = NODE_CONSTANT, .slot = false_slot}, target);
        break;
    }
}

/* Whether any of the expressions may read `sought`. Errs toward yes. */
static bool may_read(node *const *expressions, int count, const variable *sought) {
    for (int i = 0; i < count; i++) {
        const node *each = expressions[i];
        if (each->variable == sought || c_stack_is_low()) return true;
        if (may_read(each->parts, each->count, sought)) return true;
    }
    return false;
}

/* Gives a loop's variables their next values, in place where no later operand needs the old. */
static void compile_repeat(function *self, const node *call, const variable *label) {
    int count = call->count - 1;
    node *const *operands = call->parts + 1;
    variable *const *variables = label->loop->variables;
    int *sources = checked_calloc(count, sizeof *sources);
    for (int i = 0; i < count; i++) {
        bool unchanged = is_plain_local(operands[i]) && operands[i]->variable == variables[i];
        if (!unchanged && may_read(operands + i + 1, count - i - 1, variables[i]))
            sources[i] = push(self, operands[i]);
        else compile(self, operands[i], sources[i] = variables[i]->reg);
    }
    for (int i = 0; i < count; i++) deliver(self, sources[i], variables[i]->reg);
    free(sources);
    emit(self, OP_JUMP, label->loop_start - self->count, 0, 0);
}

static bool is_repeat(const function *self, const node *call, int target) {
    const node *loop = is_plain_local(call->parts[0]) ? call->parts[0]->variable->loop : NULL;
    if (!loop) return false;
    return loop->kind == NODE_LOOP || (loop == self->lambda && target == RETURN &&
                                       !loop->has_rest && call->count - 1 == loop->variable_count);
}

static void compile_call(function *self, const node *call, int target) {
    const node *operator = call->parts[0];
    int base = self->live;
    for (int i = 1; i < call->count; i++) push(self, call->parts[i]);
    bool global = operator->kind == NODE_GLOBAL;
    int callee = global ? operator->global->global_slot : operand(self, operator);
    opcode op = target == RETURN ? (global ? OP_TAIL_CALL_GLOBAL : OP_TAIL_CALL)
                                 : (global ? OP_CALL_GLOBAL : OP_CALL);
    self->live = base;
    emit(self, op, target >= 0 ? target : base, callee, call->count - 1);
}

/* ---- Scopes ---- */

/* A box comes first, so that closures can capture it before the variable has its value. */
static void compile_block(function *self, const node *block, int target) {
    for (int i = 0; i < block->count - 1; i++) {
        variable *bound = block->variables[i];
        if (!bound || !bound->boxed) continue;
        value unbound = IMMEDIATE(KIND_UNBOUND, bound->name->symbol_slot);
        emit_constant(self, add_static(unbound), self->live);
        settle(self, bound, self->live++);
        emit(self, OP_BOX, bound->reg, 0, 0);
    }
    for (int i = 0; i < block->count - 1; i++) {
        variable *bound = block->variables[i];
        if (!bound) {
            compile(self, block->parts[i], DISCARD);
        } else if (bound->boxed) {
            emit(self, OP_SET_BOX, 0, bound->reg, push(self, block->parts[i]));
            self->live--;
        } else {
            settle(self, bound, push(self, block->parts[i]));
        }
    }
    compile(self, last_part(block), target);
}

/* The variables of a loop or a lambda hold their values, from register `first` on. */
static void compile_loop_body(function *self, const node *loop, int first, int target) {
    if (loop->variable) {
        loop->variable->loop = loop;
        loop->variable->loop_start = self->count;
    }
    for (int i = 0; i < loop->variable_count; i++) {
        settle(self, loop->variables[i], first + i);
        if (loop->variables[i]->boxed) emit(self, OP_BOX, first + i, 0, 0);
    }
    compile(self, last_part(loop), target);
}

static void compile_local(function *self, variable *read, int target) {
    int place = locate(self, read);
    if (read->boxed) emit_value(self, OP_UNBOX, target, fetch(self, read), 0);
    else if (place >= 0) deliver(self, place, target);
    else emit_value(self, OP_CAPTURED, target, own_closure(self), ~place);
}

static void compile_assignment(function *self, const node *set, int target) {
    int source = operand(self, set->parts[0]);
    opcode global_op = set->kind == NODE_SET_GLOBAL ? OP_SET_GLOBAL : OP_DEFINE_GLOBAL;
    if (set->kind == NODE_SET_LOCAL) emit(self, OP_SET_BOX, 0, fetch(self, set->variable), source);
    else emit(self, global_op, source, set->global->global_slot, 0);
    emit_constant(self, unspecified_slot, target);
}

static void compile(function *self, const node *expression, int target) {
    if (c_stack_is_low()) fail_at(expression->line, "nested too deeply");
    int live = self->live;
    node *const *parts = expression->parts;
    switch (expression->kind) {
    case NODE_CONSTANT: emit_constant(self, expression->slot, target); break;
    case NODE_LOCAL: compile_local(self, expression->variable, target); break;
    case NODE_GLOBAL:
        emit_value(self, OP_GLOBAL, target, expression->global->global_slot, 0);
        break;
    case NODE_SET_LOCAL:
    case NODE_SET_GLOBAL:
    case NODE_DEFINE_GLOBAL: compile_assignment(self, expression, target); break;
    case NODE_IF: compile_choice(self, parts[0], parts[1], parts[2], target); break;
    case NODE_OR: compile_or(self, expression, target); break;
    case NODE_BLOCK: compile_block(self, expression, target); break;
    case NODE_LAMBDA: { /* An aligned address passes for a fixnum. */
        int slot = add_static((value)compile_lambda(expression, self));
        emit_value(self, OP_CLOSURE, target, slot, own_closure(self));
        break;
    }
    case NODE_LOOP:
        for (int i = 0; i < expression->variable_count; i++) push(self, parts[i]);
        compile_loop_body(self, expression, live, target);
        break;
    case NODE_CALL:
        if (rule_for(expression)) compile_inline(self, expression, rule_for(expression), target);
        else if (!is_repeat(self, expression, target)) compile_call(self, expression, target);
        else compile_repeat(self, expression, parts[0]->variable);
        break;
    }
    self->live = live;
}

static code *compile_lambda(const node *lambda, function *enclosing) {
    function self = {.lambda = lambda, .live = lambda->variable_count + 1};
    compile_loop_body(&self, lambda, 0, RETURN);
    int *captures = checked_calloc(self.captured_count, sizeof *captures);
    for (int i = 0; i < self.captured_count; i++) captures[i] = locate(enclosing, self.captured[i]);
    code *result = checked_calloc(1, sizeof *result);
    *result = (code){
        .instructions = self.instructions,
        .exact_count = lambda->has_rest ? -1 : lambda->variable_count,
        .required_count = lambda->variable_count - lambda->has_rest,
        .capture_count = self.captured_count,
        .captures = captures,
        .name = lambda->name ? lambda->name : "lambda",
    };
    return result;
}

const code *compile_program(const node *lambda) { return compile_lambda(lambda, NULL); }
