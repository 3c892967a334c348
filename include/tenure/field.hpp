// Reference members, and their barrier.
//
// The barrier tests its object's header, which a member can find for free only if its offset is
// part of its type. So TN_FIELD gives each member a type of its own, through a tag that names it.
// The same tags, in a list that each TN_FIELD lengthens, are the klass's reference map.
#ifndef TENURE_FIELD_HPP
#define TENURE_FIELD_HPP

#include "object.hpp"

/// Declares the member `name`, which holds a reference of `type`: a pointer to a `tn::object`, or a
/// `tn::is_heap_reference`. Give a type with a comma in it an alias. An initialiser may follow.
#define TN_FIELD(type, name) TN_FIELD_(type, name, tn_tag_##name)
#define TN_FIELD_(type, name, tag)                                                          \
    struct tag {                                                                            \
        static constexpr const char *label() { return #name; }                              \
        template <class Owner>                                                              \
        static constexpr auto member() {                                                    \
            return &Owner::name;                                                            \
        }                                                                                   \
    };                                                                                      \
    template <class, class>                                                                 \
    friend struct ::tn::detail::fields_so_far;                                              \
    auto tn_owner_##name()->decltype(void(::tn::detail::set_owner<tag, decltype(this)>{})); \
    static ::tn::detail::fields_through<tag> tn_fields_(                                    \
        ::tn::detail::rank<::tn::detail::fields_through<tag>::size>);                       \
    ::tn::field<type, tag> name

namespace tn {
namespace detail {

// A class cannot name itself in a macro, except as `this` in a member's signature. Instantiating
// set_owner there defines the function that owner_key declares, whose result gives the class.
template <class Tag>
struct owner_key {
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
    friend auto owner_pointer(owner_key);
#pragma GCC diagnostic pop
};

template <class Tag, class Pointer>
struct set_owner {
    friend auto owner_pointer(owner_key<Tag>) { return Pointer{}; }
};

template <class Tag>
using owner_of = std::remove_pointer_t<decltype(owner_pointer(owner_key<Tag>{}))>;

inline constexpr std::size_t most_fields = 255;

/// The fields of `Owner` and its bases that are declared when `Moment` first asks.
template <class Owner, class Moment>
struct fields_so_far {
    template <class T>
    static auto find(int) -> decltype(T::tn_fields_(rank<most_fields + 1>{}));
    template <class>
    static void find(...);
    using type = decltype(find<Owner>(0));
    static_assert(!std::is_void_v<type>, "TN_FIELD belongs in a class with one tn::object base");
    static_assert(type::size <= most_fields, "a class may have at most 255 TN_FIELDs");
};

template <class Tag>
using fields_through = typename fields_so_far<owner_of<Tag>, Tag>::type::template with<Tag>;

/// From the header. In the Itanium ABI, a pointer to a data member is the member's offset.
template <class Tag>
TN_FAST_ std::size_t offset_of() noexcept {
    return sizeof(tn_header) +
           __builtin_bit_cast(std::size_t, Tag::template member<owner_of<Tag>>());
}

/// The object may be in another heap than the current one.
inline tn_mutator *mutator_for_store(tn_mutator *current, void *header) noexcept {
    const auto at = reinterpret_cast<std::uintptr_t>(header);
    if (contains(current, at)) return current;
    link *found = find_link(at);
    if (!found) die(why_no_access());
    return found->mutator;
}

TN_SLOW_ void barrier_slow(tn_mutator *current, void *header, void *slot) noexcept {
    tn_barrier_slow(mutator_for_store(current, header), header, slot);
}

/// `tn_barrier`, with a slow path that finds the right heap.
TN_FAST_ void barrier(void *header, void *slot) noexcept {
    if (!TN_UNLIKELY(tn_watched_(header))) return;
    tn_mutator *mutator = current_mutator;
    const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(slot) - mutator->heap_base;
    if (TN_UNLIKELY(
            at >= mutator->heap_size ||
            !(__atomic_load_n(mutator->cards + (at >> 9), __ATOMIC_RELAXED) >> (at >> 3 & 63) & 1)))
        barrier_slow(mutator, header, slot);
}

template <class V>
TN_FAST_ void store(void *header, V &slot, V value) noexcept {
    require_reference<V>();
    barrier(header, &slot);
    slot = value;
}

/// A plain load, for an object that no other thread has yet. The optimiser drops it unless a call
/// that could have collected lies between it and `make`.
TN_FAST_ bool aged_during_construction(const void *header) noexcept {
#pragma GCC diagnostic push
#ifndef __clang__  // GCC takes the header for part of the object that is being constructed.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
    return static_cast<const tn_header *>(header)->mark & TN_WATCHED;
#pragma GCC diagnostic pop
}

}  // namespace detail

/// The type of a TN_FIELD. It reads as a `V`, and assignment applies the barrier. It cannot be
/// copied, since it works only in its place: write `node *next = list->next`, not `auto`.
template <class V, class Tag>
class field : public detail::reads_as<field<V, Tag>, V> {
public:
    TN_FAST_ field() noexcept : field(detail::from_word<V>(nullptr)) {}

    template <class From, detail::if_converts<From, V, field> = 0>
    TN_FAST_ field(const From &from) noexcept(noexcept(V(from))) : value_(initial(from)) {}

    field(const field &) = delete;

    /// C++17 evaluates the right of an assignment first, so `a->next = make<T>()` is safe.
    TN_FAST_ field &operator=(V value) noexcept {
        detail::store(header(), value_, value);
        return *this;
    }
    TN_FAST_ field &operator=(const field &other) noexcept { return *this = other.get(); }
    template <class From, detail::if_converts<From, V, field> = 0>
    TN_FAST_ field &operator=(const From &from) {
        const V value = from;
        return *this = value;
    }

    TN_FAST_ V get() const noexcept { return value_; }

private:
    TN_FAST_ void *header() noexcept {
        return reinterpret_cast<char *>(this) - detail::offset_of<Tag>();
    }

    /// An earlier initialiser may have allocated, and so made the object old.
    TN_FAST_ V initial(V value) noexcept {
        detail::require_reference<V>();
        if (TN_UNLIKELY(detail::aged_during_construction(header())))
            detail::barrier_slow(detail::current_mutator, header(), &value_);
        return value;
    }

    V value_;
};

template <class V, class LeftTag, class RightTag>
void swap(field<V, LeftTag> &left, field<V, RightTag> &right) noexcept {
    const V held = left;
    left = right;
    right = held;
}

}  // namespace tn

#endif
