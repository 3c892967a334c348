// Growable sequences of references: one that is an object, and one that is a root.
//
// Both keep their elements in a collected array, so a young collection reads only those that have
// changed. The elements past the size are null.
#ifndef TENURE_VECTOR_HPP
#define TENURE_VECTOR_HPP

#include <algorithm>
#include <initializer_list>

#include "array.hpp"
#include "root.hpp"

namespace tn {
namespace detail {

/// The operations of a `Vector` that has `items_` and `size_`. Those that grow it may collect, and
/// throw `out_of_memory` with nothing changed.
template <class Vector, class V>
class growable : public sequence<Vector> {
    static_assert(is_heap_reference<V>, "expected a pointer, or a type with tn::is_heap_reference");

public:
    using value_type = V;
    using size_type = std::size_t;
    using iterator = element_iterator<V>;
    using const_iterator = const V *;

    std::size_t size() const noexcept { return self().size_; }
    std::size_t capacity() const noexcept { return items() ? items()->size() : 0; }
    iterator begin() noexcept { return items() ? items()->begin() : iterator(); }
    const_iterator begin() const noexcept { return items() ? items()->data() : nullptr; }

    void reserve(std::size_t wanted) {
        if (wanted <= capacity()) return;
        require_reference<V>();
        array<V> *larger = make_array_in<V>(self().home(), wanted);
        // A new array takes plain stores.
        std::copy_n(std::as_const(*this).begin(), size(), const_cast<V *>(larger->data()));
        self().items_ = larger;
    }

    void push_back(V value) {
        make_room(size() + 1);
        (*items())[self().size_++] = value;
    }

    void pop_back() noexcept { shrink(size() - 1); }
    void clear() noexcept { shrink(0); }

    /// New elements are null.
    void resize(std::size_t wanted) {
        make_room(wanted);
        shrink(wanted);
    }

    iterator insert(const_iterator before, V value) {
        const std::ptrdiff_t index = before - begin();
        push_back(value);
        std::rotate(begin() + index, this->end() - 1, this->end());
        return begin() + index;
    }

    iterator erase(const_iterator first, const_iterator last) noexcept {
        const iterator gap = begin() + (first - begin());
        std::copy(last, std::as_const(*this).end(), gap);
        shrink(size() - static_cast<std::size_t>(last - first));
        return gap;
    }
    iterator erase(const_iterator at) noexcept { return erase(at, at + 1); }

protected:
    template <class Range>
    void append(const Range &values) {
        reserve(size() + values.size());
        for (V value : values) push_back(value);
    }

private:
    Vector &self() noexcept { return static_cast<Vector &>(*this); }
    const Vector &self() const noexcept { return static_cast<const Vector &>(*this); }
    array<V> *items() const noexcept { return self().items_; }

    void make_room(std::size_t wanted) {
        if (TN_UNLIKELY(wanted > capacity()))
            reserve(std::max({wanted, 2 * capacity(), std::size_t{4}}));
    }

    void shrink(std::size_t wanted) noexcept {
        for (std::size_t i = wanted; i < size(); i++) (*items())[i] = from_word<V>(nullptr);
        self().size_ = wanted;
    }
};

}  // namespace detail

/// A collected object, from `make`, for a field to point to.
template <class V>
class vector final : public object, public detail::growable<vector<V>, V> {
public:
    vector() noexcept {}
    explicit vector(std::initializer_list<V> values) { this->append(values); }

private:
    friend detail::growable<vector, V>;
    detail::link &home() const { return detail::link_of(this); }

    TN_FIELD(array<V> *, items_);
    std::size_t size_ = 0;
};

/// Stands in for a `std::vector` of pointers, whose buffer the collector cannot see. It belongs to
/// the heap that is current when it first grows.
template <class V>
class rooted_vector : public detail::growable<rooted_vector<V>, V> {
public:
    constexpr rooted_vector() noexcept = default;
    rooted_vector(std::initializer_list<V> values) { this->append(values); }
    rooted_vector(const rooted_vector &other) {
        if (other.empty()) return;
        items_ = detail::make_array_in<V>(other.home(), other.size());
        this->append(other);
    }
    rooted_vector(rooted_vector &&other) noexcept
        : items_(std::move(other.items_)), size_(std::exchange(other.size_, 0)) {}
    rooted_vector &operator=(rooted_vector other) noexcept {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        return *this;
    }

private:
    friend detail::growable<rooted_vector, V>;
    detail::link &home() const { return items_ ? detail::link_of(items_) : detail::current_link(); }

    root<array<V> *> items_;
    std::size_t size_ = 0;
};

}  // namespace tn

#endif
