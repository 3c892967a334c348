// The kinds of expression, and how each is evaluated.
#pragma once

#include "model.hpp"

struct constant final : expression {
    explicit constant(value given) : content(given) {}
    value evaluate(binding *) const override { return content; }

    TN_FIELD(value, content);
};

struct variable final : expression {
    explicit variable(symbol *given) : name(given) {}
    value evaluate(binding *scope) const override {
        for (; scope; scope = scope->outer)
            if (scope->name == name) return scope->content;
        throw std::runtime_error(name->name + " is not defined");
    }

    TN_FIELD(symbol *, name);
};

struct conditional final : expression {
    value evaluate(binding *scope) const override {
        return test->evaluate(scope) ? then->evaluate(scope) : otherwise->evaluate(scope);
    }

    TN_FIELD(expression *, test);
    TN_FIELD(expression *, then);
    TN_FIELD(expression *, otherwise);
};

/// The definition can refer to its own name.
struct let final : expression {
    value evaluate(binding *scope) const override {
        binding *inner = tn::make<binding>(name, nullptr, scope);
        inner->content = definition->evaluate(inner);  // `inner` may be old by then.
        return body->evaluate(inner);
    }

    TN_FIELD(symbol *, name);
    TN_FIELD(expression *, definition);
    TN_FIELD(expression *, body);
};

struct lambda final : expression {
    value evaluate(binding *scope) const override {
        return tn::make<closure>(parameters, body, scope);
    }

    TN_FIELD(tn::vector<symbol *> *, parameters) = tn::make<tn::vector<symbol *>>();
    TN_FIELD(expression *, body);
};

struct call final : expression {
    value evaluate(binding *scope) const override {
        const nesting deeper;
        const value callee = function->evaluate(scope);
        auto argument = [&](std::size_t index) {
            return index < arguments->size() ? (*arguments)[index]->evaluate(scope) : nullptr;
        };
        if (const auto *built_in = tn::as<primitive>(callee)) {
            if (arguments->size() > 2) throw std::runtime_error("wrong number of arguments");
            const value first = argument(0);
            return built_in->apply(first, argument(1));
        }
        const closure &target = expect<closure>(callee, "a function");
        if (arguments->size() != target.parameters->size())
            throw std::runtime_error("wrong number of arguments");
        binding *inner = target.scope;
        for (std::size_t i = 0; i < arguments->size(); i++)
            inner = tn::make<binding>((*target.parameters)[i], argument(i), inner);
        return target.body->evaluate(inner);
    }

    TN_FIELD(expression *, function);
    TN_FIELD(tn::vector<expression *> *, arguments) = tn::make<tn::vector<expression *>>();
};
