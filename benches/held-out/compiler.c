/* A compiler that takes a whole program through one pass after another: it builds syntax trees,
 * rewrites them, lowers them to instructions and prints those. Tables, vectors and text grow by
 * doubling. Each form dies as the next is made, and all that is left dies with the build. */
#include "bench.h"
#include "bytes.h"

enum { BUILDS = 4, MODULES = 400, FIRST_CAPACITY = 4, MAX_NAME = 24, MAX_LINE = MAX_NAME + 16 };
typedef enum { CONSTANT, VARIABLE, ADD, SUBTRACT, MULTIPLY, NEGATE } operation;

typedef struct {
    ARRAY_HEADER;
    void *at[];
} slots;
ARRAY_LAYOUT(slots);

/* A vector, or a hash table with open addressing. */
typedef struct {
    OBJECT_HEADER;
    slots *items;
    size_t count;
} collection;
LAYOUT(collection, offsetof(collection, items));

typedef struct {
    OBJECT_HEADER;
    bytes *name;
    uint64_t hash;
} symbol;
LAYOUT(symbol, offsetof(symbol, name));

typedef struct expression {
    OBJECT_HEADER;
    struct expression *left, *right;
    symbol *variable;
    uint32_t kind, value;
} expression;
LAYOUT(expression, offsetof(expression, left), offsetof(expression, right),
       offsetof(expression, variable));

typedef struct {
    OBJECT_HEADER;
    symbol *variable;
    uint32_t kind, value;
} instruction;
LAYOUT(instruction, offsetof(instruction, variable));

/* Owns its symbols. Its functions are expressions, then vectors of instructions, then text. */
typedef struct {
    OBJECT_HEADER;
    collection *symbols, *functions;
} module;
LAYOUT(module, offsetof(module, symbols), offsetof(module, functions));

static collection *new_collection(mutator *self) {
    slots *items = NEW_ARRAY(self, slots, FIRST_CAPACITY);
    collection *made = NEW(self, collection);
    made->items = items;
    return made;
}

static void free_collection(collection *dead) {
    FREE(dead->items);
    FREE(dead);
}

static void append(mutator *self, collection *vector, void *item) {
    if (vector->count == LENGTH(vector->items)) {
        slots *larger = NEW_ARRAY_TO_FILL(self, slots, 2 * vector->count);
        memcpy(larger->at, vector->items->at, vector->count * sizeof(void *));
        FREE(vector->items);
        STORE(self, vector, items, larger);
    }
    size_t place = vector->count++;
    STORE(self, vector->items, at[place], item);
}

/* The place of the symbol that has `name`, or else the empty one where it belongs. */
static size_t find_place(const slots *table, const bytes *name, uint64_t hash) {
    size_t mask = LENGTH(table) - 1, place = hash >> 32 & mask;
    for (const symbol *found; (found = table->at[place]); place = (place + 1) & mask)
        if (found->hash == hash && LENGTH(found->name) == LENGTH(name) &&
            !memcmp(found->name->at, name->at, LENGTH(name)))
            break;
    return place;
}

static void grow_table(mutator *self, collection *table) {
    slots *larger = NEW_ARRAY(self, slots, 2 * LENGTH(table->items));
    for (size_t i = 0; i < LENGTH(table->items); i++) {
        symbol *each = table->items->at[i];
        if (each) larger->at[find_place(larger, each->name, each->hash)] = each;
    }
    FREE(table->items);
    STORE(self, table, items, larger);
}

/* Takes `name` over. */
static symbol *intern(mutator *self, collection *table, bytes *name, uint64_t hash) {
    size_t place = find_place(table->items, name, hash);
    if (table->items->at[place]) {
        FREE(name);
        return table->items->at[place];
    }
    symbol *added = NEW(self, symbol);
    added->name = name;
    added->hash = hash;
    STORE(self, table->items, at[place], added);
    if (2 * ++table->count > LENGTH(table->items)) grow_table(self, table);
    return added;
}

static expression *new_expression(mutator *self, operation kind, expression *left,
                                  expression *right) {
    expression *made = NEW(self, expression);
    made->kind = kind;
    made->left = left;
    made->right = right;
    return made;
}

static expression *new_constant(mutator *self, uint32_t value) {
    expression *made = new_expression(self, CONSTANT, NULL, NULL);
    made->value = value;
    return made;
}

/* About one name in eight is new to the module. */
static expression *parse_variable(mutator *self, collection *symbols, uint64_t *random) {
    uint64_t hash = mix(0, random_below(random, symbols->count + symbols->count / 8 + 2));
    bytes *token = repeated_byte(self, sizeof hash + (hash >> 32) % (MAX_NAME - sizeof hash), '_');
    memcpy(token->at, &hash, sizeof hash);
    symbol *variable = intern(self, symbols, token, hash);
    expression *made = new_expression(self, VARIABLE, NULL, NULL);
    made->variable = variable;
    return made;
}

static expression *parse(mutator *self, collection *symbols, size_t leaves, uint64_t *random) {
    if (leaves == 1)
        return random_below(random, 3) ? parse_variable(self, symbols, random)
                                       : new_constant(self, (uint32_t)random_below(random, 100));
    size_t on_left = 1 + random_below(random, leaves - 1);
    expression *left = parse(self, symbols, on_left, random);
    expression *right = parse(self, symbols, leaves - on_left, random);
    return new_expression(self, ADD + (operation)random_below(random, 3), left, right);
}

static module *parse_module(mutator *self, uint64_t *random) {
    module *made = NEW(self, module);
    STORE(self, made, symbols, new_collection(self));
    STORE(self, made, functions, new_collection(self));
    for (size_t count = random_size(random, 2, 6); count--; tick_every(8, count)) {
        size_t leaves = random_size(random, 4, 6);
        append(self, made->functions, parse(self, made->symbols, leaves, random));
    }
    return made;
}

/* A pass takes a function over, and returns its next form. */
typedef void *pass(mutator *self, void *function);

/* Folds constants and turns subtraction into addition. Other nodes are updated in place. */
static void *simplify(mutator *self, void *function) {
    expression *tree = function;
    if (!tree->left) return tree;
    expression *left = simplify(self, tree->left), *right = simplify(self, tree->right);
    operation kind = tree->kind;
    if (left->kind == CONSTANT && right->kind == CONSTANT) {
        uint32_t a = left->value, b = right->value;
        FREE(left);
        FREE(right);
        FREE(tree);
        return new_constant(self, kind == ADD ? a + b : kind == SUBTRACT ? a - b : a * b);
    }
    if (kind == SUBTRACT) {
        FREE(tree);
        return new_expression(self, ADD, left, new_expression(self, NEGATE, right, NULL));
    }
    STORE(self, tree, left, left);
    STORE(self, tree, right, right);
    return tree;
}

static void lower_into(mutator *self, collection *code, expression *tree) {
    if (tree->left) lower_into(self, code, tree->left);
    if (tree->right) lower_into(self, code, tree->right);
    instruction *made = NEW(self, instruction);
    made->variable = tree->variable;
    made->kind = tree->kind;
    made->value = tree->value;
    FREE(tree);
    append(self, code, made);
}

static void *lower(mutator *self, void *function) {
    collection *code = new_collection(self);
    lower_into(self, code, function);
    return code;
}

/* Takes `text` over, and keeps its first `used` bytes. */
static bytes *resize(mutator *self, bytes *text, size_t used, size_t length) {
    bytes *resized = NEW_ARRAY(self, bytes, length);
    memcpy(resized->at, text->at, used);
    FREE(text);
    return resized;
}

static size_t print_instruction(unsigned char *line, const instruction *each) {
    static const char mnemonics[][4] = {"imm", "get", "add", "sub", "mul", "neg"};
    size_t length = sizeof *mnemonics;
    memcpy(line, mnemonics[each->kind], length);
    if (each->variable) {
        memcpy(line + length, each->variable->name->at, LENGTH(each->variable->name));
        length += LENGTH(each->variable->name);
    }
    for (uint32_t rest = each->value; rest; rest /= 10) line[length++] = '0' + rest % 10;
    return length;
}

static void *print(mutator *self, void *function) {
    collection *code = function;
    bytes *text = NEW_ARRAY(self, bytes, 2 * MAX_LINE);
    size_t used = 0;
    for (size_t i = 0; i < code->count; i++) {
        if (used + MAX_LINE > LENGTH(text)) text = resize(self, text, used, 2 * LENGTH(text));
        used += print_instruction(text->at + used, code->items->at[i]);
        FREE(code->items->at[i]);
    }
    if (BY_HAND) free_collection(code);
    return resize(self, text, used, used);
}

static void run_pass(mutator *self, pass *transform, const module *unit) {
    slots *functions = unit->functions->items;
    for (size_t i = 0; i < unit->functions->count; i++) {
        STORE(self, functions, at[i], transform(self, functions->at[i]));
        tick_every(8, i);
    }
    KEEP_ALIVE(functions);
}

static void free_module(module *dead) {
    for (size_t i = 0; i < dead->functions->count; i++) FREE(dead->functions->items->at[i]);
    for (size_t i = 0; i < LENGTH(dead->symbols->items); i++) {
        symbol *each = dead->symbols->items->at[i];
        if (each) FREE(each->name);
        FREE(each);
    }
    free_collection(dead->functions);
    free_collection(dead->symbols);
    FREE(dead);
}

static uint64_t build_program(mutator *self, uint64_t *random) {
    static pass *const passes[] = {simplify, lower, print};
    collection *program = new_collection(self);
    for (size_t count = scaled(MODULES); count--;)
        append(self, program, parse_module(self, random));
    for (size_t step = 0; step < sizeof passes / sizeof *passes; step++)
        for (size_t i = 0; i < program->count; i++)
            run_pass(self, passes[step], program->items->at[i]);
    uint64_t checksum = 0;
    for (size_t i = 0; i < program->count; i++) {
        module *unit = program->items->at[i];
        for (size_t j = 0; j < unit->functions->count; j++)
            checksum = mix_ends(checksum, unit->functions->items->at[j]);
        if (BY_HAND) free_module(unit);
        tick();
    }
    if (BY_HAND) free_collection(program);
    return checksum;
}

uint64_t run_workload(mutator *self) {
    uint64_t random = 1, checksum = 0;
    for (int i = 0; i < BUILDS; i++) checksum = mix(checksum, build_program(self, &random));
    return checksum;
}
