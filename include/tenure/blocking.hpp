// Waiting without holding up collections.
//
// A region is a callback, not a guard object: the collector reads the thread's registers from a
// frame that must stay untouched for as long as the thread waits. The frames below that one
// keep changing, so it cannot read them. But they can gain a reference only through `unblocked`,
// which therefore leaves it a snapshot of them.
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

/// Above the frames of the innermost `blocking` function.
TN_SHARED_ thread_local const void *region_top = nullptr;

template <class Body>
[[gnu::noinline]] void run_blocked(Body &body) noexcept {
    const void *outer_top = std::exchange(region_top, __builtin_frame_address(0));
    tn_call_blocking(innermost->mutator, call_back<Body>, &body);
    region_top = outer_top;
    for (link *each = innermost; each; each = each->outer) each->blocked_locals.clear();
}

template <class Body>
void run_unblocked(Body &body) noexcept {
    auto then_snapshot = [&] {
        body();
        for (link *each = innermost; each; each = each->outer)
            each->blocked_locals.take(region_top);
    };
    unblock_from(innermost, then_snapshot);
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
        run_blocked(guarded);
    else
        run_unblocked(guarded);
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
/// throw. It may touch only the plain data of objects that its or its caller's locals point to.
template <class Function>
auto blocking(Function &&function) {
    return detail::call_on_side(true, function);
}

/// Returns `function()` from inside `blocking`, with the full use of the heap. What it leaves in
/// its result or in its callers' locals stays alive and in place. May collect.
template <class Function>
auto unblocked(Function &&function) {
    return detail::call_on_side(false, function);
}

}  // namespace tn

#endif
