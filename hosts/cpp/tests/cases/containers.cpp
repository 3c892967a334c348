// Arrays and vectors.
#include <numeric>
#include <random>

#include "../harness.hpp"

namespace {

CASE(plain_arrays_are_zeroed_and_keep_their_data) {
    tn::rooted_vector<tn::array<short> *> arrays;
    for (short length = 0; length < many; length++) {
        auto *numbers = tn::make_array<short>(length);
        CHECK(std::count(numbers->begin(), numbers->end(), 0) == length);
        std::iota(numbers->begin(), numbers->end(), 1);
        arrays.push_back(numbers);
    }
    churn();
    for (const tn::array<short> *each : arrays)
        CHECK(std::accumulate(each->begin(), each->end(), 0u) ==
              each->size() * (each->size() + 1) / 2);
    CHECK(arrays.front()->empty() && arrays[3]->data()[2] == 3);
    CHECK_THROWS(std::out_of_range, "index 3 is out of range for size 3", arrays[3]->at(3));
}

CASE(standard_algorithms_apply_the_barrier) {
    auto &nodes = *tn::make_array<node *>(2 * many);
    age();
    long next = 0;
    std::generate_n(nodes.begin(), many, [&] { return numbered(next++ * 37 % many); });
    churn();
    std::copy(nodes.begin(), nodes.begin() + many, nodes.begin() + many);
    std::fill_n(nodes.begin(), many, nullptr);
    std::sort(nodes.begin() + many, nodes.end(),
              [](node *a, node *b) { return a->number > b->number; });
    std::reverse(nodes.begin(), nodes.end());
    churn();
    for (long i = 0; i < many; i++) CHECK(nodes[i]->number == i && !nodes[many + i]);
}

/// Runs `algorithm` on nodes with shuffled numbers and a `key` that collects, and checks the order.
template <class Algorithm>
void sorts_while_collecting(Algorithm algorithm) {
    tn::rooted_vector<node *> nodes;
    for (long i = 0; i < many; i++) nodes.push_back(numbered(i % 2 * many / 2 + i / 2));
    int calls = 0;
    algorithm(nodes.begin(), nodes.end(), [&](node *each) {
        if (++calls % 32 == 0) churn();
        return each->number;
    });
    churn();
    for (long i = 0; i < many; i++) CHECK(nodes[i]->number == i);
}

CASE(algorithms_with_a_buffer_lose_nothing_to_a_predicate_that_collects) {
    sorts_while_collecting([](auto first, auto last, auto key) {
        std::stable_sort(first, last, [&](auto a, const auto &b) { return key(a) < key(b); });
    });
    sorts_while_collecting([](auto first, auto last, auto key) {
        std::stable_partition(first, last, [&](node *each) { return key(each) < many / 2; });
    });
    sorts_while_collecting([](auto first, auto last, auto key) {
        const auto middle = first + many / 2;
        const auto by_number = [](node *a, node *b) { return a->number < b->number; };
        std::sort(first, middle, by_number);
        std::sort(middle, last, by_number);
        std::inplace_merge(first, middle, last, [&](node *a, node *b) { return key(a) < key(b); });
    });
    sorts_while_collecting([](auto first, auto last, auto key) {
        std::partial_sort(first, last, last, [&](node *a, node *b) { return key(a) < key(b); });
    });
}

CASE(a_container_of_an_iterators_values_keeps_them) {
    tn::rooted_vector<node *> nodes;
    for (long i = 0; i < many; i++) nodes.push_back(numbered(i));
    const std::vector copies(nodes.begin(), nodes.end());
    nodes.clear();
    churn();
    for (long i = 0; i < many; i++) CHECK(copies[i]->number == i);
}

template <class Vector>
void agree_with_a_model(Vector &nodes) {
    std::vector<long> model;
    std::mt19937 random(1);
    for (long step = 1; step <= 600; step++) {
        const std::size_t at = random() % (model.size() + 1);
        const unsigned choice = at == model.size() ? random() % 2 : random() % 7;
        if (choice == 1) {
            CHECK((*nodes.insert(nodes.begin() + at, numbered(step)))->number == step);
            model.insert(model.begin() + at, step);
        } else if (choice == 2) {
            CHECK(nodes.erase(nodes.begin() + at) == nodes.begin() + at);
            model.erase(model.begin() + at);
        } else if (choice == 3) {
            nodes.pop_back();
            model.pop_back();
        } else if (choice == 4) {
            nodes[at] = numbered(model[at] = step);
        } else {
            nodes.push_back(numbered(step));
            model.push_back(step);
        }
        if (step % 50 == 0) step % 200 ? churn() : age();
    }
    CHECK(std::equal(model.begin(), model.end(), nodes.begin(), nodes.end(),
                     [](long number, node *each) { return each->number == number; }));
    nodes.resize(1);
    nodes.resize(3);
    CHECK(nodes.size() == 3 && nodes[0] && !nodes[1] && !nodes.back());
    CHECK_THROWS(std::bad_alloc, "", nodes.reserve(SIZE_MAX));
    CHECK(nodes.size() == 3 && nodes.at(0)->number == model[0]);
}

CASE(a_rooted_vector_agrees_with_a_model) {
    agree_with_a_model(*std::make_unique<tn::rooted_vector<node *>>());
}

CASE(a_collected_vector_agrees_with_a_model) {
    agree_with_a_model(*tn::make<tn::vector<node *>>());
}

CASE(rooted_vectors_copy_and_move) {
    std::vector<tn::rooted_vector<node *>> lists;
    for (long i = 0; i < 20; i++) lists.push_back({numbered(i), numbered(-i)});
    auto copies = lists;
    auto taken = std::move(lists[1]);
    lists[2][0] = nullptr;
    lists[3] = taken;
    churn();
    for (long i = 0; i < 20; i++) CHECK(copies[i][0]->number == i && copies[i][1]->number == -i);
    CHECK(lists[1].empty() && taken[1]->number == -1 && lists[3][1] == taken[1]);
}

CASE(a_vector_grows_in_linear_space) {
    tn::rooted_vector<node *> nodes;
    std::size_t allocated = 0;
    for (int i = 0; i < 100'000; i++) {
        const std::size_t before = nodes.capacity();
        i % 2 ? nodes.push_back(nullptr) : nodes.resize(nodes.size() + 1);
        if (nodes.capacity() != before) allocated += nodes.capacity();
    }
    CHECK(allocated < 4 * nodes.size());
}

}  // namespace
