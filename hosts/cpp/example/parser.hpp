// From text to expressions:
//
//     42   name   (if TEST THEN ELSE)   (let NAME DEFINITION BODY)   (fn (NAME...) BODY)   (F X...)
#pragma once

#include <cctype>
#include <charconv>
#include <istream>
#include <unordered_map>

#include "expressions.hpp"

class parser {
public:
    explicit parser(std::istream &input) : input_(input) { advance(); }

    bool at_end() const { return token_.empty(); }

    symbol *intern(const std::string &name) {
        tn::root<symbol *> &known = symbols_[name];
        if (!known) known = tn::make<symbol>(name);
        return known;
    }

    expression *parse() {
        const nesting deeper;
        if (accept("(")) {
            expression *form = parse_form();
            require(")");
            return form;
        }
        long amount;
        const char *end = token_.data() + token_.size();
        const auto read = std::from_chars(token_.data(), end, amount);
        if (at_end() || read.ptr != end) return tn::make<variable>(parse_name());
        if (read.ec != std::errc()) throw std::runtime_error(token_ + " is too large");
        advance();
        return tn::make<constant>(tn::make<number>(amount));
    }

private:
    expression *parse_form() {
        if (accept("if")) {
            auto *form = tn::make<conditional>();
            form->test = parse();
            form->then = parse();
            form->otherwise = parse();
            return form;
        }
        if (accept("let")) {
            auto *form = tn::make<let>();
            form->name = parse_name();
            form->definition = parse();
            form->body = parse();
            return form;
        }
        if (accept("fn")) {
            auto *form = tn::make<lambda>();
            require("(");
            while (!accept(")")) form->parameters->push_back(parse_name());
            form->body = parse();
            return form;
        }
        auto *form = tn::make<call>();
        form->function = parse();
        while (token_ != ")") form->arguments->push_back(parse());
        return form;
    }

    symbol *parse_name() {
        if (at_end() || token_ == "(" || token_ == ")") unexpected();
        symbol *name = intern(token_);
        advance();
        return name;
    }

    bool accept(const char *wanted) { return token_ == wanted && (advance(), true); }

    void require(const char *wanted) {
        if (!accept(wanted)) unexpected();
    }

    [[noreturn]] void unexpected() const {
        throw std::runtime_error("unexpected " + (at_end() ? "end of input" : token_));
    }

    void advance() {
        auto is_bracket = [](int letter) { return letter == '(' || letter == ')'; };
        token_.clear();
        input_ >> std::ws;
        for (int next; (next = input_.peek()) != EOF && !std::isspace(next);) {
            if (is_bracket(next) && !token_.empty()) break;
            token_ += static_cast<char>(input_.get());
            if (is_bracket(next)) break;
        }
    }

    std::istream &input_;
    std::string token_;
    std::unordered_map<std::string, tn::root<symbol *>> symbols_;
};
