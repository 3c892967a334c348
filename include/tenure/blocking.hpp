// Waiting without holding up collections.
//
// A region is a callback, not a guard object: the collector reads the thread's registers from a
// frame that must stay untouched for as long as the thread waits.
#ifndef TENURE_BLOCKING_HPP
#define TENURE_BLOCKING_HPP

#include <exception>
#include <optional>
#include <type_traits>

#include "thread.hpp"

namespace tn {
namespace detail {

template <class Body>
void *call_back(void *body) noexcept {
    (*static_cast<Body *>(body))();
    return nullptr;
}

/// Blocking stops a thread in all its heaps, but unblocking resumes it in only one.
template <class Body>
void unblock_from(link *first, Body &body) noexcept {
    if (!first) return body();
    auto rest = [&] { unblock_from(first->outer, body); };
    tn_call_unblocked(first->mutator, call_back<decltype(rest)>, &rest);
}

/// The klass caches stay: the heap is the same on the way back.
inline void set_blocking(bool blocking) noexcept {
    is_blocking = blocking;
    current_mutator = blocking ? &no_mutator : innermost->mutator;
}

/// Runs `body` on the other side of the border, and carries an exception back past the C frames.
template <class Body>
void cross_border(bool blocking, Body body) {
    std::exception_ptr thrown;
    auto guarded = [&] {
        try {
            body();
        } catch (...) {
            thrown = std::current_exception();
        }
    };
    set_blocking(blocking);
    if (blocking)
        tn_call_blocking(innermost->mutator, call_back<decltype(guarded)>, &guarded);
    else
        unblock_from(innermost, guarded);
    set_blocking(!blocking);
    if (thrown) std::rethrow_exception(thrown);
}

template <class Function, class Result = std::invoke_result_t<Function &>>
Result call_on_side(bool blocking, Function &function) {
    static_assert(!std::is_reference_v<Result>, "return a value or a pointer, not a reference");
    if (!innermost || is_blocking == blocking) return function();
    if constexpr (std::is_void_v<Result>) {
        cross_border(blocking, [&] { function(); });
    } else {
        std::optional<Result> result;
        cross_border(blocking, [&] { result.emplace(function()); });
        return std::move(*result);
    }
}

}  // namespace detail

/// Returns `function()`, and lets collections run meanwhile in all of this thread's heaps. It may
/// throw. It may touch only the plain data of objects that the caller's locals point to.
template <class Function>
auto blocking(Function &&function) {
    return detail::call_on_side(true, function);
}

/// Returns `function()` from inside `blocking`, with the full use of the heap. May collect.
template <class Function>
auto unblocked(Function &&function) {
    return detail::call_on_side(false, function);
}

}  // namespace tn

#endif
