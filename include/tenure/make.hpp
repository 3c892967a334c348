// Creating objects, and asking what they are.
//
// A constructor runs on the object in its place, and may allocate or throw:
// 1. The stack points into the object meanwhile, so it does not move.
// 2. Its fields are null until they are initialised, so a collection can trace it.
// 3. It may become old part-way, so a field's initialiser has a barrier.
// 4. Its destructor is registered only once the constructor has returned.
#ifndef TENURE_MAKE_HPP
#define TENURE_MAKE_HPP

#include "heap.hpp"
#include "klass.hpp"
#include "rules.hpp"

namespace tn {
namespace detail {

template <class T>
inline constexpr bool has_destructor = !std::is_trivially_destructible_v<T>;

inline bool run_destructors_unless_deferred() { return !destructors_deferred && run_destructors(); }

template <class T>
TN_SLOW_ tn_word_ *allocate_slow() {
    link &attached = current_link();
    const tn_klass *klass = klass_in<T>(attached);
    void *header;
    // The dead keep their memory until their destructors have run.
    do header = tn_alloc_slow(attached.mutator, klass);
    while (!header && has_destructor<T> && run_destructors_unless_deferred());
    return static_cast<tn_word_ *>(checked<out_of_memory>(header));
}

/// TN_NEW, with a slow path that finds the klass and throws.
template <class T>
TN_FAST_ void *allocate() {
    constexpr std::size_t size = (sizeof(tn_header) + sizeof(T) + 7) / 8 * 8;
    const tn_klass *klass = cache_for<T>.klass;
    tn_mutator *mutator = current_mutator;
    const std::uintptr_t top = mutator->top;
    tn_word_ *words = TN_UNLIKELY(klass->inline_size != size || !tn_fits_(mutator, top, size))
                          ? allocate_slow<T>()
                          : tn_bump_(mutator, top, klass, size);
    if constexpr (size > 128) {
        tn_zero_(words + 1, size - 8);
    } else {
#pragma GCC unroll 16
        for (std::size_t i = 1; i < size / 8; i++) words[i] = 0;
    }
    return words;
}

/// A field cannot be copied, so an aggregate's is initialised from another's value.
template <class Argument>
TN_FAST_ Argument &&plain(Argument &&argument) noexcept {
    return std::forward<Argument>(argument);
}
template <class V, class Tag>
TN_FAST_ V plain(field<V, Tag> &argument) noexcept {
    return argument;
}
template <class V, class Tag>
TN_FAST_ V plain(const field<V, Tag> &argument) noexcept {
    return argument;
}

class construction {
public:
    TN_FAST_ explicit construction(void *place) noexcept : outer_(under_construction) {
        under_construction = address{reinterpret_cast<std::uintptr_t>(place)};
    }
    construction(const construction &) = delete;
    TN_FAST_ ~construction() { under_construction = outer_; }

private:
    address outer_;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

template <class T, class... Arguments>
TN_FAST_ T *construct(void *header, Arguments &&...arguments) {
    constexpr bool by_members = std::is_aggregate_v<T> && sizeof...(Arguments) != 0;
    if constexpr (fields_so_far<T, void>::type::size != 0) {
        // GCC takes memory to be undefined where a constructor starts, and would drop the zeros.
        // It cannot see through this in time, and later drops only those that are overwritten.
        header = std::launder(static_cast<char *>(header));
        // A new object takes plain stores.
        if (aged_during_construction(header)) __builtin_unreachable();
    }
    void *place = after_header<char>(header);
    const construction in_progress(place);
    if constexpr (by_members)
        return ::new (place) T{base_initializer{}, plain(std::forward<Arguments>(arguments))...};
    else
        return ::new (place) T(std::forward<Arguments>(arguments)...);
}

#pragma GCC diagnostic pop

template <class T>
void destroy(tn_mutator *, void *header, void *) noexcept {
    after_header<T>(header)->T::~T();
}

template <class T>
TN_SLOW_ bool is_slow(const object *pointer) {
    return tn_is(header_of(pointer), klass_in<T>(link_of(pointer)));
}

}  // namespace detail

/// Creates a `T` in the current heap. The arguments go to a constructor, or to an aggregate's
/// members in order. May collect, and throws `out_of_memory`. If `T` has a destructor, this first
/// runs those that are waiting.
template <class T, class... Arguments>
TN_FAST_ T *make(Arguments &&...arguments) {
    detail::require_collectable<T>();
    if constexpr (detail::has_destructor<T>) detail::run_destructors_unless_deferred();
    void *header = detail::allocate<std::remove_cv_t<T>>();
    T *made = detail::construct<T>(header, std::forward<Arguments>(arguments)...);
    if constexpr (detail::has_destructor<T>)
        detail::checked(tn_finalizer_add(mutator(), header, detail::destroy<T>, nullptr));
    return made;
}

/// Whether the object was made as exactly a `T`. It needs no vtable, and null is no `T`.
template <class T>
TN_FAST_ bool is(const object *pointer) {
    static_assert(std::is_base_of_v<object, T> && !std::is_abstract_v<T>,
                  "tn::is and tn::as test for a type that can be made");
    using exact = std::remove_cv_t<T>;
    if (!pointer) return false;
    const tn_klass *klass = detail::cache_for<exact>.klass;
    // Each heap numbers its own klasses.
    if (TN_UNLIKELY(
            klass == &detail::no_klass ||
            !detail::contains(detail::current_mutator, reinterpret_cast<std::uintptr_t>(pointer))))
        return detail::is_slow<exact>(pointer);
    return tn_is(header_of(pointer), klass);
}

/// The object if it `is` a `T`, or else null.
template <class T>
TN_FAST_ T *as(std::conditional_t<std::is_const_v<T>, const object, object> *pointer) {
    return is<T>(pointer) ? static_cast<T *>(pointer) : nullptr;
}

}  // namespace tn

#endif
