/* Objects that stay at one address or on the stack, and klasses that come and go. */
#include "feature.h"

/* A buffer whose address is given to code that the collector does not know. */
typedef struct {
    OBJECT_HEADER;
    uint64_t words[7];
} buffer;
PLAIN_LAYOUT(buffer);

#ifdef ON_BOEHM
/* Nothing moves, so to pin an object is only to keep it in a root. */
#define new_pin_table(count) GC_MALLOC_UNCOLLECTABLE((count) * sizeof(void *))
#define pin(self, object) (void)0
#define unpin(self, object) (void)0
#define new_immovable(self) NEW(self, buffer)
#define LOCAL(self, type, name) type name##_storage = {0}, *name = &name##_storage
#else
#define new_pin_table(count) outside_heap(count, sizeof(void *))
#define pin(self, object) succeed(tn_pin(self, object))
#define unpin(self, object) succeed(tn_unpin(self, object))
KLASS(immovable, true, .size = sizeof(buffer), .immovable = true);
#define new_immovable(self) checked(TN_NEW(self, buffer, immovable_klass))
#define LOCAL(self, type, name) TN_LOCAL(self, type, name, type##_klass)
#endif

/* A buffer is in use while this share of all of them is made, with other work in between. */
enum { IN_USE_SHARE = 100, WORK_PER_BUFFER = 4 };

static uint64_t pinning(mutator *self, size_t size) {
    size_t window = size / IN_USE_SHARE + 1;
    buffer **in_use = new_pin_table(window);
    require(in_use, "out of memory");
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        buffer **oldest = &in_use[i % window];
        if (*oldest) {
            checksum = mix(checksum, (*oldest)->words[0]);
            unpin(self, *oldest);
        }
        *oldest = NEW(self, buffer);
        pin(self, *oldest);
        (*oldest)->words[0] = i;
        checksum += churn(self, WORK_PER_BUFFER);
    }
    return checksum;
}

static uint64_t immovable_objects(mutator *self, size_t size) {
    size_t window = size / IN_USE_SHARE + 1;
    vector *owners = NEW_ARRAY(self, vector, window);
    buffer **addresses = outside_heap(window, sizeof *addresses);
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        size_t oldest = i % window;
        require(addresses[oldest] == owners->at[oldest], "an immovable object moved");
        if (addresses[oldest]) checksum = mix(checksum, addresses[oldest]->words[0]);
        buffer *made = addresses[oldest] = new_immovable(self);
        made->words[0] = i;
        STORE(self, owners, at[oldest], made);
        checksum += churn(self, WORK_PER_BUFFER);
    }
    free(addresses);
    KEEP_ALIVE(owners);
    return checksum;
}

/* Few calls allocate, so that the row measures the local and not the heap. */
enum { CALLS_PER_BOX = 64 };

/* Host code, which takes any cell and may collect. The empty asm hides from the compiler what it
 * does with the cell, as a call into another file would. */
__attribute__((noinline)) static uint64_t fill_and_sum(mutator *self, cell *list, uint64_t number) {
    STORE(self, list, head, number % CALLS_PER_BOX ? list->tail->head : new_box(self, number));
    __asm__ volatile("" : : "r"(list) : "memory");
    return list_sum(list);
}

static uint64_t stack_allocation(mutator *self, size_t size) {
    cell *shared = list_range(self, 1, 1);
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        LOCAL(self, cell, first);
        first->tail = shared;
        checksum = mix(checksum, fill_and_sum(self, first, i));
    }
    return checksum;
}

#ifndef ON_BOEHM
enum { LIVE_KLASSES = 1000 };

/* Each klass has one static slot and one instance, which is all that keeps it loaded. */
static uint64_t owned_klasses(mutator *self, size_t size) {
    const tn_klass_desc desc = {.name = "generated", .size = sizeof(box), .static_count = 1};
    vector *instances = NEW_ARRAY(self, vector, LIVE_KLASSES);
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        const box *oldest = instances->at[i % LIVE_KLASSES];
        if (oldest) {
            const box *constant = *tn_klass_statics(tn_klass_of(bench_heap, oldest));
            checksum = mix(checksum, constant->value);
        }
        box *owner = new_box(self, i);
        const tn_klass *klass = tn_klass_new_owned(self, owner, &desc);
        succeed(klass);
        *tn_klass_statics(klass) = new_box(self, i);
        STORE(self, instances, at[i % LIVE_KLASSES], checked(tn_alloc(self, klass)));
        KEEP_ALIVE(owner);
    }
    collect_all(self);
    size_t dropped = size > LIVE_KLASSES ? size - LIVE_KLASSES : 0;
    require_most(tn_heap_stats(bench_heap).klasses_unloaded, dropped);
    KEEP_ALIVE(instances);
    return checksum;
}
#endif

FEATURES({"pinning", pinning}, {"immovable-klass", immovable_objects},
         {"stack-allocation", stack_allocation}, {"owned-klasses", TENURE_ONLY(owned_klasses)})
