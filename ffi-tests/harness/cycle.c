#include "cycle.h"

enum { LIST_LENGTH = 3 };

static tn_stats at_start;
static tn_weak *path_end, *list_start, *list_end;

void start_cycle(void) {
    at_start = stats();
    CHECK(tn_collect_step(mutator, 1));
    CHECK_EQ(stats().cycles_started, at_start.cycles_started + 1);
    at_start.cycle_pauses = stats().cycle_pauses;
}

void finish_marking(void) {
    while (stats().cycles == at_start.cycles) tn_collect_step(mutator, 1000);
}

void finish_cycle(void) {
    while (tn_collect_step(mutator, 1000)) {}
    CHECK_EQ(stats().cycles, at_start.cycles + 1);
    CHECK_EQ(stats().full_collections, at_start.full_collections);
}

void run_cycle(void) {
    start_cycle();
    finish_cycle();
}

void finish_with_floating_garbage(void) {
    finish_cycle();
    if (is_g1()) run_cycle();
}

void mark_for_a_while(void) {
    FOR(i, 100) CHECK(tn_collect_step(mutator, 20));
    CHECK_EQ(stats().cycle_pauses, at_start.cycle_pauses);
}

static NOINLINE void lay_path(void *black, void *white) {
    tn_handle *handle = tn_handle_new(mutator, new_vector(3));
    pair *path = new_list(PATH_LENGTH);
    vector *scene = tn_handle_get(handle);
    /* The black object is on both sides of the path, so the order of scanning does not matter. */
    tn_fill(mutator, scene, scene->at, black ? *(void **)black : NULL, 3);
    TN_STORE(mutator, scene, at[1], path);
    while (path->tail) path = path->tail;
    TN_STORE(mutator, path, head, *(pair **)white);
    *(void **)white = NULL;
    path_end = watch(path);
}

void start_race(void *black, void *white) {
    lay_path(black, white);
    collect_full();
    scrub_stack();
    start_cycle();
    mark_for_a_while();
}

void *cut_path(void) {
    pair *end = watched(path_end), *white = end->head;
    TN_STORE(mutator, end, head, NULL);
    return white;
}

void start_race_for_list(void *black) {
    pair *list = new_list(LIST_LENGTH);
    TN_ROOTS(mutator, &list);
    list_start = watch(list);
    list_end = watch(list->tail->tail);
    start_race(black, &list);
}

void check_list_survives(void) {
    finish_cycle();
    CHECK(watched(list_start) && watched(list_end));
    shake();
    CHECK(is_list(watched(list_start), LIST_LENGTH));
}
