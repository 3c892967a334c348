// new and delete, through std::unique_ptr.
#include <memory>

struct node;
using owner = std::unique_ptr<node>;
#include "smart-node.h"

inline owner make_node(owner left, owner right, size_t number) {
    return std::make_unique<node>(node{std::move(left), std::move(right), number});
}
