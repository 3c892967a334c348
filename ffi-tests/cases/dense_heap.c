/* An explicit collection of a large heap compacts it only if that regains something. */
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
