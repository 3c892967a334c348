// Each marked line must fail to compile, with an error that matches the pattern.
#include <string>
#include <tenure.hpp>

struct node : tn::object { TN_FIELD(node *, next); };
struct other : tn::object {};
struct plain { long number; };
struct interface { virtual void run() {} };

struct not_collected { TN_FIELD(node *, next); };  // error: TN_FIELD belongs in a class
struct second_base : plain, node {};
struct late_vtable : node { virtual void run() {} };
struct two_bases : node, other {};
struct virtual_base : virtual node {};
struct bare : tn::object { TN_FIELD(node *, first); std::string text; node *next; };
struct wide : tn::object { long double number; };
struct throws : tn::object { ~throws() noexcept(false); };
struct to_plain : tn::object { TN_FIELD(interface *, target); };
struct holds_pointer { node *next; };

void misuse(node *list, other *stranger) {
    tn::make<plain>();  // error: one public tn::object base
    tn::make<two_bases>();  // error: one public tn::object base
    tn::make<virtual_base>();  // error: which is not virtual
    tn::make<second_base>();  // error: must start the object
    tn::make<late_vtable>();  // error: must start the object
    tn::make<bare>();  // error: must be a TN_FIELD
    tn::make<wide>();  // error: aligned to 8
    tn::make<throws>();  // error: not throw
    tn::make<to_plain>(nullptr);  // error: derives from tn::object
    tn::make<tn::array<int>>();  // error: deleted
    tn::make_array<std::string>(1);  // error: or plain data
    tn::make_array<holds_pointer>(1);  // error: must not have a member that points
    tn::make_array<const char *>(1);  // error: derives from tn::object
    tn::root<long> number;  // error: expected a pointer
    new node;  // error: deleted
    delete list;  // error: protected
    node copy = *list;  // error: deleted
    auto next = list->next;  // error: deleted
    list->next = stranger;  // error: operator=|overloaded '='|cannot convert
    tn::make_array<node *>(1)->data()[0] = list;  // error: read-only
    (void)(tn::root<node *>() < tn::root<node *>());  // error: deleted
}
