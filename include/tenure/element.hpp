// Elements of arrays of references, which need their array for the barrier.
#ifndef TENURE_ELEMENT_HPP
#define TENURE_ELEMENT_HPP

#include <iterator>

#include "field.hpp"

namespace tn {

/// What indexing gives, as for `std::vector<bool>`: it reads as a `V`, and takes assignments.
template <class V>
class element : public detail::reads_as<element<V>, V> {
public:
    TN_FAST_ element(tn_header *array, V *slot) noexcept : array_(array), slot_(slot) {}
    element(const element &) = default;

    TN_FAST_ const element &operator=(V value) const noexcept {
        detail::store(array_, *slot_, value);
        return *this;
    }
    TN_FAST_ const element &operator=(const element &other) const noexcept {
        return *this = other.get();
    }

    TN_FAST_ V get() const noexcept { return *slot_; }

    friend void swap(element left, element right) noexcept {
        const V held = left;
        left = right;
        right = held;
    }

private:
    tn_header *array_;
    V *slot_;
};

/// A random-access iterator over `element`s. On the stack, it keeps its array alive and in place.
template <class V>
class element_iterator {
    using self = element_iterator;

public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = V;
    using difference_type = std::ptrdiff_t;
    using reference = element<V>;
    using pointer = void;

    element_iterator() = default;
    TN_FAST_ element_iterator(tn_header *array, V *slot) noexcept : array_(array), slot_(slot) {}
    operator const V *() const noexcept { return slot_; }

    TN_FAST_ reference operator*() const noexcept { return {array_, slot_}; }
    template <class Integer>
    TN_FAST_ reference operator[](Integer n) const noexcept {
        return {array_, slot_ + n};
    }

    self &operator++() noexcept { return *this += 1; }
    self &operator--() noexcept { return *this -= 1; }
    self operator++(int) noexcept { return {array_, slot_++}; }
    self operator--(int) noexcept { return {array_, slot_--}; }
    self &operator+=(difference_type n) noexcept { return slot_ += n, *this; }
    self &operator-=(difference_type n) noexcept { return slot_ -= n, *this; }

    // Templates, to match better than arithmetic on the pointer that this converts to. That
    // conversion supplies the comparisons and the distance.
    template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
    friend self operator+(self at, Integer n) noexcept {
        return {at.array_, at.slot_ + n};
    }
    template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
    friend self operator+(Integer n, self at) noexcept {
        return at + n;
    }
    template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
    friend self operator-(self at, Integer n) noexcept {
        return {at.array_, at.slot_ - n};
    }

private:
    tn_header *array_ = nullptr;
    V *slot_ = nullptr;
};

}  // namespace tn

#endif
