// Constructors that allocate, collect or throw.
#include "../harness.hpp"

namespace {

[[gnu::noinline]] node *numbered_after_ageing(long number) {
    age();
    return numbered(number);
}

struct ageing : tn::object {
    explicit ageing(long number)
        : first(numbered_after_ageing(number)),
          second(numbered_after_ageing(number + 1)),
          third((churn(), numbered(number + 2))) {}
    TN_FIELD(node *, first);
    TN_FIELD(node *, second);
    TN_FIELD(node *, third);
};

struct ageing_aggregate : tn::object {
    long number;
    TN_FIELD(node *, first) = numbered_after_ageing(number);
};

CASE(an_object_that_ages_in_its_constructor_keeps_its_fields) {
    for (long i = 0; i < 5; i++) {
        auto *made = tn::make<ageing>(i);
        churn();
        auto *aggregate = tn::make<ageing_aggregate>(i);
        churn();
        CHECK(made->first->number == i && made->second->number == i + 1 &&
              made->third->number == i + 2);
        CHECK(aggregate->first->number == i);
    }
}

bool saw_garbage;

/// Reads the words as a collection would.
[[gnu::noinline]] node *inspect(const volatile void *start) {
    const auto *words = static_cast<const volatile tn_word_ *>(start);
    saw_garbage |= words[0] || words[1];
    return nullptr;
}

struct inspected : tn::object {
    inspected() noexcept : first(inspect(this)), second(inspect(this)) {}
    explicit inspected(int) noexcept : inspected() {}
    TN_FIELD(node *, first);
    TN_FIELD(node *, second);
};

struct inspected_aggregate : tn::object {
    TN_FIELD(node *, first);
    TN_FIELD(node *, second) = inspect(this);
};

CASE(fields_are_null_until_they_are_initialised) {
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 10; i++) churn();
        tn::collect();
        for (int i = 0; i < many; i++) {
            tn::make<inspected>(0);
            tn::make<inspected_aggregate>(nullptr);
        }
    }
    CHECK(!saw_garbage);
}

struct family : tn::object {
    family(family *above, int depth) : parent(above), left(child(depth)), right(child(depth)) {}
    family *child(int depth) { return depth ? tn::make<family>(this, depth - 1) : nullptr; }
    int count() const {
        CHECK(!left || (left->parent == this && right->parent == this));
        return left ? 1 + left->count() + right->count() : 1;
    }
    TN_FIELD(family *, parent);
    TN_FIELD(family *, left);
    TN_FIELD(family *, right);
};

CASE(a_constructor_may_hand_out_this) {
    family *tree = tn::make<family>(nullptr, 7);
    churn();
    CHECK(tree->count() == 255);
}

struct counted_member {
    static inline int alive;
    counted_member() { alive++; }
    ~counted_member() { alive--; }
};

struct throwing : tn::object {
    static inline int destroyed;
    explicit throwing(bool fails)
        : first(numbered(1)),
          second((churn(), fails) ? throw std::runtime_error("no") : numbered(2)) {}
    ~throwing() { destroyed++; }
    TN_FIELD(node *, first);
    counted_member member;
    TN_FIELD(node *, second);
};

struct survivor_base : tn::object {
    explicit survivor_base(bool) {}
};

/// Its base is constructed after another `make` has thrown.
struct survivor : survivor_base {
    survivor() : survivor_base(attempt()) {}
    static bool attempt() {
        CHECK_THROWS(std::runtime_error, "no", tn::make<throwing>(true));
        return true;
    }
};

BARE_CASE(a_constructor_that_throws_gets_no_destructor) {
    {
        tn::heap heap;
        tn::attachment attached(heap);
        for (int i = 0; i < 10; i++) tn::make<survivor>();
        CHECK(counted_member::alive == 0);
        tn::collect();
        CHECK(tn::make<throwing>(false)->second->number == 2);
    }
    CHECK(throwing::destroyed == 1 && counted_member::alive == 0);
}

struct has_object_member : tn::object {
    node member;
};

BARE_CASE(an_object_outside_make_aborts) {
    CHECK(aborts_with("only be created by tn::make", [] {
        tn::heap heap;
        tn::attachment attached(heap);
        tn::make<has_object_member>();
    }));
    CHECK(aborts_with("only be created by tn::make", [] {
        void *volatile unknown = std::malloc(sizeof(node));
        ::new (unknown) node;
    }));
}

}  // namespace
