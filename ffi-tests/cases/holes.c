/* When a heap's holes are filled, passed over, or compacted away. */
#include "harness.h"

TEST(a_large_heap_is_compacted_only_if_it_has_holes, EXACT | NO_CYCLES, .options = "-Xmx256m") {
    size_t length = PAIRS_IN(36 * MIB);
    pair *list = new_list(length);
    TN_ROOTS(mutator, &list);
    collect_full();
    uint64_t compactions = stats().compactions;
    collect_full();
    CHECK_EQ(stats().compactions, compactions);
    CHECK(is_list(list, length));

    for (pair *each = list; each && each->tail; each = each->tail)
        TN_STORE(mutator, each, tail, each->tail->tail);
    collect_full();
    CHECK_EQ(stats().compactions, compactions + 1);
}

typedef struct chain {
    tn_header header;
    struct chain *next;
} chain;

static bool push(chain **list, const tn_klass *klass) {
    chain *added = tn_alloc(mutator, klass);
    if (!added) return false;
    added->next = *list;
    *list = added;
    return true;
}

/* Every region is in use, though the capacity is far below the limit. */
TEST(small_holes_are_used_once_no_region_is_empty, ONCE | PRECISE) {
    enum { ROOMY_HOLES = 2 * MIB / 256 };
    open_heap("-Xmx64m -XX:-MoveObjects");
    const tn_klass *tiny = KLASS(.size = 16, REFS(8)), *wanted = KLASS(.size = 128, REFS(8));
    const tn_klass *roomy = KLASS(.size = 224), *cramped = KLASS(.size = 48);
    chain *kept = NULL;
    TN_ROOTS(mutator, &kept);
    size_t count = 0;
    tn_collect_disable(heap);
    while (push(&kept, tiny) && tn_alloc(mutator, count++ < ROOMY_HOLES ? roomy : cramped)) continue;
    tn_collect_enable(heap);
    tn_collect(mutator, TN_COLLECT_FULL);
    for (count = 0; push(&kept, wanted);) count++;
    CHECK_THAT(count, >, ROOMY_HOLES * 9 / 10);
}

TEST(holes_that_eden_passed_over_are_no_reason_to_compact, ONCE | PRECISE) {
    static pair *table[400000];
    open_heap("-Xmx1g");
    CHECK(tn_root_add(heap, table, COUNT(table), "table"));
    seed_random(1);
    FOR(i, 16 * COUNT(table)) table[random_below(COUNT(table))] = new_pair(i);
    CHECK(stats().full_collections && !stats().compactions);
}
