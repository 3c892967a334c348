/* A host built with AddressSanitizer, which moves locals to a fake stack outside the real one. */
#include "harness.h"

#include <sanitizer/asan_interface.h>

enum { LISTS = 64 };

const char *__asan_default_options(void) {
    return "detect_stack_use_after_return=1:detect_leaks=0";
}

static void check_on_fake_stack(void *local) {
    CHECK(__asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), local, NULL, NULL));
}

static NOINLINE void fill(pair **lists) { FOR(i, LISTS) lists[i] = new_list(1 + i % 4); }

/* Each level's array is the only holder of its lists. */
static NOINLINE void check_locals_survive(void (*collection)(void), size_t depth) {
    pair *lists[LISTS] = {0};
    check_on_fake_stack(lists);
    fill(lists);
    if (depth) check_locals_survive(collection, depth - 1);
    else collection();
    FOR(i, LISTS) CHECK(is_list(lists[i], 1 + i % 4));
}

TEST(locals_on_the_fake_stack_are_found, ANY, .stress = 20) { check_locals_survive(shake, 3); }

static void keep_locals_and_shake(size_t depth) { check_locals_survive(shake, depth); }

static void block_while_others_shake(void) { run_threads(keep_locals_and_shake, 3); }

TEST(other_threads_fake_stacks_are_found, ANY, .stress = 20) {
    check_locals_survive(block_while_others_shake, 1);
}

TEST(frames_and_local_objects_work_on_the_fake_stack, PRECISE, .stress = 1) {
    pair *list = new_list(5);
    TN_ROOTS(mutator, &list);
    TN_LOCAL(mutator, pair, local, pair_klass);
    check_on_fake_stack(local);
    local->head = new_pair(1);
    shake();
    CHECK(is_list(list, 5) && is_pair(local->head, 1));
}

TEST(static_data_is_scanned_between_its_red_zones, PRECISE, .stress = 1) {
    static pair *volatile list;
    tn_root_add_static_data(heap);
    list = new_list(5);
    shake();
    CHECK(is_list(list, 5));
}
