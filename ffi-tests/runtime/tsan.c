/* The contract lets a host store into objects plainly while a marker reads them, so ThreadSanitizer
 * is told that the host's stores into the heap are relaxed atomic ones. They then agree with the
 * library's atomic loads, and still race with any plain access, such as copying the object. The
 * linker sends the cases' calls here; this file is not instrumented. */
#include <tenure.h>

const char *__tsan_default_options(void) { return "halt_on_error=1:allow_addr2line=1"; }

/* A thread that is blocked, or is collecting another heap, goes on writing to its frames and to the
 * thread-local storage at the top of its stack. A scan may see either value. */
const char *__tsan_default_suppressions(void) { return "race:stack::Stack*::scan_words"; }

/* Of the heap that the thread last attached to. */
static _Thread_local uintptr_t heap_base, heap_size;

tn_mutator *__real_tn_attach(tn_heap *);
tn_mutator *__wrap_tn_attach(tn_heap *heap) {
    tn_mutator *mutator = __real_tn_attach(heap);
    if (mutator) heap_base = mutator->heap_base, heap_size = mutator->heap_size;
    return mutator;
}

void __real___tsan_write_range(void *, size_t);
uint8_t __tsan_atomic8_fetch_add(volatile void *, uint8_t, int order);
uint64_t __tsan_atomic64_fetch_add(volatile void *, uint64_t, int order);

/* Adding zero counts as a store, and leaves the real one to the caller. */
void __wrap___tsan_write_range(void *start, size_t bytes) {
    uintptr_t at = (uintptr_t)start, end = at + bytes;
    if (at - heap_base >= heap_size) {
        __real___tsan_write_range(start, bytes);
        return;
    }
    for (; at % 8 == 0 && at + 8 <= end; at += 8)
        __tsan_atomic64_fetch_add((void *)at, 0, __ATOMIC_RELAXED);
    for (; at < end; at++) __tsan_atomic8_fetch_add((void *)at, 0, __ATOMIC_RELAXED);
}

#define WRAP_WRITE(bytes)                                                                  \
    void __real___tsan_write##bytes(void *);                                               \
    void __wrap___tsan_write##bytes(void *at) {                                            \
        if ((uintptr_t)at - heap_base < heap_size) __wrap___tsan_write_range(at, bytes);   \
        else __real___tsan_write##bytes(at);                                               \
    }
WRAP_WRITE(1)
WRAP_WRITE(2)
WRAP_WRITE(4)
WRAP_WRITE(8)
WRAP_WRITE(16)
