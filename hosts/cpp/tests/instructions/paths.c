/* The fast paths in C. As in C++, the mutator and klass are thread-local, and a reference points
 * just past its header. paths.cpp has a twin of each function. */
#include <tenure.h>

typedef struct node { struct node *left, *right; long number; } node;
typedef struct { tn_header header; node body; } boxed_node;
typedef struct { size_t length; node *at[]; } nodes;

_Thread_local tn_mutator *self;
_Thread_local const tn_klass *node_klass;
_Noreturn void out_of_memory(void);

#define HEADER(reference) ((tn_header *)(reference) - 1)

static inline node *new_node(node *left, node *right, long number) {
    boxed_node *box = TN_NEW(self, boxed_node, node_klass);
    if (!box) out_of_memory();
    box->body.left = left;
    box->body.right = right;
    box->body.number = number;
    return &box->body;
}

node *allocate(node *left, node *right, long number) { return new_node(left, right, number); }

node *construct(node *left, node *right, long number) { return new_node(left, right, number); }

node *read_field(node *from) { return from->left->right; }

void store_field(node *into, node *value) {
    tn_barrier(self, HEADER(into), &into->right);
    into->right = value;
}

node *read_element(nodes *from, size_t index) { return from->at[index]; }

void store_element(nodes *into, size_t index, node *value) {
    tn_barrier(self, HEADER(into), &into->at[index]);
    into->at[index] = value;
}

void poll(void) { tn_safepoint(self); }
