// tenure-lambda: evaluates each expression in a file, and prints its value.
#include <fstream>
#include <iostream>

#include "parser.hpp"

static long amount_of(value given) { return expect<number>(given, "a number").amount; }

static value arithmetic(bool overflowed, const long &result) {
    if (overflowed) throw std::runtime_error("the result is too large");
    return tn::make<number>(result);
}

static binding *built_ins(parser &names) {
    binding *scope = tn::make<binding>(names.intern("nil"));
    auto define = [&](const char *name, value (*apply)(value, value)) {
        scope = tn::make<binding>(names.intern(name), tn::make<primitive>(apply), scope);
    };
    define("+", [](value a, value b) {
        long sum;
        return arithmetic(__builtin_add_overflow(amount_of(a), amount_of(b), &sum), sum);
    });
    define("*", [](value a, value b) {
        long product;
        return arithmetic(__builtin_mul_overflow(amount_of(a), amount_of(b), &product), product);
    });
    define("<", [](value a, value b) { return amount_of(a) < amount_of(b) ? a : nullptr; });
    define("cons", [](value a, value b) -> value { return tn::make<pair>(a, b); });
    define("head", [](value a, value) -> value { return expect<pair>(a, "a pair").head; });
    define("tail", [](value a, value) -> value { return expect<pair>(a, "a pair").tail; });
    return scope;
}

static std::string text_of(value given) {
    const nesting deeper;
    if (const auto *found = tn::as<number>(given)) return std::to_string(found->amount);
    if (given && !tn::is<pair>(given)) return "<function>";
    std::string text = "(";
    for (const char *gap = ""; pair *each = tn::as<pair>(given); given = each->tail, gap = " ")
        text += gap + text_of(each->head);
    return text + (given ? " . " + text_of(given) : "") + ")";
}

int main(int count, char **arguments) try {
    if (count != 2) throw std::runtime_error("usage: tenure-lambda FILE");
    std::ifstream file(arguments[1]);
    if (file.peek(), file.fail())
        throw std::runtime_error(std::string("cannot read ") + arguments[1]);

    tn::heap heap;
    tn::attachment attached(heap);
    parser source(file);
    binding *globals = built_ins(source);
    while (!source.at_end()) std::cout << text_of(source.parse()->evaluate(globals)) << '\n';
} catch (const std::exception &failure) {
    std::cerr << "error: " << failure.what() << '\n';
    return 1;
}
