// Tenure from C++17, with GCC or Clang. docs/cpp.md is the manual.
//
//     struct node : tn::object {
//         TN_FIELD(node *, next);
//         long number;
//     };
//
//     tn::heap heap;
//     tn::attachment attached(heap);
//     node *list = tn::make<node>(nullptr, 1);
//     list->next = tn::make<node>(nullptr, 2);
#ifndef TENURE_HPP
#define TENURE_HPP

#include "tenure/array.hpp"
#include "tenure/blocking.hpp"
#include "tenure/errors.hpp"
#include "tenure/field.hpp"
#include "tenure/heap.hpp"
#include "tenure/make.hpp"
#include "tenure/object.hpp"
#include "tenure/root.hpp"
#include "tenure/vector.hpp"
#include "tenure/weak.hpp"

#endif
