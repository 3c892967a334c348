// The twins of the functions in paths.c.
#include <tenure.hpp>

struct node : tn::object {
    TN_FIELD(node *, left);
    TN_FIELD(node *, right);
    long number;
};

struct constructed : tn::object {
    constructed(node *l, node *r, long n) noexcept : left(l), right(r), number(n) {}
    TN_FIELD(node *, left);
    TN_FIELD(node *, right);
    long number;
};

extern "C" {

node *allocate(node *left, node *right, long number) { return tn::make<node>(left, right, number); }

constructed *construct(node *left, node *right, long number) {
    return tn::make<constructed>(left, right, number);
}

node *read_field(node *from) { return from->left->right; }

void store_field(node *into, node *value) { into->right = value; }

node *read_element(tn::array<node *> *from, size_t index) { return (*from)[index]; }

void store_element(tn::array<node *> *into, size_t index, node *value) { (*into)[index] = value; }

void poll() { tn::safepoint(); }
}
