/* Tells Boehm which tags a pointer may carry and where the roots are. */
#include <stdio.h>
#include <string.h>

#include "errors.h"
#include "memory.h"
#include "roots.h"

#include <gc/gc_mark.h>

void *free_lists[2][FREE_LIST_COUNT];

static GC_push_other_roots_proc push_thread_stacks;

static void push_roots(void) {
    /* Links in atomic objects are not traced, so this collection takes those objects back. */
    memset(free_lists[GC_I_PTRFREE], 0, sizeof free_lists[GC_I_PTRFREE]);
    GC_push_all(roots.statics, roots.statics + roots.static_count);
    GC_push_all(roots.stack, roots.stack_top);
    if (push_thread_stacks) push_thread_stacks();
}

void memory_start(void) {
    /* With interior pointers on, every object is padded, and a pair takes 32 bytes, not 16. */
    GC_set_all_interior_pointers(0);
    GC_set_finalize_on_demand(1);
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    for (size_t tag = TAG_PAIR; tag < TAG_IMMEDIATE; tag++) GC_register_displacement(tag);
    push_thread_stacks = GC_get_push_other_roots();
    GC_set_push_other_roots(push_roots);
    GC_start_mark_threads();
    GC_start_performance_measurement();
}

void memory_collect(void) { GC_gcollect(); }

void memory_exhausted(void) { fail("out of memory"); }

void memory_print_stats(void) {
    const double mib = 1 << 20;
    printf("\nBoehm\n");
    printf("  allocated    %.1f MiB\n", GC_get_total_bytes() / mib);
    printf("  collections  %lu in %lu ms\n", GC_get_gc_no(), GC_get_full_gc_total_time());
    printf("  heap         %.1f MiB\n", GC_get_heap_size() / mib);
}
