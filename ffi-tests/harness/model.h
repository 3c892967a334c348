/* Objects of every kind, each with a shadow outside the heap that says what it must hold. Any
 * thread may use any object. */
#ifndef MODEL_H
#define MODEL_H

#include "harness.h"

typedef enum {
    RECORD, ALIGNED, WIDE, VECTOR, STRUCTS, VALUES, EXTERNAL, DATA, IMMOVABLE, WATCHER, KINDS
} kind;

typedef struct shadow shadow;

/* The start of every object. */
typedef struct {
    tn_array_header header; /* The length is unused in all but arrays. */
    shadow *shadow;
} node;

/* A root or a slot's content: a word, and the shadow of what it refers to, if it does. */
typedef struct {
    void *word;
    shadow *target;
} edge;

/* How an EXTERNAL node is traced. Without callbacks, there can be none. */
typedef enum { NO_CALLBACKS, SERIAL_CALLBACKS, PARALLEL_CALLBACKS } callbacks;

void define_model_klasses(callbacks);
/* May collect. `length` counts slots, or words of data; kinds of a fixed size ignore it. Gives an
 * empty edge if the heap refuses. */
edge new_node(kind, size_t length);
/* May collect. A node with a weak reference or an ephemeron, whose referent is in a root. */
edge new_watcher(tn_strength, const edge *referent);
/* The size of the smallest node that the heap has refused since the last call, or 0. */
size_t take_smallest_refusal(void);
/* The stores into slots so far, of which a fill or a copy is one. */
uint64_t mutations(void);
size_t node_size(const shadow *);
size_t slot_count(const shadow *);

/* None of the rest collects. Each checks what it touches against the shadows. */
node *checked_node(edge);
edge read_slot(edge holder, size_t index);
/* Uses any barrier that suits the holder. */
void write_slot(edge holder, size_t index, edge value);
/* A non-reference for a slot of `holder`, with the address that `value` refers to. */
edge decoy_for(edge holder, edge value);
/* Fills or moves a run of a vector's slots. */
void write_run(edge holder, edge value);
void hash_node(edge);
void change_host_bits(edge);
/* The referent of a watcher's weak reference, if it is one and still has it. */
edge read_referent(edge watcher);
/* Adds a finalizer, which checks the node, or a cleaner. After either, it must never be met. */
void await_death(edge, bool with_finalizer);

/* Checks all that the roots reach, while no other thread runs, and gives its size. Cuts the edges
 * to whatever lies beyond the first `budget` bytes. */
size_t check_graph(const edge *roots, size_t count, size_t budget);

#endif
