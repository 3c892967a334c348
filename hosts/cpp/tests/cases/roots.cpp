// Roots and weak references.
#include <unordered_map>

#include "../harness.hpp"

namespace {

CASE(roots_work_in_standard_containers) {
    std::vector<tn::root<node *>> nodes;
    std::unordered_map<tn::root<node *>, long> numbers;
    for (long i = 0; i < many; i++) {
        nodes.push_back(numbered(i));
        numbers[nodes.back()] = i;
    }
    nodes.erase(nodes.begin());
    churn();
    age();
    for (long i = 1; i < many; i++)
        CHECK(nodes[i - 1]->number == i && numbers.at(nodes[i - 1]) == i);
    nodes[0]->next = nodes[1];
    nodes[2] = nodes[0]->next;
    nodes[3] = nodes[2];
    nodes[2] = nullptr;
    nodes[4] = {};
    const tn::root<tn::object *> from_field = nodes[0]->next, from_root = nodes[1];
    CHECK(from_field == from_root);
    CHECK(nodes[3] == nodes[1] && !nodes[2] && !nodes[4]);
}

struct watcher : tn::object {
    TN_FIELD(tn::weak_ref<node *> *, watched);
};

CASE(weak_references_follow_the_living_and_drop_the_dead) {
    std::vector<tn::root<node *>> rooted;
    tn::rooted_vector<node *> listed;
    std::vector<tn::weak_root<node *>> weak;
    tn::rooted_vector<watcher *> watchers;
    for (long i = 0; i < many; i++) {
        node *made = numbered(i);
        i % 2 ? rooted.push_back(made) : listed.push_back(made);
        weak.push_back(made);
        watchers.push_back(tn::make<watcher>(tn::make_weak_ref(made)));
    }
    churn();
    age();
    for (long i = 0; i < many; i++)
        CHECK(weak[i].lock()->number == i && watchers[i]->watched->lock() == weak[i].lock());
    rooted.clear();
    listed.clear();
    tn::collect();
    int dropped = 0;
    for (long i = 0; i < many; i++) dropped += weak[i].expired() && !watchers[i]->watched->lock();
    CHECK(collects() ? dropped >= many - stragglers : dropped == 0);

    tn::weak_root<node *> cleared = numbered(1);
    cleared.reset();
    CHECK(cleared.expired() && tn::weak_root<node *>(nullptr).expired());
}

tn::root<node *> global;

BARE_CASE(a_global_root_outlasts_its_heaps) {
    for (long round = 0; round < 2; round++) {
        tn::heap heap;
        tn::attachment attached(heap);
        global = tn::make<node>(numbered(round), 0);
        churn();
        CHECK(global->next->number == round);
    }
}

BARE_CASE(a_root_is_released_without_an_attachment) {
    tn::heap heap;
    std::vector<tn::root<node *>> detached, blocked;
    std::vector<tn::weak_root<node *>> weak;
    {
        tn::attachment attached(heap);
        for (long i = 0; i < many; i++)
            weak.push_back((i % 2 ? detached : blocked).emplace_back(numbered(i)));
        tn::blocking([&] { blocked.clear(); });
    }
    detached.clear();
    tn::attachment attached(heap);
    tn::collect();
    const auto dropped =
        std::count_if(weak.begin(), weak.end(), [](auto &each) { return each.expired(); });
    CHECK(collects() ? dropped >= many - stragglers : dropped == 0);
}

}  // namespace
