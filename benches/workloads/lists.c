/* Builds, maps, filters and sums lists of boxed numbers. Almost nothing survives, so this measures
 * the allocation path. The scale changes only the number of lists. */
#include "bench.h"
#include "list.h"

enum { LISTS = 16000, LIST_LENGTH = 1000 };

static cell *reversed_squares(mutator *self, const cell *list) {
    cell *squares = NULL;
    for (; list; list = list->tail)
        squares = cons(self, new_box(self, list->head->value * list->head->value), squares);
    return squares;
}

static cell *reversed_odds(mutator *self, const cell *list) {
    cell *odds = NULL;
    for (; list; list = list->tail)
        if (list->head->value & 1) odds = cons(self, list->head, odds);
    return odds;
}

uint64_t run_workload(mutator *self) {
    uint64_t checksum = 0;
    for (size_t i = 0, lists = scaled(LISTS); i < lists; i++) {
        cell *range = list_range(self, i, LIST_LENGTH);
        cell *squares = reversed_squares(self, range);
        if (BY_HAND) free_list(range, true);
        cell *odds = reversed_odds(self, squares);
        checksum = mix(checksum, list_sum(odds));
        if (BY_HAND) free_list(odds, false);
        if (BY_HAND) free_list(squares, true);
        tick_every(4, i);
    }
    return checksum;
}
