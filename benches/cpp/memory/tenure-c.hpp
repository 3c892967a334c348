// Tenure, through the C interface, with the mutator and the klass in globals.
#include <tenure.h>

#include <stdexcept>

struct node {
    tn_header header;
    node *left, *right;
    size_t number;
};
using owner = node *;

template <class T>
T *checked(T *result) {
    if (TN_UNLIKELY(!result)) throw std::runtime_error(tn_last_error());
    return result;
}

static tn_mutator *the_mutator;
static const tn_klass *node_klass;

struct memory {
    memory() {
        const uint32_t refs[] = {offsetof(node, left), offsetof(node, right)};
        tn_klass_desc desc{};
        desc.size = sizeof(node);
        desc.refs = refs;
        desc.ref_count = 2;
        node_klass = checked(tn_klass_new(heap, &desc));
        the_mutator = checked(tn_attach(heap));
    }
    ~memory() { tn_heap_free(heap); }

    tn_heap *heap = checked(tn_heap_new(nullptr));
};

inline node *address_of(owner held) { return held; }

inline owner make_node(owner left, owner right, size_t number) {
    node *made = checked(TN_NEW(the_mutator, node, node_klass));
    made->left = left;
    made->right = right;
    made->number = number;
    return made;
}

inline void swap_children(node *parent) {
    node *left = parent->left;
    TN_STORE(the_mutator, parent, left, parent->right);
    TN_STORE(the_mutator, parent, right, left);
}

inline void collect() { tn_collect(the_mutator, TN_COLLECT_FULL); }
