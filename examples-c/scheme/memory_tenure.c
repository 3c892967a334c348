/* Tells Tenure how values are encoded, what the objects look like and where the roots are. */
#include <inttypes.h>
#include <stdio.h>

#include "errors.h"
#include "memory.h"
#include "roots.h"

struct memory memory;

#define REFS(...)                      \
    .refs = (uint32_t[]){__VA_ARGS__}, \
    .ref_count = sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
#define VALUE_ELEMENTS \
    .element_size = sizeof(value), .element_refs = (uint32_t[]){0}, .element_ref_count = 1
#define DESCRIBE(type, ...) \
    memory.type = describe(&(tn_klass_desc){.name = #type, .size = sizeof(type), __VA_ARGS__})

static void require(bool succeeded) {
    if (!succeeded) fail("%s", tn_last_error());
}

static const tn_klass *describe(const tn_klass_desc *description) {
    const tn_klass *klass = tn_klass_new(memory.heap, description);
    require(klass);
    return klass;
}

static void scan_roots(tn_visitor *visitor, void *data) {
    struct roots *scanned = data;
    tn_visit_range(visitor, scanned->statics, scanned->static_count);
    tn_visit_range(visitor, scanned->stack, scanned->stack_top - scanned->stack);
}

void memory_start(void) {
    require((memory.heap = tn_heap_new(NULL)));
    uint64_t reference_tags = 0xFF & ~(1 << TAG_FIXNUM | 1 << TAG_IMMEDIATE);
    require(tn_heap_set_encoding(
        memory.heap, &(tn_encoding){.tag_mask = TAG_MASK, .reference_tags = reference_tags}));

    DESCRIBE(pair, REFS(offsetof(pair, car), offsetof(pair, cdr)));
    DESCRIBE(box, REFS(offsetof(box, contents)));
    DESCRIBE(flonum, .ref_count = 0);
    DESCRIBE(symbol, .element_size = 1);
    DESCRIBE(closure, VALUE_ELEMENTS);
    DESCRIBE(vector, VALUE_ELEMENTS);
    DESCRIBE(string, .element_size = 1);

    require((memory.mutator = tn_attach(memory.heap)));
    tn_thread_set_scan_hook(memory.mutator, scan_roots, &roots);
}

void memory_collect(void) { tn_collect(memory.mutator, TN_COLLECT_FULL); }

void memory_exhausted(void) { fail("%s", tn_last_error()); }

void memory_print_stats(void) {
    const double mib = 1 << 20, millisecond = 1e6;
    tn_stats stats = tn_heap_stats(memory.heap);
    printf("\nTenure\n");
    printf("  allocated    %.1f MiB, of which %.1f MiB was promoted\n", stats.allocated / mib,
           stats.promoted / mib);
    printf("  collections  %" PRIu64 " young in %.1f ms, %" PRIu64 " full in %.1f ms\n",
           stats.young_collections, stats.young_pause_ns / millisecond, stats.full_collections,
           stats.full_pause_ns / millisecond);
    printf("  max pause    %.2f ms\n", stats.longest_pause_ns / millisecond);
    printf("  heap         %.1f MiB committed, %.1f MiB used\n", stats.committed / mib,
           stats.used / mib);
}
