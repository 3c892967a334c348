/* Tenure: a garbage collector for language runtimes. C11 or C++17, with GCC or Clang.
 *
 * <tenure/abi.h> declares the types and the library's functions. This file adds the paths that
 * run inline: allocate, store and poll. The library exports each of those under the same name.
 *
 * An `object` argument is always the address of the header, with no tag or displacement. A
 * `value` is a word as it is stored in a slot. Each function's comment ends with its contract:
 *
 * Thread    any       attached or not, outside the callbacks of a pause
 *           attached  the mutator's own thread, or whichever holds the lock of a shared mutator
 *           running   the same, outside tn_call_blocking
 *           callback  in a trace callback, a scanning, weak or event hook, or a walk's function
 * Collects  may       objects that the collector cannot see may move or die during the call
 * Failure   the result, after which tn_last_error says why. A NULL heap or mutator, or one on the
 *           wrong thread, fails the same way, but an inline path checks nothing until it calls the
 *           library. "Exhaustion" also sets tn_last_oom and calls the out-of-memory hook. Misuse of
 *           an "unchecked" function is undefined. */
#ifndef TENURE_H
#define TENURE_H

#define TN_ALIGNED_(bytes) __attribute__((aligned(bytes)))
#include "tenure/abi.h"

/* Starts the definition of a function that is always inlined. */
#define TN_INLINE static inline __attribute__((always_inline, unused))

/* Whether `condition` holds, with a hint that it seldom does.
 * Thread: any or callback. Collects: never. Failure: none. */
#define TN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The bit of `tn_header.mark` that sends a store through the barrier. */
#define TN_WATCHED 2

typedef uintptr_t __attribute__((may_alias)) tn_word_;
typedef uint16_t __attribute__((may_alias)) tn_mark_;
typedef uint32_t __attribute__((may_alias)) tn_half_;

/* ---- Calls that pass the size of a struct, so that the struct can grow ---- */

/* Describes a type, from a copy of `desc` and its lists. The klass lasts as long as the heap.
 * Thread: any. Collects: never. Failure: NULL, if the description is refused, or at
 * `MaxMetaspaceSize` or the limit on klasses. */
TN_INLINE const tn_klass *tn_klass_new(tn_heap *heap, const tn_klass_desc *desc) {
    return tn_klass_new_sized(heap, desc, sizeof *desc);
}

/* As `tn_klass_new`, for a klass that is unloaded once `owner` and all instances are dead. The
 * klasses of one owner go together, and an instance keeps the owner alive. `owner` stays in place
 * during the call.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the description or the owner
 * is refused. */
TN_INLINE const tn_klass *tn_klass_new_owned(tn_mutator *mutator, void *owner,
                                             const tn_klass_desc *desc) {
    return tn_klass_new_owned_sized(mutator, owner, desc, sizeof *desc);
}

/* Says how slots encode references. Call it before the first `tn_attach`.
 * Thread: any. Collects: never. Failure: false, if the encoding is refused, one is set already, or
 * a thread has attached. */
TN_INLINE bool tn_heap_set_encoding(tn_heap *heap, const tn_encoding *encoding) {
    return tn_heap_set_encoding_sized(heap, encoding, sizeof *encoding);
}

/* Reads the heap's sizes and counters.
 * Thread: any or event hook. Collects: never. Failure: zeros. */
TN_INLINE tn_stats tn_heap_stats(tn_heap *heap) {
    tn_stats stats;
    tn_heap_stats_sized(heap, &stats, sizeof stats);
    return stats;
}

/* ---- Objects ---- */

/* The number of elements that an array was allocated with.
 * Thread: running or callback. Collects: never. Failure: unchecked. */
TN_INLINE size_t tn_array_length(const void *array) { return ((const tn_word_ *)array)[1]; }

/* Whether `object` was allocated with `klass`.
 * Thread: running or callback. Collects: never. Failure: unchecked. */
TN_INLINE bool tn_is(const void *object, const tn_klass *klass) {
    return ((const tn_half_ *)object)[1] == (uint32_t)(klass->header >> 32);
}

/* Whether `object` is old, so that young collections take it to be alive. In the weak hook, ask of
 * the address that `tn_survives` has left in the slot.
 * Thread: running or callback. Collects: never. Failure: unchecked. */
TN_INLINE bool tn_is_old(const void *object) {
    return __atomic_load_n((const tn_mark_ *)object, __ATOMIC_RELAXED) & 4;
}

/* Keeps `object` on the conservatively scanned stack, so live and unmoved, up to this point.
 * Thread: any or callback. Collects: never. Failure: none. */
TN_INLINE void tn_keep_alive(const void *object) {
    __asm__ volatile("" : : "r"(object) : "memory");
}

/* ---- Allocation ---- */

TN_INLINE bool tn_fits_(tn_mutator *mutator, uintptr_t top, size_t size) {
    return top + size <= __atomic_load_n(&mutator->limit, __ATOMIC_RELAXED);
}

/* Takes `size` bytes, which fit, and writes the header. */
TN_INLINE tn_word_ *tn_bump_(tn_mutator *mutator, uintptr_t top, const tn_klass *klass,
                             size_t size) {
    tn_word_ *words = (tn_word_ *)top;
    /* Opaque, so that the optimiser cannot keep only the end address and derive the object. */
    __asm__("" : "+r"(words));
    __builtin_prefetch((char *)words + 1024, 1); /* For later objects. */
    words[0] = klass->header;
    mutator->top = top + size;
    return words;
}

/* Zeroes words. Overlapping stores cover the short lengths with no loop or call. */
TN_INLINE void tn_zero_(tn_word_ *words, size_t bytes) {
    char *start = (char *)words;
    if (bytes > 64) {
        __asm__("" : "+r"(bytes)); /* The C library's memset beats what a compiler puts inline. */
        __builtin_memset(start, 0, bytes);
    } else if (bytes > 32) {
        __builtin_memset(start, 0, 32);
        __builtin_memset(start + bytes - 32, 0, 32);
    } else if (bytes > 8) {
        __builtin_memset(start, 0, 16);
        __builtin_memset(start + bytes - 16, 0, 16);
    } else if (bytes) {
        __builtin_memset(start, 0, 8);
    }
}

TN_INLINE void *tn_alloc_(tn_mutator *mutator, const tn_klass *klass, bool zeroed) {
    uintptr_t top = mutator->top;
    size_t size = klass->inline_size;
    if (TN_UNLIKELY(!tn_fits_(mutator, top, size))) return tn_alloc_slow(mutator, klass);
    tn_word_ *words = tn_bump_(mutator, top, klass, size);
    if (zeroed) tn_zero_(words + 1, size - 8);
    return words;
}

/* Allocates a zeroed object of a klass that has no elements.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused. */
TN_INLINE void *tn_alloc(tn_mutator *mutator, const tn_klass *klass) {
    return tn_alloc_(mutator, klass, true);
}

TN_INLINE void *tn_new_(tn_mutator *mutator, const tn_klass *klass, size_t type_size) {
    uintptr_t top = mutator->top;
    size_t size = (type_size + 7) & ~(size_t)7;
    tn_word_ *words;
    if (TN_UNLIKELY(klass->inline_size != size || !tn_fits_(mutator, top, size))) {
        words = (tn_word_ *)tn_new_slow(mutator, klass, type_size);
        if (!words || size > 128) return words;
    } else {
        words = tn_bump_(mutator, top, klass, size);
    }
    /* After the paths have joined, the compiler can see which of these the host overwrites. */
    if (size > 128)
        tn_zero_(words + 1, size - 8);
    else
        _Pragma("GCC unroll 16") for (size_t i = 1; i < size / 8; i++) words[i] = 0;
    return words;
}

/* `tn_alloc` with the size known at compile time, which lets the compiler drop dead zeroing. Gives
 * a `type *`.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or
 * smaller than the type. */
#define TN_NEW(mutator, type, klass) ((type *)tn_new_((mutator), (klass), sizeof(type)))

TN_INLINE void *tn_alloc_array_(tn_mutator *mutator, const tn_klass *klass, size_t length,
                                bool zeroed) {
    uintptr_t top = mutator->top;
    size_t size = (klass->fixed_size + length * klass->element_size + 7) & ~(size_t)7;
    if (TN_UNLIKELY(length >= klass->inline_length || !tn_fits_(mutator, top, size)))
        return tn_alloc_array_slow(mutator, klass, length, zeroed);
    tn_word_ *words = tn_bump_(mutator, top, klass, size);
    words[1] = length;
    if (zeroed) tn_zero_(words + 2, size - 16);
    return words;
}

/* Allocates a zeroed object with `length` elements after its fixed part.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or has
 * no elements. */
TN_INLINE void *tn_alloc_array(tn_mutator *mutator, const tn_klass *klass, size_t length) {
    return tn_alloc_array_(mutator, klass, length, true);
}

/* As `tn_alloc`, but may leave any bytes after the header. The host writes every reference slot,
 * and all that a trace callback reads, before the thread's next call that may collect.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused. */
TN_INLINE void *tn_alloc_unzeroed(tn_mutator *mutator, const tn_klass *klass) {
    return tn_alloc_(mutator, klass, false);
}

/* As `tn_alloc_array`, under the rule of `tn_alloc_unzeroed`.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or has
 * no elements. */
TN_INLINE void *tn_alloc_array_unzeroed(tn_mutator *mutator, const tn_klass *klass, size_t length) {
    return tn_alloc_array_(mutator, klass, length, false);
}

TN_INLINE void *tn_malloc_(tn_mutator *mutator, size_t size, bool atomic) {
    if (size <= 248) {
        size_t *list = mutator->free_blocks + (size + 7) / 16 * 2 + atomic;
        tn_word_ *block = (tn_word_ *)*list;
        if (block && !__atomic_load_n(&mutator->poll, __ATOMIC_RELAXED)) {
            *list = 0 - *block; /* Links are negated, so that they do not look like pointers. */
            *block = 0;
            return block;
        }
    }
    return tn_malloc_slow(mutator, size, atomic);
}

/* A zeroed, untyped block: aligned to 16, never moved, scanned conservatively, and stored into with
 * plain assignments. Any pointer into it or just past it keeps it alive. It needs
 * `-XX:+UseMarkSweepGC` or `-XX:+UseEpsilonGC`.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the collector or the encoding
 * allows no such block. */
TN_INLINE void *tn_malloc(tn_mutator *mutator, size_t size) {
    return tn_malloc_(mutator, size, false);
}

/* As `tn_malloc`, but never scanned, and allowed with every collector.
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the encoding's displacement
 * is over 16. */
TN_INLINE void *tn_malloc_atomic(tn_mutator *mutator, size_t size) {
    return tn_malloc_(mutator, size, true);
}

/* ---- Stores. A barrier comes before its writes, with no call between that may collect. ---- */

TN_INLINE bool tn_watched_(const void *object) {
    return __atomic_load_n((const tn_mark_ *)object, __ATOMIC_RELAXED) & TN_WATCHED;
}

/* The barrier alone, for one reference slot of `object`.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE void tn_barrier(tn_mutator *mutator, void *object, void *slot) {
    if (TN_UNLIKELY(tn_watched_(object))) {
        uintptr_t at = (uintptr_t)slot - mutator->heap_base;
        if (TN_UNLIKELY(at >= mutator->heap_size ||
                        !(__atomic_load_n(mutator->cards + (at >> 9), __ATOMIC_RELAXED) >>
                              (at >> 3 & 63) & 1)))
            tn_barrier_slow(mutator, object, slot);
    }
}

/* The barrier alone, for whatever references lie in `bytes` bytes of `object` from `start`.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE void tn_barrier_range(tn_mutator *mutator, void *object, void *start, size_t bytes) {
    if (TN_UNLIKELY(tn_watched_(object))) tn_barrier_range_slow(mutator, object, start, bytes);
}

/* The barrier alone, for every reference that `object` holds or that its trace callback reports.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE void tn_barrier_object(tn_mutator *mutator, void *object) {
    if (TN_UNLIKELY(tn_watched_(object))) tn_barrier_object_slow(mutator, object);
}

/* Stores `value` in a reference slot of `object`.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE void tn_store(tn_mutator *mutator, void *object, void *slot, void *value) {
    tn_barrier(mutator, object, slot);
    *(tn_word_ *)slot = (uintptr_t)value;
}

/* Stores a payload and the tag byte that says whether it is a reference.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE void tn_store_tagged(tn_mutator *mutator, void *object, void *slot, void *value,
                               void *tag_byte, uint8_t tag) {
    tn_store(mutator, object, slot, value);
    *(unsigned char *)tag_byte = tag;
}

/* `object->field = value` with its barrier. Evaluates `value`, which may itself collect, and then
 * `object`, once each. The field is a reference slot, or a struct that holds some.
 * Thread: running. Collects: never. Failure: unchecked. */
#define TN_STORE(mutator, object, field, value) \
    TN_STORE_(mutator, object, field, value, TN_JOIN_(tn_store_, __COUNTER__))
#define TN_STORE_(mutator, object, field, value, id)                                             \
    __extension__({                                                                              \
        __typeof__((object)->field) TN_JOIN_(id, _value) = (value);                              \
        __typeof__(&*(object)) TN_JOIN_(id, _object) = (object);                                 \
        __typeof__(TN_JOIN_(id, _value)) *id = &TN_JOIN_(id, _object)->field;                    \
        if (sizeof *id == 8)                                                                     \
            tn_barrier((mutator), TN_JOIN_(id, _object), (void *)id);                            \
        else                                                                                     \
            tn_barrier_range((mutator), TN_JOIN_(id, _object), (void *)id, sizeof *id);          \
        *id = TN_JOIN_(id, _value);                                                              \
    })
#define TN_JOIN_(a, b) TN_PASTE_(a, b)
#define TN_PASTE_(a, b) a##b

/* Stores `desired` and returns true if the slot holds `*expected`; otherwise puts what it holds in
 * `*expected`. Sequentially consistent.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE bool tn_compare_and_swap(tn_mutator *mutator, void *object, void *slot, void *expected,
                                   void *desired) {
    tn_barrier(mutator, object, slot);
    return __atomic_compare_exchange_n((tn_word_ *)slot, (tn_word_ *)expected, (uintptr_t)desired,
                                       false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* ---- Roots and threads ---- */

/* Lets a pending collection run. Call it in loops that run long without allocating.
 * Thread: running. Collects: may. Failure: no effect. */
TN_INLINE void tn_safepoint(tn_mutator *mutator) {
    if (TN_UNLIKELY(__atomic_load_n(&mutator->poll, __ATOMIC_RELAXED))) tn_safepoint_slow(mutator);
}

/* The value that a handle holds.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE void *tn_handle_get(const tn_handle *handle) { return (void *)*(const tn_word_ *)handle; }

/* Makes roots of the `count` variables whose addresses are in `slots`, until `frame` is popped.
 * Thread: running. Collects: never. Failure: unchecked. */
TN_INLINE void tn_frame_push(tn_mutator *mutator, tn_frame *frame, void *const *slots,
                             size_t count) {
    tn_frame **innermost = mutator->frames;
    frame->innermost = innermost;
    frame->previous = *innermost;
    frame->slots = slots;
    frame->count = count;
    __asm__("" : "+r"(frame)); /* GCC would warn that a local's address outlives it. */
    *innermost = frame;
}

/* Pops `frame` and every frame pushed after it, such as those that a `longjmp` skipped.
 * Thread: running. Collects: never. Failure: unchecked. */
static inline __attribute__((unused)) void tn_frame_pop(tn_frame *frame) {
    *frame->innermost = frame->previous;
}

/* Makes the `size` bytes at `object`, in the caller's frame, a zeroed object of `klass` whose
 * references are roots until `frame` is popped. Only locals and such objects may refer to it.
 * Thread: running. Collects: never. Failure: aborts, at the next collection, if the klass is larger
 * than the object. */
TN_INLINE void tn_local_push(tn_mutator *mutator, tn_frame *frame, void *object,
                             const tn_klass *klass, size_t size) {
    __builtin_memset(object, 0, size);
    *(tn_word_ *)object = klass->header;
    tn_frame_push(mutator, frame, (void *const *)object, ~size);
}

/* `TN_ROOTS(mutator, &a, &b)` makes roots of initialised variables until the end of the block.
 * Thread: running. Collects: never. Failure: unchecked. */
#define TN_ROOTS(mutator, ...) TN_ROOTS_(TN_JOIN_(tn_roots_, __COUNTER__), mutator, __VA_ARGS__)
#define TN_ROOTS_(id, mutator, ...)                        \
    void *const TN_JOIN_(id, _slots)[] = {__VA_ARGS__};    \
    __attribute__((cleanup(tn_frame_pop))) tn_frame id;    \
    tn_frame_push((mutator), &id, TN_JOIN_(id, _slots),    \
                  sizeof TN_JOIN_(id, _slots) / sizeof(void *))

/* Declares `type *name`, an object on the stack until the end of the block, as `tn_local_push`
 * makes them.
 * Thread: running. Collects: never. Failure: aborts, at the next collection, if the klass is larger
 * than the object. */
#define TN_LOCAL(mutator, type, name, klass)                          \
    type tn_local_##name, *const name = &tn_local_##name;             \
    __attribute__((cleanup(tn_frame_pop))) tn_frame tn_frame_##name;  \
    tn_local_push((mutator), &tn_frame_##name, name, (klass), sizeof(type))

#endif
