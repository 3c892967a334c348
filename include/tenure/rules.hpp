// What `make` and `make_array` refuse to compile. Nothing here is for the host.
#ifndef TENURE_RULES_HPP
#define TENURE_RULES_HPP

#include <utility>

#include "object.hpp"

namespace tn::detail {

/// A cast down is ill-formed from a base that is missing, private, repeated or virtual.
template <class T, class = void>
inline constexpr bool has_plain_base = false;
template <class T>
inline constexpr bool
    has_plain_base<T, decltype(void(static_cast<T *>(std::declval<object *>())))> = true;

/// So that a pointer to any of T's collected bases is a valid reference. Never called: the
/// parameter is a `T` whose layout can be examined at compile time.
template <class T>
void require_object_first([[maybe_unused]] T specimen) {
    static_assert(static_cast<const void *>(static_cast<const object *>(
                      __builtin_addressof(specimen))) == __builtin_addressof(specimen),
                  "the tn::object base must start the object: list it first, and declare a virtual "
                  "function in it if a derived class does");
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

template <class T, class = void>
inline constexpr bool is_object_pointer = false;
template <class T>
inline constexpr bool is_object_pointer<T *, decltype(void(sizeof(T)))> =
    std::is_base_of_v<object, T>;

// An aggregate's members are found by asking what can initialise them. The probes convert only as
// rvalues, so that a field or root does not take one for a pointer.
struct any_member {
    template <class Member, std::enable_if_t<!std::is_aggregate_v<Member>, int> = 0>
    operator Member() &&;
};
struct bare_pointer {
    template <class Member, std::enable_if_t<is_object_pointer<Member>, int> = 0>
    operator Member() &&;
};
/// Only a member that takes anything, such as a `std::any`, takes this.
struct nothing {};

/// The probe that gets past the member at `Index`.
template <class T, std::size_t Index>
using filler =
    std::conditional_t<Index == 0 && std::is_base_of_v<object, T>, base_initializer, any_member>;

template <class T, class Last, std::size_t... Before>
constexpr auto takes(std::index_sequence<Before...>, int)
    -> decltype(void(T{filler<T, Before>{}..., Last{}}), true) {
    return true;
}
template <class T, class Last, class Before>
constexpr bool takes(Before, long) {
    return false;
}

inline constexpr std::size_t most_members_probed = 32;

/// Looks through an aggregate, from the member at `Index`. Other types cannot be inspected.
template <class T, std::size_t Index = 0>
constexpr bool has_bare_pointer() {
    [[maybe_unused]] constexpr std::make_index_sequence<Index> before;
    if constexpr (!std::is_aggregate_v<T> || Index == most_members_probed)
        return false;
    else if constexpr (takes<T, bare_pointer>(before, 0))
        return !takes<T, nothing>(before, 0);
    else if constexpr (!takes<T, filler<T, Index>>(before, 0))
        return false;
    else
        return has_bare_pointer<T, Index + 1>();
}

template <class T>
TN_FAST_ constexpr void require_collectable() {
    static_assert(has_plain_base<T>,
                  "tn::make needs a type with one public tn::object base, which is not virtual");
    if constexpr (has_plain_base<T>) static_cast<void>(&require_object_first<T>);
    static_assert(alignof(T) <= alignof(tn_header), "an object can be aligned to 8 bytes at most");
    static_assert(std::is_nothrow_destructible_v<T>, "a destructor must be public and not throw");
    static_assert(!has_bare_pointer<T>(),
                  "a member that points to a tn::object must be a TN_FIELD");
}

template <class E>
TN_FAST_ constexpr void require_element() {
    if constexpr (is_heap_reference<E>) {
        require_reference<E>();
    } else {
        static_assert(
            std::is_trivially_copyable_v<E> && !std::is_base_of_v<object, E> &&
                alignof(E) <= alignof(tn_header),
            "an element must be a reference, or plain data that is aligned to 8 bytes at most");
        static_assert(!has_bare_pointer<E>(),
                      "an element must not have a member that points to a tn::object");
    }
}

#pragma GCC diagnostic pop

}  // namespace tn::detail

#endif
