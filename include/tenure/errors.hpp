// How failures reach the host.
#ifndef TENURE_ERRORS_HPP
#define TENURE_ERRORS_HPP

#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

#include "../tenure.h"

namespace tn {

/// A refused option, or a call from a thread that cannot use the heap now.
class error : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

/// An allocation did not fit. Every live object is intact, and the heap stays usable.
class out_of_memory : public std::bad_alloc {
public:
    explicit out_of_memory(const char *why) noexcept {
        std::snprintf(why_, sizeof why_, "%s", why);
    }
    const char *what() const noexcept override { return why_; }

private:
    char why_[256];
};

namespace detail {

/// For misuse that is found where nothing may throw.
[[noreturn, gnu::cold, gnu::noinline]] inline void die(const char *why) noexcept {
    std::fprintf(stderr, "tenure: %s\n", why);
    std::abort();
}

/// Passes on what a C function returned, or throws its failure.
template <class Exception = error, class Result>
Result checked(Result result) {
    if (!result) throw Exception(tn_last_error());
    return result;
}

}  // namespace detail
}  // namespace tn

#endif
