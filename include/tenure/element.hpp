// Elements of arrays of references, which need their array for the barrier.
#ifndef TENURE_ELEMENT_HPP
#define TENURE_ELEMENT_HPP

#include <iterator>

#include "field.hpp"
#include "root.hpp"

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

/// A copy of an element, as a standard algorithm makes one. That may put it anywhere:
/// `std::stable_sort` uses a buffer from `new`. So it is a plain `V` only on the stack, and a
/// `root` elsewhere.
template <class V>
class element_value : public detail::reads_as<element_value<V>, V> {
public:
    element_value() noexcept = default;
    TN_FAST_ element_value(const element_value &other) { *this = other; }
    template <class From, detail::if_converts<From, V, element_value> = 0>
    TN_FAST_ element_value(const From &from) {
        *this = from;
    }

    TN_FAST_ element_value &operator=(const element_value &other) { return *this = other.get(); }
    template <class From, detail::if_converts<From, V, element_value> = 0>
    TN_FAST_ element_value &operator=(const From &from) {
        if (is_local_)
            local_ = from;
        else
            rooted_ = from;
        return *this;
    }

    TN_FAST_ V get() const noexcept { return is_local_ ? local_ : rooted_.get(); }

private:
    const bool is_local_ = detail::is_on_stack(this);
    V local_ = detail::from_word<V>(nullptr);
    root<V> rooted_;
};

/// A random-access iterator over `element`s. On the stack, it keeps its array alive and in place.
template <class V>
class element_iterator {
    using self = element_iterator;

public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = element_value<V>;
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
