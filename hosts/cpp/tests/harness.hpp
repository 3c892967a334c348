// What the cases share. The collector and the checks come from $TENURE_OPTIONS.
#pragma once

#include <string>
#include <tenure.hpp>
#include <vector>

bool add_case(const char *name, void (*body)());
[[noreturn]] void fail(const char *file, int line, const std::string &what);

/// A case that makes its own heaps.
#define BARE_CASE(name)                                     \
    static void name();                                     \
    static const bool name##_added = add_case(#name, name); \
    static void name()

/// A case that runs attached to a fresh heap.
#define CASE(name)                    \
    static void name##_body();        \
    BARE_CASE(name) {                 \
        tn::heap own_heap;            \
        tn::attachment own(own_heap); \
        name##_body();                \
    }                                 \
    [[gnu::noinline]] static void name##_body()

#define CHECK(...) ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, #__VA_ARGS__))

#define CHECK_THROWS(Exception, text, ...)                              \
    try {                                                               \
        __VA_ARGS__;                                                    \
        fail(__FILE__, __LINE__, "nothing was thrown");                 \
    } catch (const Exception &thrown) {                                 \
        if (std::string(thrown.what()).find(text) == std::string::npos) \
            fail(__FILE__, __LINE__, thrown.what());                    \
    }

/// Whether `body`, in a child process, aborts and writes `text`. No heap may exist yet.
bool aborts_with(const char *text, void (*body)());

bool has_option(const char *text);
inline bool collects() { return !has_option("UseEpsilonGC"); }
inline bool moves() { return collects() && !has_option("UseMarkSweepGC"); }

struct node : tn::object {
    TN_FIELD(node *, next);
    long number;
};

inline node *numbered(long number) { return tn::make<node>(nullptr, number); }

/// Collects what is young, and writes over the space that this frees.
void churn();

/// Makes all that is alive old, even what the stack points to.
void age();

/// Stale words on the stack may keep this many objects alive, or in place.
constexpr int stragglers = 10;
constexpr int many = 100;

/// An address that keeps nothing alive.
inline std::uintptr_t hidden(const void *pointer) {
    return ~reinterpret_cast<std::uintptr_t>(pointer);
}
