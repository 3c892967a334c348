// What a thread knows of its heaps. Nothing here is for the host.
//
// 1. The fast paths read only `current_mutator` and a type's `klass_cache`.
// 2. Neither is ever null. Unset, each points to a stand-in that fails the test which the C path
//    makes anyway, so finding them costs no test of its own.
// 3. A change of the current heap empties the thread's klass caches.
#ifndef TENURE_THREAD_HPP
#define TENURE_THREAD_HPP

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "errors.hpp"
#include "stack.hpp"

#define TN_FAST_ [[gnu::always_inline]] inline
#define TN_SLOW_ [[gnu::noinline]] inline
// One copy for the process, even where a shared library hides its symbols.
#define TN_SHARED_ [[gnu::visibility("default")]] inline

namespace tn::detail {

/// Shared by a `heap` and its attachments.
struct heap_state {
    tn_heap *handle = nullptr;
    std::weak_ptr<heap_state> self;
    std::mutex klasses_lock;
    std::unordered_map<const void *, const tn_klass *> klasses;

    ~heap_state();
};

TN_SHARED_ tn_mutator no_mutator{};
TN_SHARED_ const tn_klass no_klass{};

struct klass_cache {
    const tn_klass *klass = &no_klass;
    klass_cache *next_filled = nullptr;
};

class link;
TN_SHARED_ thread_local tn_mutator *current_mutator = &no_mutator;
TN_SHARED_ thread_local klass_cache *filled_caches = nullptr;
/// The latest attachment, whose heap is the current one.
TN_SHARED_ thread_local link *innermost = nullptr;
TN_SHARED_ thread_local bool is_blocking = false;

inline void make_current(tn_mutator *mutator) noexcept {
    if (std::exchange(current_mutator, mutator) == mutator) return;
    while (filled_caches) filled_caches = std::exchange(*filled_caches, {}).next_filled;
}

inline const char *why_no_access() noexcept {
    return is_blocking ? "this thread is inside tn::blocking: use tn::unblocked to reach the heap"
                       : "this thread has no tn::attachment to the heap";
}

/// One attachment, in the thread's list of them.
class link {
public:
    explicit link(heap_state &state) : heap(state), mutator(attach(state)), outer(innermost) {
        innermost = this;
        make_current(mutator);
    }
    link(const link &) = delete;
    link &operator=(const link &) = delete;
    ~link() {
        if (is_blocking) die("a tn::attachment ended inside tn::blocking");
        link **place = &innermost;
        for (; *place != this; place = &(*place)->outer)
            if (!*place) die("a tn::attachment ended on another thread than its own");
        *place = outer;
        make_current(innermost ? innermost->mutator : &no_mutator);
        tn_detach(mutator);
    }

    heap_state &heap;
    tn_mutator *const mutator;
    link *outer;
    /// The locals of the `blocking` function, as they were when it last left `unblocked`.
    stack_snapshot blocked_locals{heap.handle};

private:
    static tn_mutator *attach(heap_state &state) {
        if (is_blocking) throw error(why_no_access());
        return checked(tn_attach(state.handle));
    }
};

inline link &current_link() {
    if (!innermost || is_blocking) throw error(why_no_access());
    return *innermost;
}

TN_FAST_ bool contains(const tn_mutator *mutator, std::uintptr_t address) noexcept {
    return address - mutator->heap_base < mutator->heap_size;
}

/// The attachment to the heap that `address` is in, if the thread can use one now.
inline link *find_link(std::uintptr_t address) noexcept {
    link *each = is_blocking ? nullptr : innermost;
    while (each && !contains(each->mutator, address)) each = each->outer;
    return each;
}

inline link &link_of(const void *object) {
    link *found = find_link(reinterpret_cast<std::uintptr_t>(object));
    if (!found) throw error(why_no_access());
    return *found;
}

/// A word that is no plain address, such as a tagged number, goes with the current heap.
inline link &link_for_word(void *word) {
    link *found = find_link(reinterpret_cast<std::uintptr_t>(word));
    return found ? *found : current_link();
}

}  // namespace tn::detail

#endif
