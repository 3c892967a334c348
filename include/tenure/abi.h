/* Generated from src/abi by `make generate`. Include <tenure.h>, not this file. */

#ifndef TENURE_ABI_H
#define TENURE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * What `tn_collect` collects.
 */
typedef enum tn_collection {
  /**
   * The young generation.
   */
  TN_COLLECT_YOUNG,
  /**
   * The whole heap, which is then compacted.
   */
  TN_COLLECT_FULL,
} tn_collection;

/**
 * A root that holds one value.
 */
typedef struct tn_handle tn_handle;

/**
 * A garbage-collected heap. Heaps are independent: a reference to another heap's object is an
 * outside pointer, which keeps nothing alive.
 */
typedef struct tn_heap tn_heap;

/**
 * What a scanning hook or a trace callback reports to. Valid until that callback returns.
 */
typedef struct tn_visitor tn_visitor;

/**
 * A shadow-stack frame, filled in by `tn_frame_push`.
 */
typedef struct tn_frame {
  struct tn_frame *previous;
  /**
   * The addresses of `count` variables.
   */
  void *const *slots;
  size_t count;
} tn_frame;

/**
 * A thread's attachment to a heap. The fields are the frozen prefix that the inline paths use.
 */
typedef struct tn_mutator {
  /**
   * Where the next object goes.
   */
  size_t top;
  /**
   * How far `top` may advance. Another thread sets it to 0 to force the slow path.
   */
  size_t limit;
  /**
   * Not 0 while a collection waits for this thread.
   */
  size_t poll;
  /**
   * The heap's reserved addresses.
   */
  size_t heap_base;
  size_t heap_size;
  /**
   * One bit for each word of the heap, set if the slot there is logged.
   */
  const uint64_t *cards;
  /**
   * The innermost shadow-stack frame.
   */
  struct tn_frame *frames;
} tn_mutator;

/**
 * A type. The fields are the frozen prefix that inline allocation reads; never write them.
 */
typedef struct tn_klass {
  /**
   * The header of a new object.
   */
  uint64_t header;
  /**
   * The bytes of an object, or a huge number if it must take the slow path.
   */
  size_t inline_size;
  /**
   * An array with fewer elements than this may be allocated inline.
   */
  uint32_t inline_length;
  uint32_t fixed_size;
  uint32_t element_size;
} tn_klass;

/**
 * How the slots of one heap encode references. All zero, the default, means raw pointers.
 *
 * A word is a reference if its box bits match, its tag is a reference tag, and what is left
 * without both, less the displacement, is an 8-byte aligned address inside the heap. Moving an
 * object changes only that address.
 */
typedef struct tn_encoding {
  /**
   * The bits that must equal `box_value`: for NaN-boxing, say, `0xFFFF000000000000`.
   */
  uint64_t box_mask;
  uint64_t box_value;
  /**
   * A field of up to six adjacent bits, outside the address: 7 for three low tag bits.
   */
  uint64_t tag_mask;
  /**
   * Bit `t` is set if the value `t` of that field marks a reference.
   */
  uint64_t reference_tags;
  /**
   * How far past an object's header its references point.
   */
  size_t displacement;
} tn_encoding;

/**
 * A heap's sizes, in bytes, and its counters since it was created.
 */
typedef struct tn_stats {
  /**
   * Eden, survivor and old together. An allocation buffer counts in full once it is handed out,
   * and an object over 32 KiB as a multiple of 64 KiB.
   */
  uint64_t used;
  /**
   * The memory that objects may be occupying: at most `max_capacity`.
   */
  uint64_t committed;
  /**
   * The size that the heap is keeping to for now.
   */
  uint64_t capacity;
  /**
   * `-Xmx`.
   */
  uint64_t max_capacity;
  uint64_t eden_used;
  uint64_t eden_capacity;
  uint64_t survivor_used;
  /**
   * Of each of the two survivor spaces.
   */
  uint64_t survivor_capacity;
  uint64_t old_used;
  uint64_t old_capacity;
  /**
   * The age at which the next young collection promotes an object.
   */
  uint64_t tenuring_threshold;
  /**
   * All that has been allocated.
   */
  uint64_t allocated;
  /**
   * All that young collections have made old.
   */
  uint64_t promoted;
  uint64_t young_collections;
  uint64_t full_collections;
  /**
   * The full collections that compacted.
   */
  uint64_t compactions;
  /**
   * The young collections that ran out of room for what they had to move.
   */
  uint64_t promotion_failures;
  uint64_t young_pause_ns;
  uint64_t full_pause_ns;
  uint64_t longest_pause_ns;
  /**
   * The allocation buffers handed out. A thread adds its own at each collection and on detaching.
   */
  uint64_t tlab_refills;
  /**
   * The objects up to 32 KiB that were allocated outside a buffer, counted the same way.
   */
  uint64_t shared_allocations;
  /**
   * The helper threads that collections have started.
   */
  uint64_t worker_threads;
} tn_stats;

/**
 * A slot that is a reference only when a tag byte says so.
 */
typedef struct tn_tagged_slot {
  /**
   * The offset of the 8-byte payload.
   */
  uint32_t slot;
  /**
   * The offset of the tag byte.
   */
  uint32_t tag;
} tn_tagged_slot;

/**
 * Reports the references of an irregular `object` with `tn_visit` and `tn_visit_range`; `data` is
 * the klass's. Calls run one at a time, in pauses, on any thread, and perhaps several times for
 * one object, which may still be all zero. The callback may use no other Tenure function but
 * those that only read an object or a klass, and must return normally.
 */
typedef void (*tn_trace_fn)(struct tn_visitor *visitor, void *object, void *data);

/**
 * Describes a type. Zero is the default for every field but `size`.
 */
typedef struct tn_klass_desc {
  /**
   * For diagnostics.
   */
  const char *name;
  /**
   * The bytes of the fixed part, header included. Elements follow it directly.
   */
  size_t size;
  /**
   * The offsets of the reference slots in the fixed part.
   */
  const uint32_t *refs;
  size_t ref_count;
  /**
   * The bytes of one element, or 0 if the type is not an array.
   */
  size_t element_size;
  /**
   * The offsets of the reference slots in one element.
   */
  const uint32_t *element_refs;
  size_t element_ref_count;
  /**
   * The tag-and-union values in the fixed part.
   */
  const struct tn_tagged_slot *tagged;
  size_t tagged_count;
  /**
   * The tag-and-union values in one element.
   */
  const struct tn_tagged_slot *element_tagged;
  size_t element_tagged_count;
  /**
   * The values of a tag byte that make its payload a reference.
   */
  const uint8_t *reference_tags;
  size_t reference_tag_count;
  /**
   * Reports the references that the fields above do not describe.
   */
  tn_trace_fn trace;
  /**
   * The host's own, returned by `tn_klass_data`.
   */
  void *data;
  /**
   * The alignment of the object's address: 8, the default, or 16.
   */
  size_t alignment;
  /**
   * The first value of `tn_header.host` in each object, from 0 to 65535.
   */
  size_t host_bits;
} tn_klass_desc;

/**
 * Reports roots with `tn_visit`, `tn_visit_range` and `tn_visit_ambiguous`. It runs in pauses, on
 * any thread, several times in one collection, and must report the same places each time. It may
 * use no other Tenure function but those that only read an object or a klass, and must return
 * normally.
 */
typedef void (*tn_scan_fn)(struct tn_visitor *visitor, void *data);

/**
 * A function to run on the other side of a blocking region's border. It must return normally:
 * no `longjmp` or exception may leave it.
 */
typedef void *(*tn_callback)(void *argument);

/**
 * An aligned address or a shifted index, with its meaning in the low three bits.
 */
typedef size_t Task;

/**
 * The first field of every object.
 */
typedef struct TN_ALIGNED(8) tn_header {
  /**
   * The collector's half of the mark word. Never write it.
   */
  uint16_t mark;
  /**
   * The host's half, for its flags and locks. It moves with the object.
   */
  uint16_t host;
  /**
   * The compressed klass pointer. Never write it.
   */
  uint32_t klass;
} tn_header;

/**
 * The first field of every array.
 */
typedef struct tn_array_header {
  struct tn_header header;
  /**
   * The number of elements. Never write it.
   */
  size_t length;
} tn_array_header;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * `tn_alloc` when the inline path does not apply.
 */
void *tn_alloc_slow(struct tn_mutator *mutator, const struct tn_klass *klass);

/**
 * `TN_NEW` when the inline path does not apply. Refuses a type that is larger than its klass.
 */
void *tn_new_slow(struct tn_mutator *mutator, const struct tn_klass *klass, size_t type_size);

/**
 * `tn_alloc_array` when the inline path does not apply.
 */
void *tn_alloc_array_slow(struct tn_mutator *mutator, const struct tn_klass *klass, size_t length);

/**
 * An identity hash that stays the same for the object's life. Never collects. An address outside
 * the heap is hashed as a number.
 */
uint32_t tn_hash(struct tn_mutator *mutator, void *object);

/**
 * `tn_barrier` for a watched object whose slot is not yet logged.
 */
void tn_barrier_slow(struct tn_mutator *mutator, void *object, void *slot);

/**
 * `tn_barrier_range` for a watched object.
 */
void tn_barrier_range_slow(struct tn_mutator *mutator, void *object, void *start, size_t bytes);

/**
 * `tn_barrier_object` for a watched object.
 */
void tn_barrier_object_slow(struct tn_mutator *mutator, void *object);

/**
 * `memmove` into `object`, with the barrier for whatever references the destination holds. Never
 * collects.
 */
void tn_copy(struct tn_mutator *mutator,
             void *object,
             void *destination,
             const void *source,
             size_t bytes);

/**
 * Stores `value` in `count` adjacent slots of `object`. Never collects.
 */
void tn_fill(struct tn_mutator *mutator, void *object, void *slots, void *value, size_t count);

/**
 * Creates a heap from HotSpot-style options, or NULL for none, and then from `$TENURE_OPTIONS`.
 * Returns NULL if an option is refused.
 */
struct tn_heap *tn_heap_new(const char *options);

/**
 * Frees a heap with its objects, klasses and handles, and detaches the calling thread from it.
 * While another thread is attached it frees nothing and sets the last error. NULL is ignored.
 */
void tn_heap_free(struct tn_heap *heap);

/**
 * `tn_heap_set_encoding`, given the size of the host's `tn_encoding`.
 */
bool tn_heap_set_encoding_sized(struct tn_heap *heap,
                                const struct tn_encoding *encoding,
                                size_t size);

/**
 * `tn_heap_stats`, given the size of the host's `tn_stats`.
 */
void tn_heap_stats_sized(struct tn_heap *heap, struct tn_stats *stats, size_t size);

/**
 * Collects now, unless `-XX:+DisableExplicitGC` is set.
 */
void tn_collect(struct tn_mutator *mutator, enum tn_collection kind);

/**
 * `tn_klass_new`, given the size of the host's `tn_klass_desc`.
 */
const struct tn_klass *tn_klass_new_sized(struct tn_heap *heap,
                                          const struct tn_klass_desc *desc,
                                          size_t size);

/**
 * The klass that `object` was allocated with.
 */
const struct tn_klass *tn_klass_of(struct tn_heap *heap, const void *object);

/**
 * The name that a klass was described with.
 */
const char *tn_klass_name(const struct tn_klass *klass);

/**
 * The `data` that a klass was described with.
 */
void *tn_klass_data(const struct tn_klass *klass);

/**
 * This thread's last failure, for a person to read; empty if there has been none. The text stays
 * until the thread's next failure.
 */
const char *tn_last_error(void);

/**
 * Makes roots of `count` adjacent slots outside the heap, which must hold valid values from now
 * on. `name`, which is copied and may be NULL, appears in diagnostics. Any thread may call it.
 * Never collects.
 */
bool tn_root_add(struct tn_heap *heap, void *slots, size_t count, const char *name);

/**
 * Undoes the `tn_root_add` that was given `slots`. Never collects.
 */
bool tn_root_remove(struct tn_heap *heap, void *slots);

/**
 * As `tn_root_add`, for slots that stop being roots when this thread detaches.
 */
bool tn_thread_root_add(struct tn_mutator *mutator, void *slots, size_t count, const char *name);

/**
 * Undoes the `tn_thread_root_add` that was given `slots`.
 */
bool tn_thread_root_remove(struct tn_mutator *mutator, void *slots);

/**
 * Sets the heap's scanning hook, or with NULL removes it. Never collects.
 */
void tn_heap_set_scanner(struct tn_heap *heap, tn_scan_fn scan, void *data);

/**
 * Sets this thread's scanning hook, which lasts until it detaches, or with NULL removes it.
 */
void tn_thread_set_scanner(struct tn_mutator *mutator, tn_scan_fn scan, void *data);

/**
 * Reports one slot, which is updated at once if its object moves. Visit a slot before following
 * it. The slot may be a local variable of the callback, and may be reported more than once.
 */
void tn_visit(struct tn_visitor *visitor, void *slot);

/**
 * Reports `count` adjacent slots.
 */
void tn_visit_range(struct tn_visitor *visitor, void *slots, size_t count);

/**
 * Reports memory whose aligned words may or may not be references. It is never written; what it
 * points into stays live and in place. For scanning hooks only, not trace callbacks.
 */
void tn_visit_ambiguous(struct tn_visitor *visitor, const void *start, size_t bytes);

/**
 * Makes a root that holds `value` and that any attached thread may use. Never collects.
 */
struct tn_handle *tn_handle_new(struct tn_mutator *mutator, void *value);

/**
 * Changes the value that a handle holds. Never collects.
 */
void tn_handle_set(struct tn_handle *handle, void *value);

/**
 * Frees a handle. NULL is ignored. Never collects.
 */
void tn_handle_free(struct tn_mutator *mutator, struct tn_handle *handle);

/**
 * Attaches this thread to `heap`, and finds its stack. Attaching again returns the same mutator,
 * and needs its own `tn_detach`. May collect.
 */
struct tn_mutator *tn_attach(struct tn_heap *heap);

/**
 * Ends an attachment, and with the last one drops the thread's roots. May collect.
 */
void tn_detach(struct tn_mutator *mutator);

/**
 * `tn_safepoint` when a collection is pending.
 */
void tn_safepoint_slow(struct tn_mutator *mutator);

/**
 * Returns `function(argument)`, and lets collections run meanwhile in every heap that this thread
 * is attached to. The function may touch only the contents of pinned objects, such as those that
 * the conservatively scanned stack points to. Calls nest.
 */
void *tn_call_blocking(struct tn_mutator *mutator, tn_callback function, void *argument);

/**
 * Returns `function(argument)` from inside a blocking region, with the full use of `mutator`.
 * May collect.
 */
void *tn_call_unblocked(struct tn_mutator *mutator, tn_callback function, void *argument);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TENURE_ABI_H */
