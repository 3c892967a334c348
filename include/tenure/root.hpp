// References from outside the heap.
#ifndef TENURE_ROOT_HPP
#define TENURE_ROOT_HPP

#include <functional>

#include "blocking.hpp"
#include "object.hpp"

namespace tn {
namespace detail {

/// Owns a `tn_handle`, from the first word that is not null.
class handle {
public:
    constexpr handle() noexcept = default;
    handle(const handle &other) { set(other.get()); }
    handle(handle &&other) noexcept { swap(other); }
    handle &operator=(const handle &other) { return set(other.get()), *this; }
    handle &operator=(handle &&other) noexcept {
        return handle(std::move(other)).swap(*this), *this;
    }
    ~handle() {
        if (slot_) release();
    }

    TN_FAST_ void *get() const noexcept { return slot_ ? tn_handle_get(slot_) : nullptr; }

    void set(void *word) {
        if (!word) return handle().swap(*this);
        link &attached = link_for_word(word);
        if (slot_ && is_in(attached.heap)) return tn_handle_set(slot_, word);
        handle fresh;
        fresh.slot_ = checked(tn_handle_new(attached.mutator, word));
        fresh.heap_ = attached.heap.self;
        swap(fresh);
    }

private:
    void swap(handle &other) noexcept {
        std::swap(slot_, other.slot_);
        heap_.swap(other.heap_);
    }

    bool is_in(const heap_state &heap) const noexcept {
        return !heap_.owner_before(heap.self) && !heap.self.owner_before(heap_);
    }

    /// A global's destructor comes after its heap's, and a thread's captures end after its
    /// attachment.
    void release() noexcept {
        if (innermost && !is_blocking && is_in(innermost->heap))
            return tn_handle_free(innermost->mutator, slot_);
        if (const std::shared_ptr<heap_state> heap = heap_.lock())
            unblocked([&] { tn_handle_free(link(*heap).mutator, slot_); });
    }

    tn_handle *slot_ = nullptr;
    std::weak_ptr<heap_state> heap_;
};

}  // namespace detail

/// A reference that keeps its object alive from a global, a standard container or anywhere else
/// outside the heap. Using it needs an attachment; moving and destroying it do not.
template <class V>
class root : public detail::reads_as<root<V>, V> {
    static_assert(is_heap_reference<V>, "expected a pointer, or a type with tn::is_heap_reference");

public:
    constexpr root() noexcept = default;

    template <class From, detail::if_converts<From, V, root> = 0>
    root(const From &from) {
        *this = from;
    }

    template <class From, detail::if_converts<From, V, root> = 0>
    root &operator=(const From &from) {
        handle_.set(detail::to_word<V>(from));
        return *this;
    }

    TN_FAST_ V get() const noexcept { return detail::from_word<V>(handle_.get()); }

    /// Addresses change order when objects move.
    friend bool operator<(const root &, const root &) = delete;

private:
    detail::handle handle_;
};

}  // namespace tn

/// By identity, so that a root can be the key of an unordered container.
template <class T>
struct std::hash<tn::root<T *>> {
    std::size_t operator()(const tn::root<T *> &key) const { return tn::identity_hash(key); }
};

#endif
