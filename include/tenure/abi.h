/* Generated from src/abi by `make generate`. Include <tenure.h>, not this file. */

#ifndef TENURE_ABI_H
#define TENURE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The header's major version, which is also the soname's. */
#define TN_VERSION_MAJOR 1
/* Its minor version, which rises when the interface grows. */
#define TN_VERSION_MINOR 0
/* Its patch number. */
#define TN_VERSION_PATCH 0
/* The three as one number: 10203 for 1.2.3. */
#define TN_VERSION 10000

/**
 * What `tn_collect` collects.
 */
typedef enum tn_collection {
  /**
   * The young generation, or the whole heap while the collector is doing without generations.
   */
  TN_COLLECT_YOUNG,
  /**
   * The whole heap, which is then compacted, unless it is large and has almost no holes.
   */
  TN_COLLECT_FULL,
} tn_collection;

/**
 * What ran out.
 */
typedef enum tn_oom_cause {
  TN_OOM_NONE,
  /**
   * `-Xmx`, or the system's memory.
   */
  TN_OOM_HEAP_SPACE,
  /**
   * `UseGCOverheadLimit`.
   */
  TN_OOM_OVERHEAD_LIMIT,
  /**
   * `MaxMetaspaceSize`, or the limit on the number of klasses.
   */
  TN_OOM_METASPACE,
  /**
   * `MaxDirectMemorySize`.
   */
  TN_OOM_DIRECT_MEMORY,
} tn_oom_cause;

/**
 * How a reference object holds its referent.
 */
typedef enum tn_strength {
  /**
   * Kept until the heap is nearly full, and then cleared, least recently used first.
   */
  TN_REF_SOFT,
  /**
   * Cleared once nothing stronger reaches the referent, before any finalizer can revive it.
   * One that is itself revived with its referent is not.
   */
  TN_REF_WEAK,
  /**
   * Cleared once the referent is gone for good, after its finalizers. It can never be read.
   */
  TN_REF_PHANTOM,
  /**
   * Cleared when a phantom reference would be, along with its value. The value is kept alive
   * only while the referent is alive for some other reason.
   */
  TN_REF_EPHEMERON,
} tn_strength;

/**
 * Why the weak hook is being called.
 */
typedef enum tn_weak_phase {
  /**
   * Keep more alive with `tn_visit`, such as the values of keys that survive. Called again until
   * a call keeps nothing new; and so again after `TN_WEAK_CLEAR`, if anything is revived.
   */
  TN_WEAK_MARK,
  /**
   * Called once, when weak references are cleared: before finalizers revive their objects. The
   * hook may revive objects of its own here.
   */
  TN_WEAK_CLEAR,
  /**
   * Nothing more can be kept. Pass every slot to `tn_survives` exactly once, those that were
   * kept too, and drop the ones that fail. Compaction and the verifier each call this again.
   */
  TN_WEAK_SWEEP,
} tn_weak_phase;

/**
 * A stack of the host's that threads switch to.
 */
typedef struct tn_fiber tn_fiber;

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
 * A handle that does not keep its object alive.
 */
typedef struct tn_weak tn_weak;

/**
 * A shadow-stack frame, filled in by `tn_frame_push`.
 */
typedef struct tn_frame {
  /**
   * Its stack's, since a fiber may be on another thread by the time that it is popped.
   */
  struct tn_frame **innermost;
  struct tn_frame *previous;
  /**
   * The addresses of `count` variables; or a local object, and then `count` is `~size`.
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
   * Not 0 if a collection may be waiting for this thread.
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
   * Where the stack that the thread is on keeps its innermost shadow-stack frame.
   */
  struct tn_frame **frames;
  /**
   * The first free block of each size and kind, or 0.
   */
  size_t *free_blocks;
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
 * Says that a collection is due. It may be called many times, on any thread that allocates. It may
 * use no Tenure function and must return normally: it should only set a flag.
 */
typedef void (*tn_due_fn)(void *data);

/**
 * Switches stacks, with `swapcontext` or the like, and returns when they are switched back.
 */
typedef void (*tn_switch_fn)(void *argument);

/**
 * Reports roots with `tn_visit`, `tn_visit_range` and `tn_visit_ambiguous`. It runs in pauses, on
 * any thread, several times in one collection, and must report the same places each time. It may
 * use only the functions whose contracts allow it, and must return normally.
 */
typedef void (*tn_scan_fn)(struct tn_visitor *visitor, void *data);

/**
 * Runs after `object` has become unreachable. It, and all that it refers to, is whole again, and
 * stays alive if the function stores it somewhere. It may allocate, `longjmp` or throw.
 */
typedef void (*tn_finalizer_fn)(struct tn_mutator *mutator, void *object, void *data);

/**
 * Runs after an object is gone for good. It may allocate, `longjmp` or throw.
 */
typedef void (*tn_cleaner_fn)(void *data);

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
   * The helper and background threads that collections have started.
   */
  uint64_t worker_threads;
  /**
   * The finalizers and cleaners that are queued.
   */
  uint64_t pending_finalizers;
  /**
   * What `tn_external_add` has counted for objects that are not yet gone.
   */
  uint64_t external;
  /**
   * The memory that klasses take.
   */
  uint64_t metaspace_used;
  uint64_t klasses_loaded;
  uint64_t klasses_unloaded;
  /**
   * CMS's initial marks, and the remarks of CMS and G1; and their time.
   */
  uint64_t cycle_pauses;
  uint64_t cycle_pause_ns;
  /**
   * The concurrent cycles that have started, and those that have finished marking.
   */
  uint64_t cycles_started;
  uint64_t cycles;
  /**
   * The full collections that were needed because a cycle did not make room in time.
   */
  uint64_t concurrent_mode_failures;
  /**
   * The steps of a cycle that allocating threads took because it was behind.
   */
  uint64_t assists;
  /**
   * The young collections that also evacuated old regions.
   */
  uint64_t mixed_collections;
  /**
   * The memory that the remembered sets of the regions that are still to be evacuated take.
   */
  uint64_t remembered_set_bytes;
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
 * the klass's. Calls run one at a time unless the klass says otherwise, in pauses, on any thread,
 * and perhaps several times for one object, which may still be all zero. The callback may use only
 * the functions whose contracts allow it, and must return normally.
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
  /**
   * For diagnostics: a name for each of `refs`.
   */
  const char *const *ref_names;
  /**
   * How many slots `tn_klass_statics` gives.
   */
  size_t static_count;
  /**
   * Whether the objects stay at one address all their lives.
   */
  bool immovable;
  /**
   * Whether calls of `trace` for different objects may overlap, with each other and with those
   * of other klasses.
   */
  bool parallel_trace;
  /**
   * Leave it zero.
   */
  uint8_t reserved[6];
} tn_klass_desc;

/**
 * One collection. The names are those of the log, and last as long as the library is loaded; the
 * rest lasts until the hook returns.
 */
typedef struct tn_event {
  /**
   * The size of this struct in the library, which may add fields at its end.
   */
  size_t size;
  /**
   * Counts from 0.
   */
  uint64_t id;
  /**
   * Such as "Young", "Full" or "Remark".
   */
  const char *kind;
  /**
   * Such as "Allocation Failure".
   */
  const char *cause;
  /**
   * When the threads were asked to stop, since the heap was created.
   */
  uint64_t start_ns;
  uint64_t duration_ns;
  /**
   * The parts of the pause. The first is the time that the threads took to stop.
   */
  const char *const *phase_names;
  /**
   * The time of each. They add up to `duration_ns`.
   */
  const uint64_t *phase_ns;
  size_t phase_count;
  const struct tn_stats *before;
  const struct tn_stats *after;
  /**
   * The size of those two in the library.
   */
  size_t stats_size;
} tn_event;

/**
 * Called as each collection ends, on the thread that ran it, with the other threads still stopped.
 * It may use only the functions whose contracts allow a callback or an event hook, and must return
 * normally.
 */
typedef void (*tn_event_fn)(const struct tn_event *event, void *data);

/**
 * Is shown an object, or a block's payload, and its size with its header. It returns whether to go
 * on. It runs in a pause, after which the object may move. It may use only the functions whose
 * contracts allow a callback, and must return normally.
 */
typedef bool (*tn_walk_fn)(void *object, const struct tn_klass *klass, size_t size, void *data);

/**
 * Is shown the objects of the klasses that have one name. It runs after the pause, may use the
 * heap, and must return normally. `name` lasts until then.
 */
typedef void (*tn_histogram_fn)(const char *name, uint64_t objects, uint64_t bytes, void *data);

/**
 * Called just before a call fails for lack of `bytes`, on its thread, with `tn_last_error` set. It
 * may use the heap, `longjmp` or throw. If it runs out of memory itself, it is called again.
 */
typedef void (*tn_oom_fn)(struct tn_mutator *mutator,
                          enum tn_oom_cause cause,
                          size_t bytes,
                          void *data);

/**
 * A function to run on the other side of a blocking region's border. It must return normally:
 * no `longjmp` or exception may leave it.
 */
typedef void *(*tn_call_fn)(void *argument);

/**
 * The weak hook. It runs in pauses, on any thread, under the rules for a scanning hook. If
 * `young` is set, every old object survives and stays where it is.
 */
typedef void (*tn_weak_fn)(struct tn_visitor *visitor,
                           enum tn_weak_phase phase,
                           bool young,
                           void *data);

/**
 * The first field of every object.
 */
typedef struct TN_ALIGNED_(8) tn_header {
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
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused.
 */
void *tn_alloc_slow(struct tn_mutator *mutator, const struct tn_klass *klass);

/**
 * `TN_NEW` when the inline path does not apply.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or
 * smaller than the type.
 */
void *tn_new_slow(struct tn_mutator *mutator, const struct tn_klass *klass, size_t type_size);

/**
 * `tn_alloc_array`, or unless `zeroed` `tn_alloc_array_unzeroed`, when the inline path does not
 * apply.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or has
 * no elements.
 */
void *tn_alloc_array_slow(struct tn_mutator *mutator,
                          const struct tn_klass *klass,
                          size_t length,
                          bool zeroed);

/**
 * While a hook is set, allocation, `tn_external_add` and `tn_klass_new_owned` neither collect nor
 * stop for another thread's collection. They call the hook instead and overdraw their budgets, and
 * fail at once at a limit such as `-Xmx`. NULL removes it.
 *
 * Thread: any. Collects: never. Failure: no effect.
 */
void tn_heap_set_due_hook(struct tn_heap *heap, tn_due_fn hook, void *data);

/**
 * Runs the collection that is due, or one of kind `least` if that is deeper or none is. After a
 * failed allocation it collects until there is room, if it can. Unlike `tn_collect` it is not
 * explicit, so it keeps the heap's capacity and compacts only at need.
 *
 * Thread: running. Collects: may. Failure: false, on exhaustion (`UseGCOverheadLimit`) or if
 * `least` is unknown.
 */
bool tn_collect_due(struct tn_mutator *mutator, enum tn_collection least);

/**
 * Whether the collector marks while the host runs. If not, the host may leave out the barrier for
 * any value that is not a young object, and may run it just after the store.
 *
 * Thread: any. Collects: never. Failure: false.
 */
bool tn_heap_marks_concurrently(struct tn_heap *heap);

/**
 * An identity hash that stays the same for the object's life. An address outside the heap is
 * hashed as a number.
 *
 * Thread: running. Collects: never. Failure: unchecked.
 */
uint32_t tn_hash(struct tn_mutator *mutator, void *object);

/**
 * `tn_barrier` for a watched object whose slot is not yet logged.
 *
 * Thread: running. Collects: never. Failure: unchecked.
 */
void tn_barrier_slow(struct tn_mutator *mutator, void *object, void *slot);

/**
 * `tn_barrier_range` for a watched object.
 *
 * Thread: running. Collects: never. Failure: unchecked.
 */
void tn_barrier_range_slow(struct tn_mutator *mutator, void *object, void *start, size_t bytes);

/**
 * `tn_barrier_object` for a watched object.
 *
 * Thread: running. Collects: never. Failure: unchecked.
 */
void tn_barrier_object_slow(struct tn_mutator *mutator, void *object);

/**
 * `memmove` into `object`, with the barrier for whatever references the destination holds.
 *
 * Thread: running. Collects: never. Failure: unchecked.
 */
void tn_copy(struct tn_mutator *mutator,
             void *object,
             void *destination,
             const void *source,
             size_t bytes);

/**
 * Stores `value` in `count` adjacent slots of `object`.
 *
 * Thread: running. Collects: never. Failure: unchecked.
 */
void tn_fill(struct tn_mutator *mutator, void *object, void *slots, void *value, size_t count);

/**
 * `tn_malloc` or `tn_malloc_atomic` when the inline path does not apply.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the collector or the
 * encoding allows no such block.
 */
void *tn_malloc_slow(struct tn_mutator *mutator, size_t size, bool atomic);

/**
 * As `tn_malloc`, but the block is a root until `tn_free`.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the collector or the
 * encoding allows no such block.
 */
void *tn_malloc_uncollectable(struct tn_mutator *mutator, size_t size);

/**
 * Returns a block of the same kind as `block` with `size` bytes, the contents of `block` and then
 * zeros, and frees `block` if that is another one. NULL for `block` means `tn_malloc`, and 0 for
 * `size` means `tn_free`.
 *
 * Thread: running. Collects: may. Failure: NULL, as for `tn_malloc` or `tn_free`; `block` stays as
 * it was.
 */
void *tn_realloc(struct tn_mutator *mutator, void *block, size_t size);

/**
 * Frees a block, with its finalizers and pins. Its memory is reused at once, or after a collection
 * if it is over 32 KiB or was ever given to a call that keeps track of it. NULL is ignored.
 *
 * Thread: running. Collects: never. Failure: no effect, if `block` is not the start of a block, or
 * is seen to be free.
 */
void tn_free(struct tn_mutator *mutator, void *block);

/**
 * The start of the block that `pointer` points into or just past, or NULL if it points anywhere
 * but among blocks. It does not tell whether the block is in use.
 *
 * Thread: any. Collects: never. Failure: NULL.
 */
void *tn_block_base(struct tn_heap *heap, const void *pointer);

/**
 * The usable bytes of the block that `tn_block_base` finds, at least those asked for; or 0.
 *
 * Thread: any. Collects: never. Failure: 0.
 */
size_t tn_block_size(struct tn_heap *heap, const void *pointer);

/**
 * Stops all collections, explicit ones too, until as many calls of `tn_collect_enable`. The heap
 * grows instead, up to `-Xmx`.
 *
 * Thread: any. Collects: never. Failure: no effect.
 */
void tn_collect_disable(struct tn_heap *heap);

/**
 * Undoes one `tn_collect_disable`.
 *
 * Thread: any. Collects: never. Failure: false, if none is in force.
 */
bool tn_collect_enable(struct tn_heap *heap);

/**
 * Keeps an object or block alive and in place until as many calls of `tn_unpin`.
 *
 * Thread: running. Collects: never. Failure: false, if `object` is not one of this heap's, or the
 * system refuses memory.
 */
bool tn_pin(struct tn_mutator *mutator, void *object);

/**
 * Undoes one `tn_pin`, which may have been another thread's.
 *
 * Thread: running. Collects: never. Failure: false, if `object` is not pinned.
 */
bool tn_unpin(struct tn_mutator *mutator, void *object);

/**
 * Registers the host's `bytes` at `stack` as a fiber's stack. What it holds, and its shadow-stack
 * frames, are roots until `tn_fiber_free`. Until it first runs, that means its top 1 KiB.
 *
 * Thread: any. Collects: never. Failure: NULL, if the stack is NULL or empty, or the system
 * refuses memory.
 */
struct tn_fiber *tn_fiber_new(struct tn_heap *heap, void *stack, size_t bytes);

/**
 * Forgets a fiber that no thread is on. NULL is ignored.
 *
 * Thread: any. Collects: never. Failure: false, if a thread is on it, or it is not one of this
 * heap's.
 */
bool tn_fiber_free(struct tn_heap *heap, struct tn_fiber *fiber);

/**
 * Parks the stack that this thread is on and calls `function(argument)`, which must switch to the
 * fiber `to`, or for NULL to the thread's own stack. When some thread switches back, it returns
 * that thread's mutator, to be used from then on. It starts no collection, but any may run while
 * the stack is parked. The stack counts as parked from just before the call, so the host must keep
 * other threads from resuming or freeing it until the switch is complete.
 *
 * Thread: running. Collects: may. Failure: NULL, without switching, if a thread is already on
 * `to`, or the mutator is shared.
 */
struct tn_mutator *tn_fiber_switch(struct tn_mutator *mutator,
                                   struct tn_fiber *to,
                                   tn_switch_fn function,
                                   void *argument);

/**
 * The mutator of the thread that is on `fiber`, or NULL if it is parked. A fiber's first function
 * gets its mutator this way.
 *
 * Thread: any. Collects: never. Failure: NULL.
 */
struct tn_mutator *tn_fiber_mutator(const struct tn_fiber *fiber);

/**
 * The barrier for storing references into a parked fiber's stack, or into what its scanning hook
 * reports. Young collections otherwise skip a fiber that has not run.
 *
 * Thread: running. Collects: never. Failure: no effect.
 */
void tn_fiber_touch(struct tn_mutator *mutator, struct tn_fiber *fiber);

/**
 * Sets a scanning hook that is called whenever the fiber is scanned, or with NULL removes it.
 *
 * Thread: running. Collects: never. Failure: no effect.
 */
void tn_fiber_set_scan_hook(struct tn_mutator *mutator,
                            struct tn_fiber *fiber,
                            tn_scan_fn hook,
                            void *data);

/**
 * Has `finalizer` queued, once, by the collection that finds `object` unreachable. An object may
 * have several. `data` is not traced.
 *
 * Thread: running. Collects: never. Failure: false, if `object` is not one of this heap's, or the
 * system refuses memory.
 */
bool tn_finalizer_add(struct tn_mutator *mutator,
                      void *object,
                      tn_finalizer_fn finalizer,
                      void *data);

/**
 * As `tn_finalizer_add`, but the object is freed at once, after any finalizers that it has.
 *
 * Thread: running. Collects: never. Failure: false, if `object` is not one of this heap's, or the
 * system refuses memory.
 */
bool tn_cleaner_add(struct tn_mutator *mutator, void *object, tn_cleaner_fn cleaner, void *data);

/**
 * Drops the finalizers and cleaners of `object` that are not yet queued.
 *
 * Thread: running. Collects: never. Failure: no effect, if `object` is not one of this heap's.
 */
void tn_finalizers_cancel(struct tn_mutator *mutator, void *object);

/**
 * Runs up to `most` queued finalizers and cleaners on this thread, and returns how many it ran.
 * Nothing else runs them. An earlier collection's come first; within one collection's, finalizers
 * come before cleaners, and the latest added first. With none queued it costs one load.
 *
 * Thread: running. Collects: may. Failure: 0.
 */
size_t tn_finalizers_run(struct tn_mutator *mutator, size_t most);

/**
 * Queues every finalizer and cleaner, as if all objects had died. For teardown: follow it with
 * `tn_finalizers_run`, since `tn_heap_free` runs none.
 *
 * Thread: running. Collects: never. Failure: no effect.
 */
void tn_finalizers_queue_all(struct tn_mutator *mutator);

/**
 * Says that `object` owns `bytes` more outside the heap, or gives some of those back if negative.
 * They count toward starting a collection, and toward `MaxDirectMemorySize`, until the object is
 * gone. `object` stays in place during the call.
 *
 * Thread: running. Collects: may. Failure: false, having counted nothing, on exhaustion
 * (`MaxDirectMemorySize`), or if `object` is refused or `bytes` is past 1 TiB.
 */
bool tn_external_add(struct tn_mutator *mutator, void *object, ptrdiff_t bytes);

/**
 * Creates a heap from HotSpot-style options, or NULL for none, and then from `$TENURE_OPTIONS`.
 *
 * Thread: any. Collects: never. Failure: NULL, if an option is refused, or the system refuses the
 * addresses or a file that an option names.
 */
struct tn_heap *tn_heap_new(const char *options);

/**
 * Frees a heap with its objects, klasses, handles and fibers, and detaches the calling thread from
 * it. It runs no finalizer. NULL is ignored.
 *
 * Thread: any. Collects: may. Failure: no effect, if another thread is attached, this one is
 * blocking or on a fiber, or the heap is already free.
 */
void tn_heap_free(struct tn_heap *heap);

/**
 * Gives all the heap's free memory back to the system, whatever `-Xms` says, and returns how many
 * bytes that was. For a host that is going idle.
 *
 * Thread: any. Collects: never. Failure: 0.
 */
size_t tn_heap_trim(struct tn_heap *heap);

/**
 * `tn_heap_set_encoding`, given the size of the host's `tn_encoding`.
 *
 * Thread: any. Collects: never. Failure: false, if the encoding is refused, one is set already, or
 * a thread has attached.
 */
bool tn_heap_set_encoding_sized(struct tn_heap *heap,
                                const struct tn_encoding *encoding,
                                size_t size);

/**
 * `tn_heap_stats`, given the size of the host's `tn_stats`. Fields that this library does not have
 * are set to zero.
 *
 * Thread: any or event hook. Collects: never. Failure: zeros.
 */
void tn_heap_stats_sized(struct tn_heap *heap, struct tn_stats *stats, size_t size);

/**
 * Collects now, unless `-XX:+DisableExplicitGC` or `tn_collect_disable` is in force.
 *
 * Thread: running. Collects: may. Failure: no effect, if `kind` is unknown.
 */
void tn_collect(struct tn_mutator *mutator, enum tn_collection kind);

/**
 * Drives a concurrent cycle from this thread: starts one if there is none, or else does its next
 * pause or about `work` objects' worth of it. Returns whether the cycle is still under way. On a
 * collector without cycles it is a full collection, and returns false. It counts as explicit.
 *
 * Thread: running. Collects: may. Failure: false.
 */
bool tn_collect_step(struct tn_mutator *mutator, size_t work);

/**
 * `tn_klass_new`, given the size of the host's `tn_klass_desc`.
 *
 * Thread: any. Collects: never. Failure: NULL, if the description is refused, or at
 * `MaxMetaspaceSize` or the limit on klasses.
 */
const struct tn_klass *tn_klass_new_sized(struct tn_heap *heap,
                                          const struct tn_klass_desc *desc,
                                          size_t size);

/**
 * The klass that `object` was allocated with.
 *
 * Thread: running or callback. Collects: never. Failure: NULL, if `object` is not one of this
 * heap's.
 */
const struct tn_klass *tn_klass_of(struct tn_heap *heap, const void *object);

/**
 * The name that a klass was described with.
 *
 * Thread: any or callback. Collects: never. Failure: NULL.
 */
const char *tn_klass_name(const struct tn_klass *klass);

/**
 * The `data` that a klass was described with.
 *
 * Thread: any or callback. Collects: never. Failure: NULL.
 */
void *tn_klass_data(const struct tn_klass *klass);

/**
 * `tn_klass_new_owned`, given the size of the host's `tn_klass_desc`.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the description or the owner
 * is refused.
 */
const struct tn_klass *tn_klass_new_owned_sized(struct tn_mutator *mutator,
                                                void *owner,
                                                const struct tn_klass_desc *desc,
                                                size_t size);

/**
 * The object that owns `klass`, or NULL if it lasts as long as the heap.
 *
 * Thread: running. Collects: never. Failure: NULL.
 */
void *tn_klass_owner(struct tn_mutator *mutator, const struct tn_klass *klass);

/**
 * The klass's `static_count` slots. They start as zero, never move, take plain stores, and are
 * roots while the klass is alive.
 *
 * Thread: any or callback. Collects: never. Failure: NULL.
 */
void **tn_klass_statics(const struct tn_klass *klass);

/**
 * This thread's last failure, for a person to read; empty if there has been none. The text stays
 * until the thread's next failure.
 *
 * Thread: any or callback. Collects: never. Failure: none.
 */
const char *tn_last_error(void);

/**
 * Sets the hook that is told of each collection, or with NULL removes it.
 *
 * Thread: any. Collects: never. Failure: no effect.
 */
void tn_heap_set_event_hook(struct tn_heap *heap, tn_event_fn hook, void *data);

/**
 * The nanoseconds that `percent` of the collections so far have paused for or less, overstated by
 * at most a 32nd; 0 if there has been none.
 *
 * Thread: any or event hook. Collects: never. Failure: 0, if `percent` is not from 0 to 100.
 */
uint64_t tn_heap_pause_percentile(struct tn_heap *heap, double percent);

/**
 * Stops the world and visits every object, in address order. If `live`, a full collection comes
 * first, even with `-XX:+DisableExplicitGC`; otherwise garbage is visited too.
 *
 * Thread: running. Collects: may. Failure: false.
 */
bool tn_heap_walk(struct tn_mutator *mutator, bool live, tn_walk_fn visit, void *data);

/**
 * Counts what `tn_heap_walk` would visit, and reports each name, the most bytes first.
 *
 * Thread: running. Collects: may. Failure: false.
 */
bool tn_heap_histogram(struct tn_mutator *mutator, bool live, tn_histogram_fn row, void *data);

/**
 * Writes what `tn_heap_walk` would visit to a new HPROF file that only its owner can read. A NULL
 * path means `-XX:HeapDumpPath`.
 *
 * Thread: running. Collects: may. Failure: false, leaving no new file, if `path` exists, is not
 * UTF-8 or cannot be written.
 */
bool tn_heap_dump(struct tn_mutator *mutator, bool live, const char *path);

/**
 * Sets the out-of-memory hook, or with NULL removes it.
 *
 * Thread: any. Collects: never. Failure: no effect.
 */
void tn_heap_set_oom_hook(struct tn_heap *heap, tn_oom_fn hook, void *data);

/**
 * What this thread last ran out of.
 *
 * Thread: running. Collects: never. Failure: 0.
 */
enum tn_oom_cause tn_last_oom(struct tn_mutator *mutator);

/**
 * Makes roots of `count` adjacent slots outside the heap, which must hold valid values from now
 * on. `name`, which is copied and may be NULL, appears in diagnostics.
 *
 * Thread: any. Collects: never. Failure: false, if the slots are NULL, misaligned, in the heap or
 * registered already, or the system refuses memory.
 */
bool tn_root_add(struct tn_heap *heap, void *slots, size_t count, const char *name);

/**
 * Undoes the `tn_root_add` that was given `slots`.
 *
 * Thread: any. Collects: never. Failure: false, if there was none.
 */
bool tn_root_remove(struct tn_heap *heap, void *slots);

/**
 * As `tn_root_add`, for slots that stop being roots when this thread detaches.
 *
 * Thread: running. Collects: never. Failure: false, as for `tn_root_add`.
 */
bool tn_thread_root_add(struct tn_mutator *mutator, void *slots, size_t count, const char *name);

/**
 * Undoes the `tn_thread_root_add` that was given `slots`.
 *
 * Thread: running. Collects: never. Failure: false, if there was none.
 */
bool tn_thread_root_remove(struct tn_mutator *mutator, void *slots);

/**
 * Sets the heap's scanning hook, or with NULL removes it.
 *
 * Thread: any. Collects: never. Failure: no effect.
 */
void tn_heap_set_scan_hook(struct tn_heap *heap, tn_scan_fn hook, void *data);

/**
 * Sets this thread's scanning hook, which lasts until it detaches, or with NULL removes it.
 *
 * Thread: running. Collects: never. Failure: no effect.
 */
void tn_thread_set_scan_hook(struct tn_mutator *mutator, tn_scan_fn hook, void *data);

/**
 * Reports one slot, which is updated at once if its object moves. Visit a slot before following
 * it. The slot may be a local variable of the callback, and may be reported more than once.
 *
 * Thread: trace callback, scanning hook or weak hook. Collects: never. Failure: aborts, if a slot
 * is NULL or misaligned.
 */
void tn_visit(struct tn_visitor *visitor, void *slot);

/**
 * Reports `count` adjacent slots.
 *
 * Thread: trace callback, scanning hook or weak hook. Collects: never. Failure: aborts, if a slot
 * is NULL or misaligned.
 */
void tn_visit_range(struct tn_visitor *visitor, void *slots, size_t count);

/**
 * Reports memory whose aligned words may or may not be references. It is never written; what it
 * points into stays live and in place.
 *
 * Thread: scanning hook. Collects: never. Failure: aborts, in another callback.
 */
void tn_visit_ambiguous(struct tn_visitor *visitor, const void *start, size_t bytes);

/**
 * Makes a root that holds `value` and that any attached thread may use.
 *
 * Thread: running. Collects: never. Failure: NULL, if the system refuses memory.
 */
struct tn_handle *tn_handle_new(struct tn_mutator *mutator, void *value);

/**
 * Changes the value that a handle holds.
 *
 * Thread: running. Collects: never. Failure: no effect, if `handle` is NULL; the thread is not
 * checked.
 */
void tn_handle_set(struct tn_handle *handle, void *value);

/**
 * Frees a handle. NULL is ignored.
 *
 * Thread: running. Collects: never. Failure: no effect, if it is seen to be free already.
 */
void tn_handle_free(struct tn_mutator *mutator, struct tn_handle *handle);

/**
 * As `tn_root_add`, for `bytes` of memory whose aligned words may or may not be references. It is
 * never written; what it points into stays live and in place. `tn_root_remove` undoes it.
 *
 * Thread: any. Collects: never. Failure: false, as for `tn_root_add`, but `start` may be
 * misaligned.
 */
bool tn_root_add_ambiguous(struct tn_heap *heap, void *start, size_t bytes, const char *name);

/**
 * Makes ambiguous roots of the static variables of the program, and of whatever libraries are
 * loaded at each collection. Thread-local variables are not included.
 *
 * Thread: any. Collects: never. Failure: no effect.
 */
void tn_root_add_static_data(struct tn_heap *heap);

/**
 * Explains why an object or block is alive, with a shortest path from a root, one step to a line.
 * Precise roots are preferred, and a stack word that points straight at it comes last, since the
 * caller has one. Writes at most `size` bytes with the terminator, and returns the whole length,
 * like `snprintf`. It stops the world.
 *
 * Thread: running. Collects: may. Failure: 0, if `object` is not one of this heap's.
 */
size_t tn_why_alive(struct tn_mutator *mutator, void *object, char *buffer, size_t size);

/**
 * Attaches this thread to `heap`, and finds its stack. Attaching again returns the same mutator,
 * and needs its own `tn_detach`.
 *
 * Thread: any. Collects: may. Failure: NULL, if the heap has a shared mutator, or the stack cannot
 * be found.
 */
struct tn_mutator *tn_attach(struct tn_heap *heap);

/**
 * Makes the heap's only mutator, for a host whose threads take turns under a lock of its own. Any
 * thread that holds that lock may use it, and none has to attach, poll or say that it is blocking.
 * It needs `-XX:-ConservativeStacks`, cannot switch fibers, and lasts until `tn_heap_free`.
 *
 * Thread: any. Collects: may. Failure: NULL, if stacks are conservative, or the heap has a
 * mutator.
 */
struct tn_mutator *tn_attach_shared(struct tn_heap *heap);

/**
 * Ends an attachment, and with the last one drops the thread's roots.
 *
 * Thread: running. Collects: may. Failure: no effect, if the mutator is shared, or for the last
 * one on a fiber or inside `tn_call_unblocked`.
 */
void tn_detach(struct tn_mutator *mutator);

/**
 * `tn_safepoint` when a collection is pending.
 *
 * Thread: running. Collects: may. Failure: no effect.
 */
void tn_safepoint_slow(struct tn_mutator *mutator);

/**
 * Returns `function(argument)`, and lets collections run meanwhile in every heap that this thread
 * is attached to. The function may touch only the contents of pinned objects, such as those that
 * the conservatively scanned stack points to. Calls nest.
 *
 * Thread: attached. Collects: may. Failure: NULL, without calling.
 */
void *tn_call_blocking(struct tn_mutator *mutator, tn_call_fn function, void *argument);

/**
 * Returns `function(argument)` from inside a blocking region, with the full use of `mutator`.
 *
 * Thread: attached. Collects: may. Failure: NULL, without calling.
 */
void *tn_call_unblocked(struct tn_mutator *mutator, tn_call_fn function, void *argument);

/**
 * The `TN_VERSION` of the library that is running, which may be later than the header's.
 *
 * Thread: any or callback. Collects: never. Failure: none.
 */
uint32_t tn_version(void);

/**
 * Makes a reference object that holds `referent` with a `strength`, and `value` strongly, or for
 * an ephemeron as long as the referent lives. Those two are slot values; `queue` is an object or
 * NULL, and the reference joins it when the collector clears it. All three are roots during the
 * call. The result is an object like any other, which the host must keep alive and may write
 * `host` bits in.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if `strength` is unknown or
 * `queue` is not a queue.
 */
void *tn_ref_new(struct tn_mutator *mutator,
                 enum tn_strength strength,
                 void *referent,
                 void *value,
                 void *queue);

/**
 * The referent; NULL once the reference is cleared, and always for a phantom one. For a soft
 * reference this counts as a use.
 *
 * Thread: running. Collects: never. Failure: NULL, if `reference` is not one.
 */
void *tn_ref_get(struct tn_mutator *mutator, void *reference);

/**
 * The reference's value; NULL for an ephemeron that is cleared.
 *
 * Thread: running. Collects: never. Failure: NULL, if `reference` is not one.
 */
void *tn_ref_value(struct tn_mutator *mutator, void *reference);

/**
 * Changes the reference's value.
 *
 * Thread: running. Collects: never. Failure: no effect, if `reference` is not one.
 */
void tn_ref_set_value(struct tn_mutator *mutator, void *reference, void *value);

/**
 * Clears a reference now. It does not join its queue.
 *
 * Thread: running. Collects: never. Failure: no effect, if `reference` is not one.
 */
void tn_ref_clear(struct tn_mutator *mutator, void *reference);

/**
 * Makes a reference queue, which is an object like any other.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion.
 */
void *tn_queue_new(struct tn_mutator *mutator);

/**
 * Takes one cleared reference out of `queue`, in no set order, or returns NULL if it has none.
 * Threads may share a queue.
 *
 * Thread: running. Collects: never. Failure: NULL, if `queue` is not one.
 */
void *tn_queue_poll(struct tn_mutator *mutator, void *queue);

/**
 * Makes a handle that is cleared when a weak reference to `value` would be.
 *
 * Thread: running. Collects: never. Failure: NULL, if the system refuses memory.
 */
struct tn_weak *tn_weak_new(struct tn_mutator *mutator, void *value);

/**
 * The value that a weak handle holds, or NULL once it is cleared.
 *
 * Thread: running. Collects: never. Failure: NULL.
 */
void *tn_weak_get(struct tn_mutator *mutator, const struct tn_weak *weak);

/**
 * Frees a weak handle, cleared or not. NULL is ignored.
 *
 * Thread: running. Collects: never. Failure: no effect, if it is seen to be free already.
 */
void tn_weak_free(struct tn_mutator *mutator, struct tn_weak *weak);

/**
 * Sets the hook through which the host keeps its own weak tables, or with NULL removes it.
 *
 * Thread: any. Collects: never. Failure: no effect.
 */
void tn_heap_set_weak_hook(struct tn_heap *heap, tn_weak_fn hook, void *data);

/**
 * Whether the value in `slot` is known to survive this collection, as one that is no reference
 * always is. If so, the slot is updated to where the object now is.
 *
 * Thread: weak hook. Collects: never. Failure: aborts, in another callback.
 */
bool tn_survives(struct tn_visitor *visitor, void *slot);

/**
 * Before `TN_WEAK_SWEEP`: keeps the object in the slot `value` alive if the one in `key` survives,
 * now or later in this collection. Once for each entry is enough, so a chain of entries takes
 * linear time. The sweep must still pass both slots to `tn_survives`.
 *
 * Thread: weak hook. Collects: never. Failure: aborts, in another callback.
 */
void tn_visit_ephemeron(struct tn_visitor *visitor, void *key, void *value);

/**
 * Whether the callback is part of a trace that ends with the weak hook's phases, in this pause. If
 * so, it may keep weak slots back for the hook. If not, its caller is compaction, a concurrent
 * cycle or a diagnostic, and wants every slot.
 *
 * Thread: trace callback or weak hook. Collects: never. Failure: unchecked.
 */
bool tn_heap_is_tracing(struct tn_heap *heap);

/**
 * As `tn_heap_is_tracing`, but only for a young collection. In one, a callback may leave out slots
 * that hold no young object.
 *
 * Thread: trace callback or weak hook. Collects: never. Failure: unchecked.
 */
bool tn_heap_is_tracing_young(struct tn_heap *heap);

/**
 * The one array of `klass` whose `length` elements equal those at `elements`, allocated if there
 * is none. The table holds it weakly. Its elements must hold no references and never change; its
 * fixed part starts as zero, and takes `TN_STORE`.
 *
 * Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or its
 * elements hold references.
 */
void *tn_intern(struct tn_mutator *mutator,
                const struct tn_klass *klass,
                const void *elements,
                size_t length);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TENURE_ABI_H */
