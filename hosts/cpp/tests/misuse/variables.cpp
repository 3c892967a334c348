// As types.cpp, for what only GCC's optimiser can tell.
#include <tenure.hpp>

struct node : tn::object { TN_FIELD(node *, next); };
void use(node *);

void on_the_stack() {
    node local;  // error: can only be created by tn::make
    use(&local);
}
