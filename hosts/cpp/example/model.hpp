// The interpreter's collected types: values, environments and syntax trees.
#pragma once

#include <string>
#include <tenure.hpp>

/// Null is the empty list, and false.
using value = tn::object *;

struct number : tn::object {
    long amount;
};

struct pair : tn::object {
    TN_FIELD(value, head);
    TN_FIELD(value, tail);
};

/// Its string has a destructor, so it stays in place, and the destructor runs once it is dead.
struct symbol : tn::object {
    std::string name;
};

struct binding : tn::object {
    TN_FIELD(symbol *, name);
    TN_FIELD(value, content);
    TN_FIELD(binding *, outer);
};

/// With no destructor, a tree moves like any other object, vtables and all.
struct expression : tn::object {
    virtual value evaluate(binding *scope) const = 0;
};

struct closure : tn::object {
    TN_FIELD(tn::vector<symbol *> *, parameters);
    TN_FIELD(expression *, body);
    TN_FIELD(binding *, scope);
};

struct primitive : tn::object {
    value (*apply)(value, value);
};

template <class T>
T &expect(value given, const char *what) {
    if (T *found = tn::as<T>(given)) return *found;
    throw std::runtime_error(std::string("expected ") + what);
}

/// Stops a recursion before it overflows the stack.
class nesting {
public:
    nesting() {
        if (depth_ == most)
            throw std::runtime_error("nested more than " + std::to_string(most) + " deep");
        depth_++;
    }
    ~nesting() { depth_--; }

private:
    static constexpr int most = 5000;
    static inline int depth_;
};
