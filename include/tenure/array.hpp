// Collected arrays of a fixed length.
#ifndef TENURE_ARRAY_HPP
#define TENURE_ARRAY_HPP

#include "element.hpp"
#include "klass.hpp"
#include "rules.hpp"

namespace tn {
namespace detail {

/// What a container gets from its `begin` and `size`.
template <class Container>
class sequence {
public:
    bool empty() const noexcept { return self().size() == 0; }
    auto end() noexcept { return self().begin() + self().size(); }
    auto end() const noexcept { return self().begin() + self().size(); }
    TN_FAST_ decltype(auto) operator[](std::size_t index) noexcept { return self().begin()[index]; }
    TN_FAST_ decltype(auto) operator[](std::size_t index) const noexcept {
        return self().begin()[index];
    }
    decltype(auto) at(std::size_t index) { return (*this)[in_range(index)]; }
    decltype(auto) at(std::size_t index) const { return (*this)[in_range(index)]; }
    decltype(auto) front() noexcept { return (*this)[0]; }
    decltype(auto) front() const noexcept { return (*this)[0]; }
    decltype(auto) back() noexcept { return (*this)[self().size() - 1]; }
    decltype(auto) back() const noexcept { return (*this)[self().size() - 1]; }

private:
    TN_FAST_ Container &self() noexcept { return static_cast<Container &>(*this); }
    TN_FAST_ const Container &self() const noexcept {
        return static_cast<const Container &>(*this);
    }

    std::size_t in_range(std::size_t index) const {
        if (index < self().size()) return index;
        throw std::out_of_range("index " + std::to_string(index) + " is out of range for size " +
                                std::to_string(self().size()));
    }
};

}  // namespace detail

/// References or plain data, from `make_array`.
template <class E>
class array final : public object, public detail::sequence<array<E>> {
public:
    using value_type = E;
    using iterator = std::conditional_t<is_heap_reference<E>, element_iterator<E>, E *>;
    using const_iterator = const E *;

    array() = delete;

    TN_FAST_ std::size_t size() const noexcept { return tn_array_length(header_of(this)); }
    TN_FAST_ const_iterator begin() const noexcept { return reinterpret_cast<const E *>(this + 1); }
    TN_FAST_ iterator begin() noexcept {
        E *first = reinterpret_cast<E *>(this + 1);
        if constexpr (is_heap_reference<E>)
            return {header_of(this), first};
        else
            return first;
    }

    /// References are read-only through it, since it has no barrier.
    std::conditional_t<is_heap_reference<E>, const E *, E *> data() noexcept { return begin(); }
    const E *data() const noexcept { return begin(); }

private:
    [[maybe_unused]] std::size_t length_;
};

namespace detail {

template <class E>
struct layout<array<E>> {
    static const tn_klass *define(tn_heap *heap, tn_klass_desc desc) {
        const std::uint32_t whole_element = 0;
        desc.size = sizeof(tn_array_header);
        desc.element_size = sizeof(E);
        desc.element_refs = &whole_element;
        desc.element_ref_count = is_heap_reference<E>;
        return tn_klass_new(heap, &desc);
    }
};

template <class E>
array<E> *make_array_in(link &attached, std::size_t length) {
    void *header = tn_alloc_array(attached.mutator, klass_in<array<E>>(attached), length);
    return after_header<array<E>>(checked<out_of_memory>(header));
}

template <class E>
TN_SLOW_ array<E> *make_array_slow(std::size_t length) {
    return make_array_in<E>(current_link(), length);
}

}  // namespace detail

/// Creates `length` zeroed elements in the current heap. May collect, and throws `out_of_memory`.
template <class E>
TN_FAST_ array<E> *make_array(std::size_t length) {
    detail::require_element<E>();
    const tn_klass *klass = detail::cache_for<array<E>>.klass;
    tn_mutator *mutator = detail::current_mutator;
    const std::uintptr_t top = mutator->top;
    const std::size_t size = (sizeof(tn_array_header) + length * sizeof(E) + 7) / 8 * 8;
    if (TN_UNLIKELY(length >= klass->inline_length || !tn_fits_(mutator, top, size)))
        return detail::make_array_slow<E>(length);
    tn_word_ *words = tn_bump_(mutator, top, klass, size);
    words[1] = length;
    tn_zero_(words + 2, size - sizeof(tn_array_header));
    return detail::after_header<array<E>>(words);
}

}  // namespace tn

#endif
