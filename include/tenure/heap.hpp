// Heaps, attachments, and the calls that act on the current heap.
#ifndef TENURE_HEAP_HPP
#define TENURE_HEAP_HPP

#include <string>

#include "blocking.hpp"
#include "thread.hpp"

namespace tn {

/// A garbage-collected heap. Once it and its attachments have ended, it runs the destructors of
/// all its objects and frees them.
class heap {
public:
    heap() : heap("") {}
    /// Takes the options of `tn_heap_new`, and an encoding whose displacement is left at zero.
    explicit heap(const std::string &options, tn_encoding encoding = {}) {
        if (options.find("-XX:-ConservativeStacks") != std::string::npos)
            throw error(
                "-XX:-ConservativeStacks: C++ keeps references in `this` and in "
                "temporaries, which only a conservative scan finds");
        if (encoding.displacement != 0)
            throw error("the encoding has a displacement, but the C++ interface sets its own");
        if (encoding.box_value != 0 || (encoding.tag_mask != 0 && !(encoding.reference_tags & 1)))
            throw error(
                "the encoding must take a plain pointer for a reference: leave box_value at "
                "zero, and set bit 0 of reference_tags");
        // A C++ object starts after its header, which leaves its first word for a vtable pointer.
        encoding.displacement = sizeof(tn_header);
        state_->self = state_;
        state_->handle = detail::checked(tn_heap_new(options.c_str()));
        detail::checked(tn_heap_set_encoding(state_->handle, &encoding));
    }
    heap(const heap &) = delete;
    heap &operator=(const heap &) = delete;

    tn_stats stats() const noexcept { return tn_heap_stats(state_->handle); }
    tn_heap *native_handle() const noexcept { return state_->handle; }

private:
    friend class attachment;
    const std::shared_ptr<detail::heap_state> state_ = std::make_shared<detail::heap_state>();
};

/// Attaches this thread to a heap, which is its current heap until a later attachment hides it.
class attachment {
public:
    explicit attachment(const heap &to) : state_(to.state_), link_(*state_) {}

private:
    std::shared_ptr<detail::heap_state> state_;
    detail::link link_;
};

/// This thread's mutator for the current heap, for calls of the C interface.
inline tn_mutator *mutator() { return detail::current_link().mutator; }

/// Collects the current heap now.
inline void collect(tn_collection kind = TN_COLLECT_FULL) { tn_collect(mutator(), kind); }

/// Lets a pending collection run. Call it in loops that run long without allocating.
TN_FAST_ void safepoint() noexcept { tn_safepoint(detail::current_mutator); }

namespace detail {
TN_SHARED_ thread_local bool destructors_deferred = false;
}

/// While one exists, this thread's `make` runs no destructors. Hold one with any lock that a
/// destructor takes.
class destructor_deferral {
public:
    [[nodiscard]] destructor_deferral() noexcept
        : before_(std::exchange(detail::destructors_deferred, true)) {}
    destructor_deferral(const destructor_deferral &) = delete;
    destructor_deferral &operator=(const destructor_deferral &) = delete;
    ~destructor_deferral() { detail::destructors_deferred = before_; }

private:
    bool before_;
};

/// Runs the destructors of the objects that collections have found dead, and returns how many.
inline std::size_t run_destructors() {
    destructor_deferral no_nesting;
    return tn_finalizers_run(mutator(), SIZE_MAX);
}

inline detail::heap_state::~heap_state() {
    if (!handle) return;
    unblocked([this] {
        link last(*this);
        do tn_finalizers_queue_all(last.mutator);
        while (run_destructors());
    });
    tn_heap_free(handle);
}

}  // namespace tn

#endif
