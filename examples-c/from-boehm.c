/* A program written for the Boehm collector, which counts the words of a made-up text. It builds
 * on Boehm with -DUSE_BOEHM. On Tenure, only the block of renamed calls differs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef USE_BOEHM
#include <gc.h>
#else
#include <tenure.h>
static tn_heap *heap;
static tn_mutator *self; /* With threads, each attaches and has its own. */
static void GC_INIT(void) {
    if (!(heap = tn_heap_new("-XX:+UseMarkSweepGC")) || !(self = tn_attach(heap))) {
        fprintf(stderr, "%s\n", tn_last_error());
        exit(1);
    }
    tn_root_add_static_data(heap);
}
#define GC_MALLOC(size) tn_malloc(self, size)
#define GC_MALLOC_ATOMIC(size) tn_malloc_atomic(self, size)
#define GC_REALLOC(block, size) tn_realloc(self, block, size)
#define GC_FREE(block) tn_free(self, block)
#define GC_gcollect() tn_collect(self, TN_COLLECT_FULL)
#endif

enum { LINES = 20000, WORDS_PER_LINE = 20 };

typedef struct entry {
    struct entry *before, *after;
    const char *word; /* Points into the middle of a line, which that keeps alive. */
    long count;
} entry;

static entry *dictionary; /* Static variables are roots. */

static void *check(void *block) {
    if (block) return block;
    fputs("out of memory\n", stderr);
    exit(1);
}

static unsigned roll(unsigned sides) {
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 16) % sides;
}

static char *append(char *text, const char *more) {
    return strcat(check(GC_REALLOC(text, strlen(text) + strlen(more) + 1)), more);
}

static char *make_line(void) {
    static const char *const syllables[] = {"do", "re", "mi", "fa", "sol"};
    char *line = strcpy(check(GC_MALLOC_ATOMIC(1)), "");
    for (int i = 0; i < WORDS_PER_LINE; i++) {
        for (unsigned left = 1 + roll(5); left; left--) line = append(line, syllables[roll(5)]);
        line = append(line, " ");
    }
    return line;
}

/* Ends each word of `line` in place, and lists them, with NULL last. */
static char **split(char *line) {
    char **words = check(GC_MALLOC((WORDS_PER_LINE + 1) * sizeof *words)), **next = words;
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " ")) *next++ = word;
    return words;
}

static entry *entry_for(const char *word) {
    entry **place = &dictionary;
    for (int order; *place && (order = strcmp(word, (*place)->word));)
        place = order < 0 ? &(*place)->before : &(*place)->after;
    if (!*place) {
        *place = check(GC_MALLOC(sizeof(entry)));
        (*place)->word = word;
    }
    return *place;
}

static void survey(const entry *tree, long *total, long *different, const entry **commonest) {
    for (; tree; tree = tree->after) {
        survey(tree->before, total, different, commonest);
        *total += tree->count;
        ++*different;
        if (tree->count > (*commonest)->count) *commonest = tree;
    }
}

int main(void) {
    GC_INIT();
    for (int i = 0; i < LINES; i++) {
        char **words = split(make_line());
        for (char **word = words; *word; word++) entry_for(*word)->count++;
        GC_FREE(words); /* Optional. The lines are left to the collector. */
    }
    GC_gcollect();

    long total = 0, different = 0;
    const entry *commonest = dictionary;
    survey(dictionary, &total, &different, &commonest);
    printf("%ld words, %ld different\n", total, different);
    printf("the commonest is \"%s\", %ld times\n", commonest->word, commonest->count);
}
