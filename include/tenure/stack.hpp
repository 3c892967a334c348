// The part of a thread's memory in which a plain pointer is a root. Nothing here is for the host.
#ifndef TENURE_STACK_HPP
#define TENURE_STACK_HPP

#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "errors.hpp"

// Null unless the program has AddressSanitizer, which may keep locals in frames off the stack.
extern "C" {
[[gnu::weak]] void *__asan_get_current_fake_stack();
[[gnu::weak]] void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start,
                                                 void **end);
}

namespace tn::detail {

struct stack_range {
    std::uintptr_t top, size;
};

/// An unlimited stack is said to reach down to malloc's memory, which can then grow into it.
inline constexpr std::size_t most_stack_trusted = 8 << 20;

[[gnu::cold, gnu::noinline]] inline stack_range find_own_stack() noexcept {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    void *bottom;
    std::size_t size;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<std::uintptr_t>(bottom) + size, std::min(size, most_stack_trusted)};
}

/// Whether `place` is a local of this thread. It errs toward no, as for a local of a fiber.
inline bool is_on_stack(const void *place) noexcept {
    static thread_local const stack_range own = find_own_stack();
    return own.top - 1 - reinterpret_cast<std::uintptr_t>(place) < own.size;
}

/// The words of some frames as they once were, as a root. What they point into stays in place.
class stack_snapshot {
public:
    explicit stack_snapshot(tn_heap *heap) noexcept : heap_(heap) {}
    stack_snapshot(const stack_snapshot &) = delete;
    ~stack_snapshot() { clear(); }

    /// Takes the registers, and the stack up to `top`. No collection may run meanwhile.
    [[gnu::noinline]] void take(const void *top) {
        __builtin_unwind_init();
        count_ = 0;
        append_stack(top);
        if (__asan_get_current_fake_stack) append_fake_frames();
        std::fill(words_.begin() + static_cast<std::ptrdiff_t>(count_), words_.end(), nullptr);
    }

    void clear() noexcept {
        if (!words_.empty()) tn_root_remove(heap_, words_.data());
        words_.clear();
    }

private:
    /// A call of its own, so that it starts below the registers that its caller has saved.
    [[gnu::noinline]] void append_stack(const void *top) {
        append(__builtin_frame_address(0), top);
    }

    void append_fake_frames() {
        void *fake_stack = __asan_get_current_fake_stack(), *start, *end;
        for (std::size_t i = 0, real = count_; i < real; i++)
            if (__asan_addr_is_in_fake_stack(fake_stack, words_[i], &start, &end))
                append(start, end);
    }

    /// Volatile, so that it does not become a `memcpy`, which a sanitizer would check.
    [[gnu::no_sanitize_address]] void append(const void *start, const void *end) {
        const std::size_t more =
            (reinterpret_cast<std::uintptr_t>(end) - reinterpret_cast<std::uintptr_t>(start)) /
            sizeof(void *);
        if (count_ + more > words_.size()) grow(count_ + more);
        for (std::size_t i = 0; i < more; i++)
            words_[count_++] = static_cast<void *const volatile *>(start)[i];
    }

    void grow(std::size_t size) {
        std::vector<void *> larger = words_;
        larger.resize(size);
        checked(tn_root_add_ambiguous(heap_, larger.data(), size * sizeof(void *),
                                      "locals in tn::blocking"));
        clear();
        words_ = std::move(larger);
    }

    tn_heap *const heap_;
    /// A root unless it is empty.
    std::vector<void *> words_;
    std::size_t count_ = 0;
};

}  // namespace tn::detail

#endif
