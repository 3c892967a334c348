// Destructors, and which objects may move.
#include <list>

#include "../harness.hpp"

struct owns_buffer : tn::object {
    explicit owns_buffer(int *counter)
        : buffer(new long(9)), kept(numbered(9)), destroyed(counter) {}
    ~owns_buffer() { *destroyed += *buffer == 9 && kept->number == 9; }
    std::unique_ptr<long> buffer;
    TN_FIELD(node *, kept);
    int *destroyed;
};
template <>
inline constexpr bool tn::is_relocatable<owns_buffer> = true;

namespace {

struct owns_text : owns_buffer {
    using owns_buffer::owns_buffer;
    std::string text = "short";
    std::list<int> items{1, 2};
};

struct points_into_itself : tn::immovable_object {
    long number = 3;
    long *own = &number;
};

static_assert(tn::is_relocatable<node> && !tn::is_relocatable<owns_text>);

/// How many of `many` new objects a collection moves.
template <class T, class... Arguments>
int count_moves(tn::rooted_vector<T *> &kept, Arguments... arguments) {
    std::vector<std::uintptr_t> places;
    for (int i = 0; i < many; i++) {
        kept.push_back(tn::make<T>(arguments...));
        places.push_back(hidden(kept.back()));
    }
    churn();
    tn::collect();
    int moved = 0;
    for (int i = 0; i < many; i++) moved += places[i] != hidden(kept[i]);
    return moved;
}

BARE_CASE(only_relocatable_objects_move_and_each_is_destroyed_once) {
    int destroyed = 0;
    {
        tn::heap heap;
        tn::attachment attached(heap);
        tn::rooted_vector<owns_buffer *> buffers;
        tn::rooted_vector<owns_text *> texts;
        tn::rooted_vector<points_into_itself *> selves;
        CHECK((count_moves(buffers, &destroyed) > 0) == moves());
        CHECK(count_moves(texts, &destroyed) == 0 && count_moves(selves) == 0);
        for (owns_text *each : texts) CHECK(each->text == "short" && each->items.back() == 2);
        for (points_into_itself *each : selves) CHECK(each->own == &each->number);
        CHECK(tn::run_destructors() == 0 && destroyed == 0);

        buffers.clear();
        tn::collect();
        CHECK(destroyed == 0);
        const int ran = static_cast<int>(tn::run_destructors());
        CHECK(ran == destroyed && (collects() ? ran >= many - stragglers : ran == 0));
    }
    CHECK(destroyed == 2 * many);
}

BARE_CASE(make_runs_waiting_destructors_unless_they_are_deferred) {
    int destroyed = 0;
    tn::heap heap;
    tn::attachment attached(heap);
    {
        tn::destructor_deferral deferred;
        for (int i = 0; i < many; i++) tn::make<owns_text>(&destroyed);
        tn::collect();
        tn::make<owns_text>(&destroyed);
    }
    numbered(0);
    CHECK(destroyed == 0);
    tn::make<owns_text>(&destroyed);
    CHECK(collects() ? destroyed >= many - stragglers : destroyed == 0);
}

struct bulky : tn::object {
    std::string text;
    char bytes[20'000];
};

BARE_CASE(garbage_with_destructors_does_not_fill_the_heap) {
    if (!collects()) return;
    tn::heap heap("-Xmx2m");
    tn::attachment attached(heap);
    for (int i = 0; i < 500; i++) tn::make<bulky>()->text.assign(100, 'x');
    CHECK(heap.stats().allocated > 4 * heap.stats().max_capacity);
}

struct phoenix : tn::object {
    static inline int destroyed;
    explicit phoenix(int count) : lives(count) {}
    virtual ~phoenix() {
        destroyed++;
        if (lives > 1) tn::make<phoenix>(lives - 1);
    }
    int lives;
    tn::root<node *> held = numbered(1);
};

BARE_CASE(a_heap_ends_with_the_destructors_of_what_destructors_make) {
    {
        tn::heap heap;
        tn::attachment attached(heap);
        tn::make<phoenix>(5);
    }
    CHECK(phoenix::destroyed == 5);
}

}  // namespace
