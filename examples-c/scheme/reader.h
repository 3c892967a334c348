/* Text to syntax: data with line numbers, outside the collected heap. */
#ifndef SCHEME_READER_H
#define SCHEME_READER_H

#include "identifier.h"

typedef struct syntax {
    enum { SYNTAX_LITERAL, SYNTAX_NAME, SYNTAX_LIST, SYNTAX_VECTOR } kind;
    int line;
    int slot; /* of a literal or a name's symbol, in roots.statics */
    identifier *name;
    int count;
    struct syntax **items;
    struct syntax *after_dot;
} syntax;

typedef struct {
    const char *name;
    unsigned char byte;
} char_name;

extern const char_name char_names[];

/* In a string, a backslash and one of these letters stand for the byte at the same index. */
#define ESCAPE_LETTERS "ntr\"\\"
#define ESCAPED_BYTES "\n\t\r\"\\"

/* The file's text, without a byte-order mark and with every line ending made "\n". */
char *load_source(const char *path);

/* A list of all the data in `text`. */
syntax *read_all(const char *text);

value syntax_to_value(const syntax *datum);

#endif
