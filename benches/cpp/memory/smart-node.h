// What the smart pointers have in common, given `owner`.
struct memory {};

struct node {
    owner left, right;
    size_t number;
};

inline node *address_of(const owner &held) { return held.get(); }
inline void swap_children(node *parent) { parent->left.swap(parent->right); }
inline void collect() {}
