// References that do not keep their objects alive. They read as null before a destructor runs.
#ifndef TENURE_WEAK_HPP
#define TENURE_WEAK_HPP

#include "root.hpp"

namespace tn {

/// A collected object that refers weakly to another, from `make_weak_ref`. Keep it in a field.
template <class V>
class weak_ref final : public object {
public:
    weak_ref() = delete;

    /// The referent, or null once it has died.
    V lock() const {
        return detail::from_word<V>(tn_ref_get(detail::link_of(this).mutator, header_of(this)));
    }
    bool expired() const { return !detail::to_word(lock()); }
};

/// Creates a `weak_ref` in the referent's heap. May collect, and throws `out_of_memory`.
template <class V>
weak_ref<V> *make_weak_ref(V referent) {
    void *word = detail::to_word(referent);
    void *header =
        tn_ref_new(detail::link_for_word(word).mutator, TN_REF_WEAK, word, nullptr, nullptr);
    return detail::after_header<weak_ref<V>>(detail::checked<out_of_memory>(header));
}

/// A weak reference from wherever a `root` could be.
template <class V>
class weak_root {
public:
    constexpr weak_root() noexcept = default;
    /// May collect, and throws `out_of_memory`.
    template <class From, detail::if_converts<From, V, weak_root> = 0>
    weak_root(const From &referent) {
        if (detail::to_word<V>(referent)) reference_ = make_weak_ref<V>(referent);
    }

    /// The referent, or null once it has died.
    V lock() const { return reference_ ? reference_->lock() : detail::from_word<V>(nullptr); }
    bool expired() const { return !detail::to_word(lock()); }
    void reset() noexcept { reference_ = {}; }

private:
    root<weak_ref<V> *> reference_;
};

}  // namespace tn

#endif
