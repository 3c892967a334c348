// Reference counts, through std::make_shared.
#include <memory>

struct node;
using owner = std::shared_ptr<node>;
#include "smart-node.h"

inline owner make_node(owner left, owner right, size_t number) {
    return std::make_shared<node>(node{std::move(left), std::move(right), number});
}
