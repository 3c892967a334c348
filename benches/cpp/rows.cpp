// The rows of cpp_rows.py. MEMORY names a header in memory/, which supplies:
//
//   memory                        exists while nodes do
//   node, with left, right and number
//   owner                         keeps a node alive; address_of gives the node
//   make_node(left, right, number)
//   swap_children(node *)
//   collect()                     a full collection, where there is a collector
#include <cstring>
#include <utility>

#include MEMORY

#define _Noreturn [[noreturn]]
extern "C" {
#include "bench.h"
}

namespace {

owner build(size_t count) {
    if (count == 0) return nullptr;
    owner left = build(count / 2), right = build((count - 1) / 2);
    return make_node(std::move(left), std::move(right), count);
}

uint64_t checksum_of(const node *tree) {
    if (!tree) return 0;
    return mix(checksum_of(address_of(tree->left)) + tree->number,
               checksum_of(address_of(tree->right)));
}

// Trees of a thousand nodes that die at once.
uint64_t allocation(size_t count) {
    uint64_t checksum = 0;
    for (size_t made = 0; made < count; made += 1000)
        checksum = mix(checksum, checksum_of(address_of(build(1000))));
    return checksum;
}

// Walks down one old tree, swapping the children of each node on the way.
uint64_t field_access(size_t count) {
    const owner tree = build(4095);
    collect();
    for (size_t steps = 0; steps < count; steps += 12)
        for (node *at = address_of(tree); at; at = address_of(at->left)) swap_children(at);
    return checksum_of(address_of(tree));
}

// A tree is built, collected while it is alive, and dropped; five times.
uint64_t collection(size_t count) {
    uint64_t checksum = 0;
    for (int round = 0; round < 5; round++) {
        const owner tree = build(count);
        collect();
        checksum = mix(checksum, checksum_of(address_of(tree)));
    }
    return checksum;
}

}  // namespace

uint64_t run_workload(mutator *) {
    [[maybe_unused]] const memory in_use{};
    const size_t count = scaled(1'000'000);
    auto is = [](const char *name) { return workload_name && !std::strcmp(workload_name, name); };
    if (is("allocation")) return allocation(count);
    if (is("field-access")) return field_access(count);
    if (is("collection")) return collection(count);
    fail("name a row: allocation, field-access or collection");
}
