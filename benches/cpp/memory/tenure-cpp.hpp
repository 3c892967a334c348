// Tenure, through the C++ interface.
#include <tenure.hpp>

struct memory {
    tn::heap heap;
    tn::attachment attached{heap};
};

struct node : tn::object {
    TN_FIELD(node *, left);
    TN_FIELD(node *, right);
    size_t number;
};
using owner = node *;

inline node *address_of(owner held) { return held; }
inline owner make_node(owner left, owner right, size_t number) {
    return tn::make<node>(left, right, number);
}
inline void swap_children(node *parent) { swap(parent->left, parent->right); }
inline void collect() { tn::collect(); }
