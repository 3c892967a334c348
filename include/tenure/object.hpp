// The base of every collected type, and the values that refer to one.
#ifndef TENURE_OBJECT_HPP
#define TENURE_OBJECT_HPP

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "thread.hpp"

namespace tn {
namespace detail {

/// A type of its own, so that the optimiser knows that no store into an object changes it.
enum class address : std::uintptr_t {};
/// Where `make` is running a constructor. It compiles away where the constructor is inlined.
TN_SHARED_ thread_local address under_construction{};

/// Initialises the `object` base of an aggregate.
struct base_initializer {};

template <class... Tags>
struct field_list {
    static constexpr std::size_t size = sizeof...(Tags);
    template <class Tag>
    using with = field_list<Tags..., Tag>;
};

/// Of overloads that take a rank, the highest wins.
template <std::size_t N>
struct rank : rank<N - 1> {};
template <>
struct rank<0> {};

[[gnu::error("a tn::object can only be created by tn::make")]] void created_outside_the_heap();

}  // namespace detail

/// The public base of every collected type. It takes no space: the header lies before it.
class object {
public:
    constexpr object(detail::base_initializer) noexcept {}
    object(const object &) = delete;
    object &operator=(const object &) = delete;
    static void *operator new(std::size_t) = delete;
    static void *operator new[](std::size_t) = delete;

    static detail::field_list<> tn_fields_(detail::rank<0>);

protected:
    TN_FAST_ object() noexcept {
#if defined __OPTIMIZE__ && !defined __clang__  // Clang settles it too late to drop dead stores.
        // The optimiser knows the size of a variable or of a block from `new`, but not of a heap.
        if (__builtin_object_size(this, 0) != SIZE_MAX) detail::created_outside_the_heap();
#endif
        if (detail::under_construction != detail::address{reinterpret_cast<std::uintptr_t>(this)})
            detail::die(
                "a tn::object can only be created by tn::make, not as a variable or member");
    }
    /// A virtual destructor needs one, though nothing calls it.
    static void operator delete(void *) noexcept { detail::die("a tn::object was deleted"); }
};

/// The base of a type whose objects must keep their address: they point into themselves, say.
struct immovable_object : object {};

/// Whether copying its bytes moves a `T`. Specialise it to let a type with a destructor move.
template <class T>
inline constexpr bool is_relocatable =
    std::is_trivially_destructible_v<T> && !std::is_base_of_v<immovable_object, T>;

/// Whether a `V` is a word that may refer to an object. Specialise it for a tagged value.
template <class V>
inline constexpr bool is_heap_reference = std::is_pointer_v<V>;

/// What the C interface calls the object: the address of its header.
TN_FAST_ tn_header *header_of(const object *pointer) noexcept {
    return reinterpret_cast<tn_header *>(const_cast<object *>(pointer)) - 1;
}

/// A hash that stays the same when the object moves.
inline std::uint32_t identity_hash(const object *pointer) {
    return pointer ? tn_hash(detail::link_of(pointer).mutator, header_of(pointer)) : 0;
}

/// Keeps an object alive and in place up to here, while the host uses a buffer that it owns.
TN_FAST_ void keep_alive(const object *pointer) noexcept { tn_keep_alive(pointer); }

namespace detail {

template <class T>
TN_FAST_ T *after_header(void *header) noexcept {
    return reinterpret_cast<T *>(static_cast<tn_header *>(header) + 1);
}

/// Called from function bodies, where a type that refers to itself is complete.
template <class V>
TN_FAST_ constexpr void require_reference() {
    static_assert(is_heap_reference<V>, "expected a pointer, or a type with tn::is_heap_reference");
    static_assert(sizeof(V) == sizeof(void *) && alignof(V) == alignof(void *) &&
                      std::is_trivially_copyable_v<V>,
                  "a reference must be one trivially copyable word");
    if constexpr (std::is_pointer_v<V>)
        static_assert(std::is_base_of_v<object, std::remove_pointer_t<V>>,
                      "a reference must point to a type that derives from tn::object");
}

template <class V>
TN_FAST_ void *to_word(V value) noexcept {
    require_reference<V>();
    return __builtin_bit_cast(void *, value);
}

template <class V>
TN_FAST_ V from_word(void *word) noexcept {
    return __builtin_bit_cast(V, word);
}

/// Lets a `Holder` take whatever reads as a `V`, in one conversion, but not as its copy
/// constructor.
template <class From, class V, class Holder>
using if_converts = std::enable_if_t<std::conjunction_v<std::negation<std::is_same<From, Holder>>,
                                                        std::is_convertible<const From &, V>>,
                                     int>;

/// Makes a `Holder` with a `get` read like the `V` that it holds.
template <class Holder, class V>
struct reads_as {
    TN_FAST_ operator V() const noexcept { return static_cast<const Holder *>(this)->get(); }
    TN_FAST_ V operator->() const noexcept { return *this; }
    TN_FAST_ decltype(auto) operator*() const noexcept { return *operator->(); }
};

}  // namespace detail
}  // namespace tn

#endif
