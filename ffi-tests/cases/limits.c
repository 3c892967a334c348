/* Working within the system's limits on memory, and surviving them. */
#include "sparse.h"

#include <sys/mman.h>
#include <sys/resource.h>

static void limit(int resource, size_t bytes) {
    CHECK_EQ(setrlimit(resource, &(struct rlimit){bytes, RLIM_INFINITY}), 0);
}

/* Fills the heap, which must end in a refusal, and then uses it again. */
static size_t fill_and_recover(void) {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    size_t length = fill_heap(&list);
    CHECK(tn_last_oom(mutator) != TN_OOM_NONE && is_list(list, length));
    list = NULL;
    CHECK(!collects() || is_list(new_list(length / 2), length / 2));
    return length * sizeof(pair);
}

#define LIMITED PRECISE | OWN_HEAP | SLOW

TEST(a_heap_works_in_256_mib_of_addresses_and_leaves_the_host_some, LIMITED) {
    limit(RLIMIT_AS, 256 * MIB);
    open_heap("");
    void *hosts = mmap(NULL, 48 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(hosts != MAP_FAILED);
    CHECK_THAT(fill_and_recover(), >, 80 * MIB);
}

/* Half of this limit is no whole number of huge pages, by which the heap grows. */
TEST(a_heap_under_an_odd_address_limit_stays_inside_its_addresses, COLLECTS | LIMITED) {
    limit(RLIMIT_AS, 2 * (110 * MIB + REGION));
    open_heap("-Xmx100m");
    bytes *big = NULL, *wedge = NULL;
    TN_ROOTS(mutator, &big, &wedge);
    big = new_array(bytes_klass, 50 * MIB - sizeof(bytes));
    wedge = new_array(bytes_klass, MIB - sizeof(bytes));
    for (size_t size = 59 * MIB - REGION; size <= 60 * MIB; size += 2 * REGION) {
        big = NULL;
        collect_full();
        big = tn_alloc_array(mutator, bytes_klass, size - sizeof(bytes));
        if (big) CHECK_THAT((size_t)big + size, <=, mutator->heap_base + mutator->heap_size);
    }
    CHECK_EQ(mutator->heap_size % (2 * MIB), 0);
}

/* The kernel counts against this limit what strict overcommit counts: private, writable mappings. */
TEST(memory_is_charged_as_it_is_used_and_running_out_is_survived, LIMITED) {
    limit(RLIMIT_DATA, 100 * MIB);
    open_heap("-Xmx8g");
    CHECK_THAT(fill_and_recover(), >, 50 * MIB);
}

/* From here on no mapping can be made or grown, and malloc has nothing to spare. */
static void exhaust_the_system(void) {
    limit(RLIMIT_DATA, process_status("VmData:") * KIB);
    for (size_t size = MIB; size; size /= 16)
        while (*(void *volatile *)&(void *){malloc(size)}) {}
}

TEST(collections_go_on_when_no_thread_can_start_and_no_list_can_grow, COLLECTS | LIMITED,
     .options = "-Xms100m", .generations = "-Xmn80m") {
    enum { TEETH = 600000 };
    open_heap("");
    pair *comb = NULL;
    TN_ROOTS(mutator, &comb);
    FOR(i, TEETH) {
        pair *spine = new_pair(i);
        spine->head = comb, comb = spine;
        TN_STORE(mutator, comb, tail, new_pair(i));
    }
    CHECK(!collections());
    exhaust_the_system();
    collect_in_each_way();
    for (size_t i = TEETH; i--; comb = comb->head) CHECK(is_pair(comb->tail, i));
}

TEST(a_table_that_cannot_grow_refuses, LIMITED) {
    open_heap("");
    tn_handle *first = tn_handle_new(mutator, new_pair(1));
    atomic_int finalized = 0;
    static void *slot;
    exhaust_the_system();
    while (tn_handle_new(mutator, tn_handle_get(first))) {}
    CHECK_CONTAINS(tn_last_error(), "no memory left");
    CHECK_REFUSED(tn_weak_new(mutator, tn_handle_get(first)), "no memory left");
    CHECK_REFUSED(tn_pin(mutator, tn_handle_get(first)), "no memory left");
    CHECK_REFUSED(tn_finalizer_add(mutator, tn_handle_get(first), count_finalizing, &finalized),
                  "no memory left");
    CHECK_REFUSED(tn_root_add(heap, &slot, 1, "slot"), "no memory left");
    CHECK_REFUSED(tn_klass_new(heap, &pair_desc), "no memory left");
    collect_full();
    limit(RLIMIT_DATA, RLIM_INFINITY);
    CHECK(is_pair(tn_handle_get(first), 1) && tn_pin(mutator, tn_handle_get(first)));
}

/* ---- Lists that follow the shape of the heap. Each shape needs more than the reserve. ---- */

#define UNCOLLECTED .options = "-Xms240m", .generations = "-Xmn160m"

TEST(references_that_cannot_be_listed_are_strong_for_a_while, COLLECTS | LIMITED, UNCOLLECTED) {
    enum { REFERENCES = 600000 };
    static const tn_strength strengths[] = {TN_REF_EPHEMERON, TN_REF_WEAK, TN_REF_EPHEMERON, TN_REF_SOFT};
    open_heap("");
    vector *references = new_vector(REFERENCES), *keys = new_vector(REFERENCES);
    TN_ROOTS(mutator, &references, &keys);
    FOR(i, REFERENCES) {
        pair *key = new_pair(i), *value = new_pair(~i);
        if (i % 3 == 0) TN_STORE(mutator, keys, at[i], key);
        TN_STORE(mutator, references, at[i], new_ref(strengths[i % 4], key, value, NULL));
    }
    CHECK(!collections());
    exhaust_the_system();
    collect_in_each_way();
    size_t cleared = 0;
    FOR(i, REFERENCES) {
        void *key = tn_ref_get(mutator, references->at[i]);
        CHECK(key ? is_pair(key, i) && is_pair(tn_ref_value(mutator, references->at[i]), ~i) : i % 3);
        cleared += !key;
    }
    CHECK(cleared);
    limit(RLIMIT_DATA, RLIM_INFINITY);
    collect_full();
    FOR(i, REFERENCES) CHECK_EQ(!tn_ref_get(mutator, references->at[i]), i % 3 && i % 4 != 3);
}

enum { SLOTS = 3000000 };
static void **outside;

static void trace_outside(tn_visitor *visitor, void *object, void *data) {
    (void)object, (void)data;
    tn_visit_range(visitor, outside, SLOTS);
}

TEST(a_callback_may_report_more_than_can_be_listed, COLLECTS | LIMITED, UNCOLLECTED) {
    open_heap("");
    outside = calloc(SLOTS, sizeof *outside);
    void *holder = new_object(KLASS(.size = 8, .trace = trace_outside));
    TN_ROOTS(mutator, &holder);
    FOR(i, SLOTS) {
        pair *each = outside[i] = new_pair(i);
        each->head = outside[i / 2];
    }
    CHECK(!collections());
    exhaust_the_system();
    collect_in_each_way();
    FOR(i, SLOTS) CHECK(is_pair(outside[i], i) && ((pair *)outside[i])->head == outside[i / 2]);
}

static void keep_pairs(tn_visitor *visitor, tn_weak_phase phase, bool young, void *data) {
    (void)young, (void)data;
    for (void **entry = outside; entry < outside + SLOTS / 2; entry += 2) {
        if (phase == TN_WEAK_MARK) tn_visit_ephemeron(visitor, entry, entry + 1);
        if (phase != TN_WEAK_SWEEP) continue;
        if (tn_survives(visitor, entry)) CHECK(tn_survives(visitor, entry + 1));
        else entry[0] = entry[1] = NULL;
    }
}

TEST(a_weak_table_may_have_more_keys_than_can_be_awaited, COLLECTS | LIMITED, UNCOLLECTED) {
    open_heap("");
    outside = calloc(SLOTS / 2, sizeof *outside);
    FOR(i, SLOTS / 2) outside[i] = new_pair(i);
    /* The last value leads to the first key. */
    pair *last_key = outside[SLOTS / 2 - 2];
    TN_ROOTS(mutator, &last_key);
    ((pair *)outside[SLOTS / 2 - 1])->head = outside[0];
    tn_heap_set_weak_hook(heap, keep_pairs, NULL);
    CHECK(!collections());
    exhaust_the_system();
    collect_in_each_way();
    CHECK(is_pair(outside[1], 1) && is_pair(outside[SLOTS / 2 - 1], SLOTS / 2 - 1));
    FOR(i, SLOTS / 2 - 4) CHECK(!outside[i + 2]);
}

TEST(more_may_be_promoted_during_a_cycle_than_can_be_listed, CYCLES | LIMITED, UNCOLLECTED,
     .cycles = "-XX:ConcGCThreads=0 -XX:-MoveObjects") {
    open_heap("");
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    start_cycle();
    list = new_list(SLOTS);
    exhaust_the_system();
    collect_young();
    while (tn_collect_step(mutator, 100000)) {}
    CHECK(stats().cycles && is_list(list, SLOTS));
    CHECK_THAT(stats().old_used, >=, SLOTS * sizeof(pair));
}

TEST(regions_whose_referrers_cannot_be_listed_stay, MIXING | SLOW, STEPPED,
     .options = "-Xms240m -Xmn160m -XX:G1HeapWastePercent=0 " NO_PAUSE_GOAL) {
    make_sparse(4 * MIB, 10);
    start_mixing();
    size_t count = tn_array_length(kept);
    vector *referrer = new_vector(SLOTS);
    TN_ROOTS(mutator, &referrer);
    FOR(i, SLOTS) referrer->at[i] = kept->at[i % count];
    exhaust_the_system();
    collect_young();
    while (tn_collect_step(mutator, 100000)) {}
    check_kept();
    FOR(i, SLOTS) CHECK(referrer->at[i] == kept->at[i % count]);
}
