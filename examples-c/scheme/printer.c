/* Values to text. Nothing here allocates. */
#include "printer.h"

#include <string.h>

#include "bytecode.h"
#include "errors.h"
#include "numbers.h"
#include "objects.h"
#include "primitives.h"
#include "reader.h"
#include "record.h"

enum { BRIEF_ITEMS = 20 };

typedef struct {
    FILE *out;
    enum style style;
    size_t items_left;
} printer;

static void print(printer *self, value v);

static void print_string(FILE *out, const string *text, bool quoted) {
    if (!quoted) {
        fwrite(text->bytes, 1, text->header.length, out);
        return;
    }
    fputc('"', out);
    for (size_t i = 0; i < text->header.length; i++) {
        const char *escaped = text->bytes[i] ? strchr(ESCAPED_BYTES, text->bytes[i]) : NULL;
        if (escaped) fprintf(out, "\\%c", ESCAPE_LETTERS[escaped - ESCAPED_BYTES]);
        else fputc(text->bytes[i], out);
    }
    fputc('"', out);
}

static void write_char(FILE *out, unsigned char byte) {
    fputs("#\\", out);
    for (const char_name *each = char_names; each->name; each++) {
        if (each->byte != byte) continue;
        fputs(each->name, out);
        return;
    }
    fprintf(out, byte > ' ' && byte <= '~' ? "%c" : "x%x", byte);
}

static void print_immediate(printer *self, value v) {
    static const char *const constants[] = {"#f", "#t", "()", "#<unspecified>"};
    if (has_kind(v, KIND_PRIMITIVE)) fprintf(self->out, "#<procedure %s>", as_primitive(v)->name);
    else if (has_kind(v, KIND_CONSTANT)) fputs(constants[payload_of(v)], self->out);
    else if (self->style == STYLE_DISPLAY) fputc(payload_of(v), self->out);
    else write_char(self->out, payload_of(v));
}

/* Returns false once a brief print has run out of room. */
static bool print_item(printer *self, value item, bool first) {
    if (!first) fputc(' ', self->out);
    if (self->items_left == 0) {
        fputs("...", self->out);
        return false;
    }
    self->items_left--;
    print(self, item);
    return true;
}

static void print_list(printer *self, value list) {
    if (self->style != STYLE_BRIEF && list_length(list) == LIST_CIRCULAR)
        fail("cannot print a circular list");
    fputc('(', self->out);
    for (bool first = true; is_pair(list) && print_item(self, car(list), first); first = false)
        list = cdr(list);
    if (list != NIL && !is_pair(list)) {
        fputs(" . ", self->out);
        print(self, list);
    }
    fputc(')', self->out);
}

static void print_vector(printer *self, const vector *items) {
    fputs("#(", self->out);
    for (size_t i = 0; i < items->header.length; i++)
        if (!print_item(self, items->at[i], i == 0)) break;
    fputc(')', self->out);
}

static void print(printer *self, value v) {
    if (self->style != STYLE_BRIEF && c_stack_is_low())
        fail("cannot print data that is circular or nested this deeply");
    switch (tag_of(v)) {
    case TAG_FIXNUM:
    case TAG_FLONUM: fputs(format_number(v, 10).text, self->out); break;
    case TAG_PAIR: print_list(self, v); break;
    case TAG_CLOSURE:
        fprintf(self->out, is_record(v) ? "#<%s>" : "#<procedure %s>", as_closure(v)->code->name);
        break;
    case TAG_VECTOR: print_vector(self, as_vector(v)); break;
    case TAG_STRING: print_string(self->out, as_string(v), self->style != STYLE_DISPLAY); break;
    case TAG_SYMBOL: fwrite(as_symbol(v)->bytes, 1, as_symbol(v)->header.length, self->out); break;
    case TAG_IMMEDIATE: print_immediate(self, v); break;
    }
}

void print_value(FILE *out, value v, enum style style) {
    print(&(printer){out, style, style == STYLE_BRIEF ? BRIEF_ITEMS : SIZE_MAX}, v);
}
