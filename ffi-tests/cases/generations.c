/* HotSpot's fixed sizes, ages, promotion and compaction. */
#include "harness.h"

#define TEXTBOOK "-Xms20m -Xmx20m -Xmn10m "
#define DEFAULT_THRESHOLD (is_cms() ? 6 : 15)

static void *roots[16];

static void add_roots(void) { CHECK(tn_root_add(heap, roots, COUNT(roots), "roots")); }

static void check_capacities(size_t eden, size_t survivor, size_t old) {
    tn_stats now = stats();
    CHECK_EQ(now.eden_capacity, eden);
    CHECK_EQ(now.survivor_capacity, survivor);
    CHECK_EQ(now.old_capacity, old);
}

static void check_collections(uint64_t young, uint64_t full) {
    CHECK_EQ(stats().young_collections, young);
    CHECK_EQ(stats().full_collections, full);
}

TEST(the_textbook_capacities, EXACT, .options = TEXTBOOK) {
    FOR(i, 2) {
        check_capacities(8192 * KIB, 1024 * KIB, 10240 * KIB);
        CHECK_EQ(stats().max_capacity, 20 * MIB);
        CHECK_EQ(stats().tenuring_threshold, DEFAULT_THRESHOLD);
        shake();
    }
}

TEST(ratios_divide_the_heap, EXACT | OWN_HEAP, .options = "-Xms30m -Xmx30m") {
    open_heap("");
    check_capacities(8 * MIB, MIB, 20 * MIB);
    open_heap("-XX:NewRatio=1 -XX:SurvivorRatio=3");
    check_capacities(9 * MIB, 3 * MIB, 15 * MIB);
    open_heap("-XX:NewSize=20m");
    check_capacities(16 * MIB, 2 * MIB, 10 * MIB);
    open_heap("-XX:MaxNewSize=5m");
    check_capacities(4 * MIB, MIB / 2, 25 * MIB);
}

static void allocate_2_2_2_4(void) {
    add_roots();
    FOR(i, 3) roots[i] = new_bytes(2 * MIB);
    check_collections(0, 0);
    roots[3] = new_bytes(4 * MIB);
    FOR(i, 4) CHECK(has_pattern(roots[i]));
}

TEST(survivors_that_fit_no_survivor_space_go_to_old, EXACT, .options = TEXTBOOK) {
    allocate_2_2_2_4();
    check_collections(1, 0);
    CHECK_BETWEEN(stats().old_used, 6 * MIB, 6 * MIB + 3 * REGION);
    CHECK_BETWEEN(stats().eden_used, 4 * MIB, 4 * MIB + REGION);
    CHECK_EQ(stats().survivor_used, 0);
}

TEST(a_pretenured_array_needs_no_collection, EXACT,
     .options = TEXTBOOK "-XX:PretenureSizeThreshold=3m") {
    allocate_2_2_2_4();
    check_collections(0, 0);
    CHECK_BETWEEN(stats().old_used, 4 * MIB, 4 * MIB + REGION);
    CHECK_BETWEEN(stats().eden_used, 6 * MIB, 6 * MIB + 3 * REGION);
}

TEST(only_objects_over_the_threshold_are_pretenured, EXACT,
     .options = "-XX:PretenureSizeThreshold=1k -XX:TLABSize=32k") {
    add_roots();
    roots[0] = new_bytes(KIB - sizeof(bytes));
    CHECK_EQ(stats().old_used, 0);
    roots[1] = new_bytes(KIB);
    roots[2] = new_object(KLASS(.size = 2 * KIB));
    CHECK_THAT(stats().old_used, >=, 3 * KIB);
    collect_young();
    CHECK(!is_old(roots[0]) && is_old(roots[1]) && is_old(roots[2]));
}

TEST(an_array_larger_than_eden_is_allocated, PRECISE | GENERATIONS | NO_ADAPTING,
     .options = "-Xms20m -Xmx20m -Xmn2m") {
    FOR(i, 3) CHECK(has_pattern(new_bytes(12 * MIB)));
}

TEST(threshold_zero_leaves_the_survivor_spaces_empty, EXACT,
     .options = TEXTBOOK "-XX:MaxTenuringThreshold=0") {
    add_roots();
    roots[0] = new_list(1000);
    roots[1] = new_bytes(MIB / 4);
    collect_young();
    CHECK(is_old(roots[0]) && is_old(roots[1]) && is_list(roots[0], 1000));
    CHECK_EQ(stats().survivor_used, 0);
    CHECK_EQ(stats().eden_used, 0);
    CHECK_THAT(stats().promoted, >=, MIB / 4 + 1000 * sizeof(pair));
}

/* The young collections that the first root survives before the one that promotes it. */
static size_t collections_survived_young(void) {
    for (size_t count = 0;; count++) {
        CHECK_THAT(count, <=, 15);
        collect_young();
        if (is_old(roots[0])) return count;
        CHECK_THAT(stats().survivor_used, >, 0);
    }
}

TEST(an_object_is_promoted_at_the_threshold, EXACT | OWN_HEAP, .options = TEXTBOOK) {
    const struct {
        const char *option;
        size_t age;
    } rows[] = {{"-XX:MaxTenuringThreshold=1", 1},
                {"-XX:MaxTenuringThreshold=9", 9},
                {"", DEFAULT_THRESHOLD}};
    FOR(i, COUNT(rows)) FOR(large, 2) {
        open_heap(rows[i].option);
        roots[0] = new_bytes(large ? MIB / 4 : 8);
        add_roots();
        CHECK_EQ(collections_survived_young(), rows[i].age);
        CHECK_EQ(stats().survivor_used, 0);
    }
}

TEST(an_age_group_over_the_target_is_promoted_next, EXACT | OWN_HEAP, .options = TEXTBOOK) {
    const struct {
        const char *option;
        size_t size, age;
    } rows[] = {{"", 600 * KIB, 1},
                {"", 400 * KIB, DEFAULT_THRESHOLD},
                {"-XX:TargetSurvivorRatio=90", 600 * KIB, DEFAULT_THRESHOLD},
                {"-XX:TargetSurvivorRatio=20", 400 * KIB, 1}};
    FOR(i, COUNT(rows)) {
        open_heap(rows[i].option);
        roots[0] = new_list(PAIRS_IN(rows[i].size));
        add_roots();
        CHECK_EQ(collections_survived_young(), rows[i].age);
        CHECK_EQ(stats().survivor_used, 0);
    }
}

TEST(ages_add_up_toward_the_target_youngest_first, EXACT, .options = TEXTBOOK) {
    add_roots();
    FOR(i, 2) {
        CHECK_EQ(stats().tenuring_threshold, DEFAULT_THRESHOLD);
        roots[i] = new_list(PAIRS_IN(300 * KIB));
        collect_young();
    }
    CHECK_EQ(stats().tenuring_threshold, 2);
    collect_young();
    CHECK(is_old(roots[0]) && !is_old(roots[1]));
    CHECK_EQ(stats().tenuring_threshold, DEFAULT_THRESHOLD);
}

TEST(survivor_overflow_goes_to_old, EXACT, .options = TEXTBOOK) {
    add_roots();
    roots[0] = new_list(PAIRS_IN(3 * MIB));
    collect_young();
    check_collections(1, 0);
    CHECK_BETWEEN(stats().survivor_used, 3 * MIB / 4, MIB);
    CHECK_BETWEEN(stats().promoted, 2 * MIB, 9 * MIB / 4);
    CHECK_EQ(stats().promotion_failures, 0);
    CHECK(is_list(roots[0], PAIRS_IN(3 * MIB)));
}

TEST(the_promotion_guarantee_goes_full_in_time, EXACT | NO_CYCLES,
     .options = TEXTBOOK "-XX:MaxTenuringThreshold=0") {
    add_roots();
    FOR(i, 3) { /* Old has 10, 6 and then 2 MiB free. */
        roots[0] = NULL;
        roots[0] = new_list(PAIRS_IN(4 * MIB));
        collect_young();
        check_collections(i < 2 ? i + 1 : 2, i == 2);
    }
    CHECK_EQ(stats().promotion_failures, 0);
    CHECK(is_list(roots[0], PAIRS_IN(4 * MIB)));
}

/* CMS and G1 promote past old's capacity, so only the heap's limit makes them fail. */
TEST(a_promotion_failure_loses_nothing, EXACT, .options = TEXTBOOK, .cycles = "-Xms15m -Xmx15m") {
    enum { LENGTH = PAIRS_IN(5 * MIB) };
    add_roots();
    roots[0] = new_bytes(7 * MIB);
    roots[1] = new_vector(1);
    collect_full();
    roots[0] = NULL;
    TN_STORE(mutator, (vector *)roots[1], at[0], new_list(LENGTH));
    uint32_t sum = 0;
    for (pair *at = ((vector *)roots[1])->at[0]; at; at = at->tail)
        if (at->value % 16 == 0) sum += tn_hash(mutator, at);
    collect_young();
    CHECK_EQ(stats().promotion_failures, 1);
    check_collections(1, is_g1() ? 1 : 2); /* G1 goes full only when an allocation fails. */
    CHECK(is_g1() || stats().used < 7 * MIB);
    shake();
    CHECK(is_list(((vector *)roots[1])->at[0], LENGTH));
    for (pair *at = ((vector *)roots[1])->at[0]; at; at = at->tail)
        if (at->value % 16 == 0) sum -= tn_hash(mutator, at);
    CHECK_EQ(sum, 0);
}

TEST(a_full_collection_makes_every_survivor_old, PRECISE | GENERATIONS) {
    add_roots();
    roots[0] = new_pair(0);
    collect_young();
    roots[1] = new_pair(1);
    roots[2] = new_bytes(MIB);
    collect_full();
    FOR(i, 3) CHECK(is_old(roots[i]));
    CHECK_EQ(stats().used, stats().old_used);
}

/* Leaves 1 MiB of old pairs spread evenly over 8. */
static void fragment_old(void) {
    add_roots();
    roots[0] = new_list(PAIRS_IN(8 * MIB));
    collect_full();
    for (pair *at = roots[0]; at; at = at->tail) {
        at->value /= 8;
        FOR(i, 7) TN_STORE(mutator, at, tail, at->tail->tail);
    }
}

TEST(an_explicit_full_collection_compacts, PRECISE | MOVES, .options = "-Xmx32m") {
    fragment_old();
    uint64_t compactions = stats().compactions;
    collect_full();
    CHECK_EQ(stats().compactions, compactions + 1);
    CHECK_BETWEEN(stats().old_used, MIB, MIB + 2 * REGION);
    CHECK(is_list(roots[0], PAIRS_IN(MIB)));
    size_t adjacent = 0;
    for (pair *at = roots[0]; at->tail; at = at->tail) adjacent += labs(at - at->tail) == 1;
    CHECK_THAT(adjacent, >, PAIRS_IN(MIB) * 9 / 10);
}

TEST(the_heap_compacts_before_it_gives_up, PRECISE | MOVES, .options = "-Xmx12m") {
    fragment_old();
    uint64_t compactions = stats().compactions;
    CHECK(has_pattern(new_bytes(10 * MIB)));
    CHECK_THAT(stats().compactions, >, compactions);
    CHECK(is_list(roots[0], PAIRS_IN(MIB)));
}

TEST(old_garbage_in_whole_regions_is_swept_without_compacting, EXACT | NO_CYCLES,
     .options = "-Xms8m -Xmx8m -Xmn2m -XX:MaxTenuringThreshold=0") {
    add_roots();
    FOR(i, 20) roots[i % 2] = new_list(PAIRS_IN(MIB));
    CHECK_THAT(stats().compactions, <, stats().full_collections);
    FOR(i, 2) CHECK(is_list(roots[i], PAIRS_IN(MIB)));
}

TEST(explicit_collections_can_be_disabled, COLLECTS, .options = "-XX:+DisableExplicitGC -Xmx2m") {
    collect_young();
    collect_full();
    check_collections(0, 0);
    churn(4 * MIB);
    CHECK_THAT(collections(), >, 0);
}
