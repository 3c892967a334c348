/* Working within the system's limits on memory, and surviving them. */
#include "cycle.h"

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
