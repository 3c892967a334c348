// Fields, and the klasses that are derived from them.
#include <any>

#include "../harness.hpp"

namespace {

static_assert(sizeof(node) == 2 * sizeof(void *));

CASE(a_store_into_an_old_object_keeps_a_young_one) {
    node *list = nullptr;
    for (long i = 0; i < many; i++) list = tn::make<node>(tn::make<node>(list, -1), i);
    age();
    for (node *each = list; each; each = each->next->next)
        each->next = tn::make<node>(each->next->next, each->number);
    churn();
    long expected = many;
    for (node *each = list; each; each = each->next->next) CHECK(each->next->number == --expected);
    CHECK(expected == 0);
}

CASE(the_value_of_an_assignment_comes_before_its_object) {
    tn::rooted_vector<node *> holders;
    for (long i = 0; i < many; i++) holders.push_back(numbered(i));
    node *first = numbered(0), *second = numbered(1), *chosen = first;
    chosen->next = [&] { return chosen = second, numbered(2); }();
    CHECK(!first->next && second->next->number == 2);

    for (long i = 0; i < many; i++) holders[i]->next = (age(), numbered(-i));
    churn();
    for (long i = 0; i < many; i++) CHECK(holders[i]->next->number == -i);
}

CASE(references_may_change_places_while_a_cycle_marks) {
    tn::rooted_vector<node *> holders;
    for (long i = 0; i < many; i++) holders.push_back(tn::make<node>(numbered(i), i));
    age();
    // Each step of the cycle is followed by a turn of the ring. A pause-only collector takes none.
    long turns = 0;
    for (; tn_collect_step(tn::mutator(), 8); turns++)
        for (long i = 1; i < many; i++) swap(holders[i - 1]->next, holders[i]->next);
    CHECK((turns > 0) == (has_option("UseConcMarkSweepGC") || has_option("UseG1GC")));
    churn();
    for (long i = 0; i < many; i++) CHECK(holders[i]->next->number == (i + turns) % many);
}

CASE(fields_read_as_pointers) {
    node *one = numbered(1), *two = tn::make<node>(one, 2), *copy = tn::make<node>(two->next, 3);
    CHECK(two->next == one && two->next == copy->next && one->next == nullptr && !one->next);
    CHECK((*two->next).number == 1 && two->next.get() == one);
    using std::swap;
    swap(one->next, two->next);
    CHECK(one->next == one && !two->next);
    two->next = copy->next = copy;
    CHECK(two->next == copy);
    two->next = {};
    CHECK(!two->next);
}

class shape : public tn::object {
public:
    explicit shape(long number) : first_(numbered(number)) {}
    virtual long sum() const { return first_->number; }

private:
    char padding_ = 0;
    TN_FIELD(node *, first_);
};

struct labelled {
    virtual const char *label() const = 0;
    long plain = 7;
};

struct no_fields : shape {
    using shape::shape;
};

template <class T>
class generic : public no_fields, public labelled {
public:
    explicit generic(long number) : no_fields(number) {
        first_ = tn::make<T>(nullptr, 10 * number);
    }
    long sum() const override { return shape::sum() + first_->number + second_->number + plain; }
    const char *label() const override { return "generic"; }

private:
    TN_FIELD(T *, first_);
    TN_FIELD(const node *, second_) = numbered(1000);
};

template <class Base>
struct mixed_in : Base {
    explicit mixed_in(long number) : Base(number), last(numbered(-7)) {}
    long sum() const override { return Base::sum() + last->number; }
    TN_FIELD(node *, last);
};

CASE(objects_with_vtables_and_bases_are_traced_and_move) {
    tn::rooted_vector<shape *> shapes;
    std::vector<std::uintptr_t> places;
    for (long i = 0; i < many; i++) {
        shapes.push_back(tn::make<mixed_in<generic<node>>>(i));
        places.push_back(hidden(shapes.back()));
    }
    churn();
    age();
    int moved = 0;
    for (long i = 0; i < many; i++) {
        CHECK(shapes[i]->sum() == 11 * i + 1000);
        CHECK(dynamic_cast<labelled &>(*shapes[i]).label() == std::string("generic"));
        moved += places[i] != hidden(shapes[i]);
    }
    CHECK(moves() ? moved > 0 : moved == 0);
}

struct longer_node : node {
    double weight;
    TN_FIELD(tn::object *, anything);
};

CASE(an_aggregate_takes_its_bases_members_first) {
    auto *made = tn::make<longer_node>(numbered(1), 2, 3.0, numbered(4));
    auto *partial = tn::make<longer_node>(made);
    churn();
    CHECK(made->next->number == 1 && made->number == 2 && made->weight == 3);
    CHECK(tn::as<node>(made->anything)->number == 4);
    CHECK(partial->next == made && partial->number == 0 && !partial->anything);
}

struct assorted : tn::object {
    TN_FIELD(node *, first);
    const char *text;
    bool flag;
    void *opaque;
    tn::weak_root<node *> weak;
    std::optional<int> maybe;
    std::any anything;
};

CASE(an_aggregate_may_have_any_other_members) {
    node *first = numbered(1);
    auto *made = tn::make<assorted>(first, "text", true, nullptr, first, 2, 3);
    churn();
    CHECK(made->weak.lock() == made->first && made->maybe == 2 &&
          std::any_cast<int>(made->anything) == 3);
}

CASE(type_tests_are_exact) {
    const tn::object *plain = numbered(1), *longer = tn::make<longer_node>();
    CHECK(tn::is<node>(plain) && !tn::is<node>(longer) && !tn::is<node>(nullptr));
    CHECK(tn::as<const longer_node>(longer) == longer && !tn::as<const longer_node>(plain));
    CHECK(!tn::is<tn::array<int>>(plain) && tn::is<tn::array<int>>(tn::make_array<int>(1)));
}

struct big : tn::object {
    char bytes[100'000];
    TN_FIELD(node *, last);
};

CASE(a_large_type_is_zeroed_and_traced) {
    big *made = tn::make<big>();
    CHECK(!made->last && std::count(made->bytes, std::end(made->bytes), 0) == sizeof made->bytes);
    age();
    made->last = numbered(5);
    churn();
    CHECK(made->last->number == 5);
}

CASE(diagnostics_name_the_type_and_the_field) {
    const tn::root<node *> holder = tn::make<node>(numbered(1), 2);
    char path[500];
    CHECK(tn_why_alive(tn::mutator(), tn::header_of(holder->next), path, sizeof path));
    CHECK(std::strstr(path, "klass \"node\"") && std::strstr(path, "field \"next\""));
}

}  // namespace

/// A small integer has its low bit set.
struct tagged {
    std::uintptr_t bits;
};
template <>
inline constexpr bool tn::is_heap_reference<tagged> = true;

struct tagged_cell : tn::object {
    TN_FIELD(tagged, value);
};

BARE_CASE(tagged_values_keep_their_tags) {
    tn_encoding encoding{};
    encoding.tag_mask = 7;
    encoding.reference_tags = 1 << 0 | 1 << 2;
    tn::heap heap("", encoding);
    tn::attachment attached(heap);
    tn::rooted_vector<tagged_cell *> cells;
    for (int i = 0; i < many; i++) cells.push_back(tn::make<tagged_cell>(tagged{85}));
    age();
    for (int i = 0; i < many; i += 2)
        cells[i]->value = tagged{reinterpret_cast<std::uintptr_t>(numbered(i)) | 2};
    const tn::root<tagged> number = tagged{85};
    churn();
    for (int i = 0; i < many; i++) {
        const tagged value = cells[i]->value;
        CHECK(i % 2 ? value.bits == number.get().bits
                    : reinterpret_cast<node *>(value.bits - 2)->number == i);
    }
}
