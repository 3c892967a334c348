/* Syntax to tree: checks each form, resolves its names, and rewrites the derived forms. */
#include <string.h>

#include "errors.h"
#include "roots.h"
#include "tree.h"

typedef struct special_form {
    const char *name;
    node *(*expand)(syntax *form);
    int least_operands, most_operands;
} special_form;

enum { MANY = INT32_MAX };

static bool expanding_prelude;

static node *expand(syntax *form);
static node *expand_body(syntax *form, int first);

/* ---- Building nodes ---- */

static node *new_node(node_kind kind, const syntax *source) {
    if (c_stack_is_low()) fail_at(source->line, "nested too deeply");
    node *result = checked_calloc(1, sizeof *result);
    *result = (node){.kind = kind, .line = source->line};
    return result;
}

static node *with(node *whole, node *part) {
    APPEND(whole->parts, whole->count, part);
    return whole;
}

static node *with_step(node *block, variable *bound, node *part) {
    APPEND(block->variables, block->variable_count, bound);
    return with(block, part);
}

static node *constant(value v, const syntax *source) {
    node *result = new_node(NODE_CONSTANT, source);
    result->slot = add_static(v);
    return result;
}

static node *local(variable *used, const syntax *source) {
    node *result = new_node(NODE_LOCAL, source);
    result->variable = used;
    used->references++;
    used->boxed |= used->awaits_value;
    return result;
}

static node *conditional(node *test, node *consequent, node *alternative, const syntax *source) {
    return with(with(with(new_node(NODE_IF, source), test), consequent), alternative);
}

/* ---- Checking syntax ---- */

static bool is_list(const syntax *form, int least, int most) {
    return form->kind == SYNTAX_LIST && !form->after_dot && form->count >= least &&
           form->count <= most;
}

static syntax *expect_list(syntax *form, int least, int most, const char *what) {
    if (!is_list(form, least, most)) fail_at(form->line, "malformed %s", what);
    return form;
}

static identifier *expect_name(const syntax *form) {
    if (form->kind != SYNTAX_NAME) fail_at(form->line, "expected a name");
    return form->name;
}

static bool is_keyword(const syntax *form, const char *text) {
    return form->kind == SYNTAX_NAME && !form->name->binding && !form->name->redefined &&
           strcmp(form->name->text, text) == 0;
}

static bool is_form(const syntax *form, const char *keyword, int least_operands) {
    return is_list(form, 1 + least_operands, MANY) && is_keyword(form->items[0], keyword);
}

/* ---- Scopes ---- */

static variable *new_variable(identifier *name) {
    variable *result = checked_calloc(1, sizeof *result);
    result->name = name;
    return result;
}

static variable *bind(variable *bound) {
    bound->shadowed = bound->name->binding;
    return bound->name->binding = bound;
}

/* Adds a variable to `scope` and binds it. */
static variable *declare(node *scope, const syntax *name) {
    variable *declared = new_variable(expect_name(name));
    for (int i = 0; i < scope->variable_count; i++)
        if (scope->variables[i] && scope->variables[i]->name == declared->name)
            fail_at(name->line, "%s is bound twice", declared->name->text);
    APPEND(scope->variables, scope->variable_count, declared);
    return bind(declared);
}

static node *close_scope(node *scope) {
    for (int i = scope->variable_count - 1; i >= 0; i--) {
        variable *each = scope->variables[i];
        if (each && each->name) each->name->binding = each->shadowed;
    }
    return scope;
}

/* ---- Procedures and definitions ---- */

/* The body is `form` from its third item on. `skipped` leading items are not parameters. */
static node *expand_procedure(syntax *form, syntax *parameters, int skipped) {
    node *lambda = new_node(NODE_LAMBDA, form);
    syntax *rest = parameters;
    if (parameters->kind == SYNTAX_LIST) {
        for (int i = skipped; i < parameters->count; i++) declare(lambda, parameters->items[i]);
        rest = parameters->after_dot;
    }
    if (rest) declare(lambda, rest);
    lambda->has_rest = rest;
    return close_scope(with(lambda, expand_body(form, 2)));
}

static node *expand_lambda(syntax *form) { return expand_procedure(form, form->items[1], 0); }

static bool has_signature(const syntax *definition) {
    return definition->items[1]->kind == SYNTAX_LIST && definition->items[1]->count > 0;
}

static syntax *defined_name(syntax *definition) {
    expect_list(definition, 3, MANY, "define");
    if (has_signature(definition)) return definition->items[1]->items[0];
    return expect_list(definition, 3, 3, "define")->items[1];
}

/* Expands the value of a define, or of a letrec's binding. `defined` is NULL for a global. A
 * procedure finds itself in its own frame, so referring to its own name costs it no box. */
static node *expand_definiens(syntax *definition, bool is_define, variable *defined) {
    bool abbreviated = is_define && has_signature(definition);
    syntax *definiens = definition->items[definition->count - 1];
    bool is_procedure = abbreviated || is_form(definiens, "lambda", 2);
    if (defined && is_procedure) defined->awaits_value = false;
    node *result =
        abbreviated ? expand_procedure(definition, definition->items[1], 1) : expand(definiens);
    if (defined) defined->awaits_value = false;
    if (is_procedure) {
        result->variable = defined;
        result->name = (is_define ? defined_name(definition) : definition->items[0])->name->text;
    }
    return result;
}

static void splice_begins(syntax *spliced, const syntax *form, int first) {
    if (c_stack_is_low()) fail_at(form->line, "nested too deeply");
    for (int i = first; i < form->count; i++) {
        if (is_form(form->items[i], "begin", 1)) splice_begins(spliced, form->items[i], 1);
        else APPEND(spliced->items, spliced->count, form->items[i]);
    }
}

static node *expand_body(syntax *form, int first) {
    syntax body = {0};
    splice_begins(&body, form, first);
    node *block = new_node(NODE_BLOCK, form);
    for (int i = 0; i < body.count; i++) {
        if (is_form(body.items[i], "define", 0))
            declare(block, defined_name(body.items[i]))->awaits_value = true;
        else APPEND(block->variables, block->variable_count, NULL);
    }
    if (block->variables[body.count - 1]) fail_at(form->line, "a body must end in an expression");
    for (int i = 0; i < body.count; i++) {
        variable *defined = block->variables[i];
        syntax *item = body.items[i];
        with(block, defined ? expand_definiens(item, true, defined) : expand(item));
    }
    return body.count == 1 ? block->parts[0] : close_scope(block);
}

/* The program gets a slot of its own, so that the prelude keeps the definitions it relies on. */
static node *assign_global(node_kind kind, const syntax *name) {
    node *result = new_node(kind, name);
    identifier *global = result->global = expect_name(name);
    if (!expanding_prelude && !global->redefined) {
        global->redefined = true;
        global->global_slot = add_static(roots.statics[global->global_slot]);
    }
    return result;
}

static node *expand_set(syntax *form) {
    variable *assigned = expect_name(form->items[1])->binding;
    node *set = assigned ? new_node(NODE_SET_LOCAL, form)
                         : assign_global(NODE_SET_GLOBAL, form->items[1]);
    if ((set->variable = assigned)) assigned->boxed = true;
    return with(set, expand(form->items[2]));
}

static node *refuse_define(syntax *form) {
    fail_at(form->line, "define is allowed only at top level or in a body");
}

/* ---- Sequences and conditionals ---- */

static node *expand_sequence(syntax *form, int first) {
    if (form->count == first) return constant(UNSPECIFIED, form);
    if (form->count == first + 1) return expand(form->items[first]);
    node *block = new_node(NODE_BLOCK, form);
    for (int i = first; i < form->count; i++) with_step(block, NULL, expand(form->items[i]));
    return block;
}

static node *expand_begin(syntax *form) { return expand_sequence(form, 1); }

static node *expand_quote(syntax *form) { return constant(syntax_to_value(form->items[1]), form); }

static node *expand_if(syntax *form) {
    node *test = expand(form->items[1]), *consequent = expand(form->items[2]);
    return conditional(test, consequent, expand_sequence(form, 3), form);
}

static node *expand_when(syntax *form) {
    node *test = expand(form->items[1]);
    return conditional(test, expand_sequence(form, 2), constant(UNSPECIFIED, form), form);
}

static node *expand_unless(syntax *form) {
    node *test = expand(form->items[1]);
    return conditional(test, constant(UNSPECIFIED, form), expand_sequence(form, 2), form);
}

static node *expand_and(syntax *form) {
    node *rest = form->count > 1 ? expand(form->items[form->count - 1]) : constant(TRUE, form);
    for (int i = form->count - 2; i > 0; i--)
        rest = conditional(expand(form->items[i]), rest, constant(FALSE, form), form);
    return rest;
}

static node *expand_or(syntax *form) {
    node *rest = form->count > 1 ? expand(form->items[form->count - 1]) : constant(FALSE, form);
    for (int i = form->count - 2; i > 0; i--)
        rest = with(with(new_node(NODE_OR, form), expand(form->items[i])), rest);
    return rest;
}

static bool has_arrow(const syntax *clause) {
    return clause->count == 3 && is_keyword(clause->items[1], "=>");
}

static bool is_else(const syntax *form, int index) {
    const syntax *clause = form->items[index];
    if (!is_keyword(clause->items[0], "else")) return false;
    if (index != form->count - 1) fail_at(clause->line, "else must be the last clause");
    return true;
}

/* `subject` is what an arrow passes on, or NULL where no arrow is allowed. */
static node *expand_consequent(syntax *clause, variable *subject) {
    if (!subject || !has_arrow(clause)) return expand_sequence(clause, 1);
    node *call = with(new_node(NODE_CALL, clause), expand(clause->items[2]));
    return with(call, local(subject, clause));
}

static node *expand_cond(syntax *form) {
    node *rest = constant(UNSPECIFIED, form);
    for (int i = form->count - 1; i > 0; i--) {
        syntax *clause = expect_list(form->items[i], 1, MANY, "cond clause");
        if (is_else(form, i)) {
            rest = expand_consequent(clause, NULL);
            continue;
        }
        node *test = expand(clause->items[0]);
        if (clause->count == 1) {
            rest = with(with(new_node(NODE_OR, clause), test), rest);
        } else if (has_arrow(clause)) {
            variable *tested = new_variable(NULL);
            node *consequent = expand_consequent(clause, tested);
            rest = conditional(local(tested, clause), consequent, rest, clause);
            rest = with_step(with_step(new_node(NODE_BLOCK, clause), tested, test), NULL, rest);
        } else {
            rest = conditional(test, expand_consequent(clause, NULL), rest, clause);
        }
    }
    return rest;
}

static node *expand_case(syntax *form) {
    variable *key = new_variable(NULL);
    node *block = with_step(new_node(NODE_BLOCK, form), key, expand(form->items[1]));
    node *rest = constant(UNSPECIFIED, form);
    for (int i = form->count - 1; i > 1; i--) {
        syntax *clause = expect_list(form->items[i], 2, MANY, "case clause");
        if (is_else(form, i)) {
            rest = expand_consequent(clause, key);
            continue;
        }
        value data = syntax_to_value(expect_list(clause->items[0], 0, MANY, "case clause"));
        node *test = with(new_node(NODE_CALL, clause), new_node(NODE_GLOBAL, clause));
        with(with(test, local(key, clause)), constant(data, clause));
        test->parts[0]->global = identifier_named("%memv");
        rest = conditional(test, expand_consequent(clause, key), rest, clause);
    }
    return with_step(block, NULL, rest);
}

/* ---- The let family ---- */

static syntax *expect_bindings(syntax *bindings, int most_items) {
    expect_list(bindings, 0, MANY, "list of bindings");
    for (int i = 0; i < bindings->count; i++)
        expect_name(expect_list(bindings->items[i], 2, most_items, "binding")->items[0]);
    return bindings;
}

/* Expands every initial value, and only then binds `label`, if any, and the variables. */
static node *open_scope(node_kind kind, syntax *bindings, variable *label) {
    node *scope = new_node(kind, bindings);
    for (int i = 0; i < bindings->count; i++) with(scope, expand(bindings->items[i]->items[1]));
    if (label && label->name) bind(label);
    for (int i = 0; i < bindings->count; i++) declare(scope, bindings->items[i]->items[0]);
    scope->variable = label;
    return scope;
}

/* Counts the calls to `loop`, with the right number of operands, that are in tail position. */
static int count_tail_calls(const node *tail, const node *loop) {
    if (c_stack_is_low()) fail_at(tail->line, "nested too deeply");
    switch (tail->kind) {
    case NODE_IF:
        return count_tail_calls(tail->parts[1], loop) + count_tail_calls(tail->parts[2], loop);
    case NODE_OR:
    case NODE_BLOCK:
    case NODE_LOOP: return count_tail_calls(last_part(tail), loop);
    case NODE_CALL:
        return tail->parts[0]->kind == NODE_LOCAL && tail->parts[0]->variable == loop->variable &&
               tail->count - 1 == loop->variable_count;
    default: return 0;
    }
}

static node *expand_named_let(syntax *form) {
    variable *label = new_variable(expect_list(form, 4, MANY, "let")->items[1]->name);
    node *loop = open_scope(NODE_LOOP, expect_bindings(form->items[2], 2), label);
    node *body = expand_body(form, 3);
    close_scope(with(loop, body));
    label->name->binding = label->shadowed;
    if (!label->boxed && count_tail_calls(body, loop) == label->references) return loop;

    node *lambda = with(new_node(NODE_LAMBDA, form), body);
    lambda->variables = loop->variables;
    lambda->variable_count = loop->variable_count;
    lambda->variable = label;
    lambda->name = label->name->text;
    node *call = with(new_node(NODE_CALL, form), local(label, form));
    for (int i = 0; i < loop->variable_count; i++) with(call, loop->parts[i]);
    return with_step(with_step(new_node(NODE_BLOCK, form), label, lambda), NULL, call);
}

static node *expand_let(syntax *form) {
    if (form->items[1]->kind == SYNTAX_NAME) return expand_named_let(form);
    node *block = open_scope(NODE_BLOCK, expect_bindings(form->items[1], 2), NULL);
    return close_scope(with_step(block, NULL, expand_body(form, 2)));
}

static node *expand_let_star(syntax *form) {
    syntax *bindings = expect_bindings(form->items[1], 2);
    node *block = new_node(NODE_BLOCK, form);
    for (int i = 0; i < bindings->count; i++) {
        node *initial = expand(bindings->items[i]->items[1]);
        with_step(block, bind(new_variable(bindings->items[i]->items[0]->name)), initial);
    }
    return close_scope(with_step(block, NULL, expand_body(form, 2)));
}

static node *expand_letrec(syntax *form) {
    syntax *bindings = expect_bindings(form->items[1], 2);
    node *block = new_node(NODE_BLOCK, form);
    for (int i = 0; i < bindings->count; i++)
        declare(block, bindings->items[i]->items[0])->awaits_value = true;
    for (int i = 0; i < bindings->count; i++)
        with(block, expand_definiens(bindings->items[i], false, block->variables[i]));
    return close_scope(with_step(block, NULL, expand_body(form, 2)));
}

static node *expand_do(syntax *form) {
    syntax *bindings = expect_bindings(form->items[1], 3);
    syntax *ending = expect_list(form->items[2], 1, MANY, "do test");
    node *loop = open_scope(NODE_LOOP, bindings, new_variable(NULL));
    node *again = with(new_node(NODE_CALL, form), local(loop->variable, form));
    for (int i = 0; i < bindings->count; i++) {
        syntax *binding = bindings->items[i];
        with(again, expand(binding->items[binding->count == 3 ? 2 : 0]));
    }
    node *pass = with_step(new_node(NODE_BLOCK, form), NULL, expand_sequence(form, 3));
    node *test = expand(ending->items[0]), *result = expand_sequence(ending, 1);
    return close_scope(with(loop, conditional(test, result, with_step(pass, NULL, again), form)));
}

/* ---- Expressions and programs ---- */

static const special_form special_forms[] = {
    {"quote", expand_quote, 1, 1},      {"lambda", expand_lambda, 2, MANY},
    {"define", refuse_define, 0, MANY}, {"set!", expand_set, 2, 2},
    {"if", expand_if, 2, 3},            {"begin", expand_begin, 0, MANY},
    {"and", expand_and, 0, MANY},       {"or", expand_or, 0, MANY},
    {"when", expand_when, 2, MANY},     {"unless", expand_unless, 2, MANY},
    {"cond", expand_cond, 1, MANY},     {"case", expand_case, 2, MANY},
    {"let", expand_let, 2, MANY},       {"let*", expand_let_star, 2, MANY},
    {"letrec", expand_letrec, 2, MANY}, {"letrec*", expand_letrec, 2, MANY},
    {"do", expand_do, 2, MANY},
};

void expander_start(void) {
    for (size_t i = 0; i < sizeof special_forms / sizeof *special_forms; i++)
        identifier_named(special_forms[i].name)->special_form = &special_forms[i];
}

static const special_form *special_form_named(const syntax *form) {
    if (form->kind != SYNTAX_NAME || form->name->binding || form->name->redefined) return NULL;
    return form->name->special_form;
}

static node *expand(syntax *form) {
    if (c_stack_is_low()) fail_at(form->line, "nested too deeply");
    if (form->kind == SYNTAX_NAME) {
        if (form->name->binding) return local(form->name->binding, form);
        if (special_form_named(form)) fail_at(form->line, "%s is not a value", form->name->text);
        node *reference = new_node(NODE_GLOBAL, form);
        reference->global = form->name;
        return reference;
    }
    if (form->kind != SYNTAX_LIST) return constant(syntax_to_value(form), form);

    const special_form *special = form->count ? special_form_named(form->items[0]) : NULL;
    if (special) {
        if (!is_list(form, 1 + special->least_operands, MANY) ||
            form->count - 1 > special->most_operands)
            fail_at(form->line, "malformed %s", special->name);
        return special->expand(form);
    }
    node *call = new_node(NODE_CALL, expect_list(form, 1, MANY, "call"));
    for (int i = 0; i < form->count; i++) with(call, expand(form->items[i]));
    return call;
}

node *expand_program(syntax *forms, bool is_prelude) {
    expanding_prelude = is_prelude;
    syntax program = {0};
    splice_begins(&program, forms, 0);
    node *block = new_node(NODE_BLOCK, forms);
    for (int i = 0; i < program.count; i++) {
        syntax *form = program.items[i];
        if (is_form(form, "define", 0)) {
            node *definition = assign_global(NODE_DEFINE_GLOBAL, defined_name(form));
            with_step(block, NULL, with(definition, expand_definiens(form, true, NULL)));
        } else {
            with_step(block, NULL, expand(form));
        }
    }
    return with(new_node(NODE_LAMBDA, forms), with_step(block, NULL, constant(UNSPECIFIED, forms)));
}
