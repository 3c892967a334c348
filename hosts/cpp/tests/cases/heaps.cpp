// Heaps, threads and failures.
#include <atomic>
#include <thread>

#include "../harness.hpp"

namespace {

BARE_CASE(bad_options_throw) {
    CHECK_THROWS(tn::error, "NoSuchOption", tn::heap heap("-XX:+NoSuchOption"));
    CHECK_THROWS(tn::error, "only a conservative scan", tn::heap heap("-XX:-ConservativeStacks"));
    tn_encoding encoding{};
    encoding.tag_mask = 5;
    CHECK_THROWS(tn::error, "plain pointer", tn::heap heap("", encoding));
    encoding.reference_tags = 1;
    CHECK_THROWS(tn::error, "tag_mask", tn::heap heap("", encoding));
    encoding.displacement = 16;
    CHECK_THROWS(tn::error, "displacement", tn::heap heap("", encoding));
}

BARE_CASE(exhaustion_throws_bad_alloc_and_loses_nothing) {
    tn::heap heap("-Xmx2m");
    tn::attachment attached(heap);
    struct block : node {
        char bytes[8000];
    };
    node *list = nullptr;
    long count = 0;
    CHECK_THROWS(std::bad_alloc, "-Xmx", for (;; count++) list = tn::make<block>(list, count));
    CHECK_THROWS(std::bad_alloc, "", tn::make_array<long>(SIZE_MAX / 8 + 2));
    CHECK(count > many);
    for (node *each = list; each;) {
        CHECK(each->number == --count);
        node *rest = each->next;
        each->next = nullptr;
        each = rest;
    }
    CHECK(count == 0 && (!collects() || tn::make<block>()->number == 0));
}

BARE_CASE(a_thread_needs_an_attachment) {
    tn::heap heap;
    for (int round = 0; round < 2; round++) {
        CHECK_THROWS(tn::error, "no tn::attachment", numbered(1));
        CHECK_THROWS(tn::error, "no tn::attachment", tn::make_array<int>(0));
        CHECK_THROWS(tn::error, "no tn::attachment", tn::collect());
        tn::safepoint();
        tn::attachment attached(heap);
        CHECK(numbered(1)->number == 1 && tn::make_array<int>(0)->empty());
    }
}

BARE_CASE(a_barrier_without_an_attachment_aborts) {
    if (!moves()) return;
    CHECK(aborts_with("no tn::attachment", [] {
        tn::heap heap;
        node *old = (tn::attachment(heap), [] {
            node *made = numbered(1);
            age();
            return made;
        }());
        old->next = nullptr;
    }));
}

BARE_CASE(attachments_keep_their_heap_and_end_in_any_order) {
    auto heap = std::make_unique<tn::heap>();
    auto first = std::make_unique<tn::attachment>(*heap);
    tn::attachment second(*heap);
    node *made = numbered(1);
    heap.reset();
    first.reset();
    made->next = numbered(2);
    churn();
    CHECK(made->next->number == 2);
}

struct only_in_second : tn::object {};

BARE_CASE(two_heaps_keep_their_own_klasses_barriers_and_roots) {
    tn::heap first, second;
    tn::attachment outer(first);
    tn::rooted_vector<node *> holders, values, grown;
    for (long i = 0; i < many; i++) holders.push_back(numbered(i));
    age();
    for (long i = 0; i < many; i++) values.push_back(numbered(-i));
    grown.push_back(nullptr);
    tn::root<node *> root;
    tn::weak_root<node *> weak;
    {
        tn::attachment inner(second);
        const auto before = first.stats().klasses_loaded;
        CHECK(tn::is<only_in_second>(tn::make<only_in_second>()) && tn::is<node>(numbered(1)));
        CHECK(first.stats().klasses_loaded == before);
        root = numbered(1);
        root = values[1];
        weak = values[2];
        CHECK(tn::is<node>(root) && !tn::is<only_in_second>(root));
        for (long i = 0; i < many; i++) {
            holders[i]->next = values[i];
            grown.push_back(holders[i]);
        }
        tn::collect();
        tn::blocking([&] { tn::unblocked([&] { grown.reserve(10 * many); }); });
    }
    values.clear();
    churn();
    for (long i = 0; i < many; i++) CHECK(grown[i + 1]->next->number == -i);
    CHECK(root == holders[1]->next && weak.lock() == holders[2]->next);
}

BARE_CASE(a_blocking_region_passes_results_and_exceptions) {
    tn::heap heap;
    tn::attachment attached(heap);
    numbered(0);
    CHECK(*tn::blocking([] { return tn::blocking([] { return std::make_unique<int>(4); }); }) == 4);
    CHECK_THROWS(tn::error, "tn::unblocked", tn::blocking([] { numbered(1); }));
    CHECK_THROWS(tn::error, "tn::unblocked", tn::blocking([&] { tn::attachment again(heap); }));
    const tn::root<node *> made = tn::blocking([] {
        CHECK_THROWS(std::range_error, "x", tn::unblocked([] { throw std::range_error("x"); }));
        return tn::unblocked([] { return tn::root<node *>(numbered(5)); });
    });
    churn();
    CHECK(made->number == 5);
}

void churn_on_another_thread(tn::heap &heap) {
    std::thread([&] {
        tn::attachment own(heap);
        churn();
        tn::collect();
        for (int i = 0; i < many; i++) numbered(-1);
    }).join();
}

BARE_CASE(what_leaves_unblocked_stays_alive_and_in_place) {
    tn::heap heap;
    tn::attachment attached(heap);
    std::vector<tn::weak_root<node *>> watched;
    const auto make = [&](long number) { return watched.emplace_back(numbered(number)).lock(); };
    const node *last = tn::blocking([&] {
        node *returned = tn::unblocked([&] { return make(0); }), *assigned[many];
        churn_on_another_thread(heap);
        const auto pair = tn::unblocked([&] { return std::pair{make(1), make(2)}; });
        churn_on_another_thread(heap);
        try {
            tn::unblocked([&] {
                for (long i = 0; i < many; i++) assigned[i] = make(3 + i);
                tn::blocking([] { tn::unblocked(churn); });
                throw std::range_error("x");
            });
        } catch (const std::range_error &) {
            churn_on_another_thread(heap);
        }
        tn::unblocked([&] {
            CHECK(watched[0].lock() == returned && watched[2].lock() == pair.second);
            for (long i = 0; i < many; i++) CHECK(watched[3 + i].lock() == assigned[i]);
        });
        CHECK(returned->number == 0 && pair.first->number == 1 && assigned[7]->number == 10);
        return returned;
    });
    CHECK(last->number == 0);
}

BARE_CASE(what_leaves_unblocked_is_let_go_with_the_region) {
    tn::heap heap;
    tn::attachment attached(heap);
    std::vector<tn::weak_root<node *>> watched;
    tn::blocking([&] {
        node *volatile made[many];
        tn::unblocked([&] {
            for (auto &each : made) each = watched.emplace_back(numbered(1)).lock();
        });
        for (auto &each : made) each = nullptr;
    });
    tn::collect();
    const auto alive =
        std::count_if(watched.begin(), watched.end(), [](auto &each) { return !each.expired(); });
    CHECK(!collects() || alive <= stragglers);
}

BARE_CASE(threads_collect_while_others_block_or_poll) {
    tn::heap heap;
    tn::attachment attached(heap);
    const tn::root<tn::array<node *> *> lists = tn::make_array<node *>(3);
    age();
    std::atomic<bool> one_is_done{false};
    std::vector<std::thread> threads;
    for (std::size_t index = 0; index < lists->size(); index++)
        threads.emplace_back([&, lists, index] {
            tn::attachment own(heap);
            for (long i = 0; i < many; i++) {
                (*lists)[index] = tn::make<node>((*lists)[index], i);
                if (i % 25 == 0) churn();
            }
            one_is_done = true;
        });
    while (!one_is_done) tn::safepoint(), std::this_thread::yield();
    for (std::thread &thread : threads) tn::blocking([&] { thread.join(); });
    for (node *each : *lists) {
        for (long i = many - 1; i >= 0; i--, each = each->next) CHECK(each->number == i);
        CHECK(!each);
    }
}

}  // namespace
