#include "reader.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "errors.h"
#include "numbers.h"
#include "objects.h"
#include "roots.h"

const char_name char_names[] = {{"space", ' '},   {"newline", '\n'}, {"tab", '\t'},
                                {"return", '\r'}, {"null", 0},       {NULL, 0}};

typedef struct {
    const char *at;
    int line;
} reader;

static syntax *read_datum(reader *self);

char *load_source(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) fail("cannot read %s: %s", path, strerror(errno));
    char *text = NULL;
    size_t length = 0;
    for (int byte, previous = 0, line = 1; (byte = getc(file)) != EOF; previous = byte) {
        if (byte == 0) fail_at(line, "NUL byte: the source must be UTF-8 text");
        if (byte == '\n' && previous == '\r') continue;
        APPEND(text, length, byte == '\r' ? '\n' : byte);
        line += text[length - 1] == '\n';
    }
    if (ferror(file)) fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    APPEND(text, length, 0);
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

static char advance(reader *self) {
    self->line += *self->at == '\n';
    return *self->at++;
}

/* `expected` holds no line ending. */
static bool accept(reader *self, const char *expected) {
    size_t length = strlen(expected);
    if (strncmp(self->at, expected, length) != 0) return false;
    self->at += length;
    return true;
}

/* The end of the text counts as one. */
static bool is_delimiter(char byte) { return strchr(" \t\n\f\v()[]\";'`,", byte); }

static void skip_block_comment(reader *self) {
    int line = self->line;
    for (int depth = 1; depth > 0;) {
        if (accept(self, "|#")) depth--;
        else if (accept(self, "#|")) depth++;
        else if (!advance(self)) fail_at(line, "this comment is never closed");
    }
}

/* Skips space and comments, and returns the byte after them. */
static char peek(reader *self) {
    if (c_stack_is_low()) fail_at(self->line, "nested too deeply");
    for (;;) {
        if (isspace((unsigned char)*self->at)) advance(self);
        else if (*self->at == ';') self->at += strcspn(self->at, "\n");
        else if (accept(self, "#|")) skip_block_comment(self);
        else if (accept(self, "#;")) read_datum(self);
        else return *self->at;
    }
}

static syntax *new_syntax(int kind, int line) {
    syntax *result = checked_calloc(1, sizeof *result);
    *result = (syntax){.kind = kind, .line = line};
    return result;
}

static syntax *literal(value v, int line) {
    syntax *result = new_syntax(SYNTAX_LITERAL, line);
    result->slot = add_static(v);
    return result;
}

static syntax *name(const char *text, int line) {
    syntax *result = new_syntax(SYNTAX_NAME, line);
    result->name = identifier_named(text);
    result->slot = result->name->symbol_slot;
    return result;
}

static syntax *read_items(reader *self, int kind, char closer) {
    syntax *result = new_syntax(kind, self->line);
    while (peek(self) != closer) {
        if (!*self->at) fail_at(result->line, "this list is never closed");
        if (result->after_dot) fail_at(self->line, "expected one datum after the dot");
        if (*self->at == '.' && is_delimiter(self->at[1]) && kind == SYNTAX_LIST && result->count) {
            advance(self);
            result->after_dot = read_datum(self);
        } else {
            APPEND(result->items, result->count, read_datum(self));
        }
    }
    advance(self);
    return result;
}

static syntax *read_string(reader *self) {
    int line = self->line;
    char *bytes = NULL;
    size_t length = 0;
    for (char byte; (byte = advance(self)) != '"';) {
        if (!byte || !*self->at) fail_at(line, "this string is never closed");
        if (byte == '\\') {
            const char *letter = strchr(ESCAPE_LETTERS, *self->at);
            if (!letter) fail_at(self->line, "unknown escape in a string");
            byte = ESCAPED_BYTES[letter - ESCAPE_LETTERS];
            advance(self);
        }
        APPEND(bytes, length, byte);
    }
    syntax *result = literal(make_string(bytes, length), line);
    free(bytes);
    return result;
}

/* Takes one byte, whatever it is, and then all up to a delimiter. The caller frees the token. */
static char *read_token(reader *self) {
    const char *start = self->at;
    if (!advance(self)) fail_at(self->line, "unexpected end of file");
    while (!is_delimiter(*self->at)) advance(self);
    return memcpy(checked_calloc(self->at - start + 1, 1), start, self->at - start);
}

static syntax *parse_char(const char *token, int line) {
    size_t length = strlen(token);
    if (length == 1) return literal(character(token[0]), line);
    for (const char_name *each = char_names; each->name; each++)
        if (strcmp(token, each->name) == 0) return literal(character(each->byte), line);
    if (token[0] == 'x' && length <= 3 && strspn(token + 1, "0123456789abcdefABCDEF") == length - 1)
        return literal(character(strtol(token + 1, NULL, 16)), line);
    fail_at(line, "unknown character #\\%s", token);
}

static syntax *parse_atom(const char *token, int line) {
    if (strcmp(token, "#t") == 0 || strcmp(token, "#true") == 0) return literal(TRUE, line);
    if (strcmp(token, "#f") == 0 || strcmp(token, "#false") == 0) return literal(FALSE, line);
    if (token[0] == '#' || strcmp(token, ".") == 0) fail_at(line, "unexpected %s", token);
    value number;
    if (!parse_number(token, &number)) return name(token, line);
    if (number == FALSE) fail_at(line, "integer out of range: %s", token);
    return literal(number, line);
}

static syntax *read_datum(reader *self) {
    char next = peek(self);
    int line = self->line;
    if (next == ')' || next == ']') fail_at(line, "unexpected %c", next);
    if (next == '`' || next == ',') fail_at(line, "quasiquotation is not supported");
    if (accept(self, "(")) return read_items(self, SYNTAX_LIST, ')');
    if (accept(self, "[")) return read_items(self, SYNTAX_LIST, ']');
    if (accept(self, "#(")) return read_items(self, SYNTAX_VECTOR, ')');
    if (accept(self, "\"")) return read_string(self);
    if (accept(self, "'")) {
        syntax *quoted = new_syntax(SYNTAX_LIST, line);
        APPEND(quoted->items, quoted->count, name("quote", line));
        APPEND(quoted->items, quoted->count, read_datum(self));
        return quoted;
    }
    bool is_char = accept(self, "#\\");
    char *token = read_token(self);
    syntax *result = is_char ? parse_char(token, line) : parse_atom(token, line);
    free(token);
    return result;
}

syntax *read_all(const char *text) {
    reader self = {text, 1};
    syntax *all = new_syntax(SYNTAX_LIST, 1);
    while (peek(&self)) APPEND(all->items, all->count, read_datum(&self));
    return all;
}

value syntax_to_value(const syntax *datum) {
    if (c_stack_is_low()) fail_at(datum->line, "nested too deeply");
    if (datum->kind == SYNTAX_LITERAL || datum->kind == SYNTAX_NAME)
        return roots.statics[datum->slot];
    value list = datum->after_dot ? syntax_to_value(datum->after_dot) : NIL;
    for (int i = datum->count - 1; i >= 0; i--) list = cons(syntax_to_value(datum->items[i]), list);
    return datum->kind == SYNTAX_LIST ? list : list_to_vector(list, datum->count);
}
