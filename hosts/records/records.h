/* Typed records and arrays for a language that has a heap of its own. The Python and Lua modules
 * are thin layers over this.
 *
 * 1. The host serialises all calls on one heap, with its global lock, so the heap has one shared
 *    mutator and no stack is scanned.
 * 2. The host refers to an object through a hold, of which an object has at most one. An object's
 *    address is good only until the next call that may collect, or until host code runs.
 * 3. Nothing here calls the host, so no call is re-entered or left by longjmp.
 * 4. A call that fails gives NULL, 0 or false, and rec_failure says why. Unless it says otherwise,
 *    a call needs an open heap. */
#ifndef RECORDS_H
#define RECORDS_H

#include <string.h>
#include <tenure.h>

/* What a field or an element is. REC_BYTE is for elements only. */
typedef enum {
    REC_REFERENCE, REC_INTEGER, REC_FLOAT, REC_STRING, REC_BYTES, REC_BYTE, REC_KINDS
} rec_kind;

typedef enum { REC_RECORD, REC_ARRAY, REC_WEAK } rec_shape;

typedef struct {
    const tn_klass *klass;
    rec_shape shape;
    rec_kind element;
    size_t field_count;
    const uint8_t *kinds; /* Of the fields. */
    int number;           /* The host's. Defining the type leaves it as it is. */
} rec_type;

typedef struct {
    const char *data;
    size_t length;
    bool flag; /* The host's, kept with the text. */
} rec_text;

typedef union {
    void *object;
    int64_t integer; /* For REC_BYTE too. */
    double number;
    rec_text text;   /* For REC_STRING and REC_BYTES. */
} rec_value;

typedef uint32_t rec_id; /* Names a hold. Never 0. */

typedef struct {
    tn_handle *handle; /* Stays with the hold while that is free, so reuse takes no lock. */
    union {            /* The host's. Zero at first, and kept when the hold is reused. */
        void *proxy;
        struct {
            uint32_t serial : 31, doomed : 1;
            rec_id next;
        } traced;
    };
    rec_id next; /* In its free list, or in its bucket. */
    uint32_t hash;
} rec_hold;

/* An object's host bits are 0, the id of its hold, or this, which means "look in the buckets". */
#define REC_FAR 0xFFFF
#define REC_CACHED_TYPES 64

typedef struct {
    tn_mutator *mutator; /* NULL unless the heap is open. */
    tn_heap *heap;
    const char *failure;

    rec_hold *holds;
    rec_id last_hold, hold_capacity, free_near, free_far;
    rec_id *buckets, bucket_count;

    size_t pins;
    size_t finalizers; /* Added and not yet taken. */
    tn_handle *due;    /* The object of the finalizer that is to be taken next, or NULL. */
    uintptr_t due_token;

    const tn_klass *text;
    rec_type arrays[REC_KINDS], weak;
    struct { uint32_t klass; const rec_type *type; } cache[REC_CACHED_TYPES];
} rec_heap;

/* ---- Heaps ---- */

/* `heap` must be zero, and stay where it is. */
bool rec_open(rec_heap *heap, const char *options);
/* Runs no finalizers. The memory goes now, or with the last pin. The heap need not be open. */
void rec_close(rec_heap *heap);
const char *rec_failure(rec_heap *heap);
/* Records a lack of memory outside the heap, and returns false. */
bool rec_lack_memory(rec_heap *heap);

static inline bool rec_is_open(const rec_heap *heap) { return heap->mutator; }

/* Keeps an object in place, even past rec_close. */
bool rec_pin(rec_heap *heap, void *object);
/* The heap need not be open. */
void rec_unpin(rec_heap *heap, void *object);

typedef struct { const char *name; size_t offset; } rec_counter;
/* The fields of tn_stats, up to one with no name. */
extern const rec_counter rec_counters[];

static inline uint64_t rec_count(const tn_stats *stats, const rec_counter *counter) {
    return *(const uint64_t *)((const char *)stats + counter->offset);
}

/* ---- Types ---- */

/* Fills in `type`. It and `kinds` must stay where they are while the heap is open. */
bool rec_define(rec_heap *heap, rec_type *type, const char *name, const uint8_t *kinds,
                size_t field_count);
bool rec_define_builtins(rec_heap *heap);
const rec_type *rec_look_up_type(rec_heap *heap, const void *object);

static inline size_t rec_cache_line(uint32_t klass) { return klass * 0x9E3779B1u >> 26; }

static inline const rec_type *rec_type_of(rec_heap *heap, const void *object) {
    uint32_t klass = ((const tn_header *)object)->klass;
    size_t line = rec_cache_line(klass);
    if (heap->cache[line].klass == klass && heap->cache[line].type) return heap->cache[line].type;
    return rec_look_up_type(heap, object);
}

/* ---- Fields, by the addresses of their names, which the host interns ---- */

typedef struct {
    const void *name; /* NULL in an empty entry. */
    uint32_t index;
    rec_kind kind;
} rec_field;

/* A hash table in the host's memory. It is at most a quarter full, so most searches take a step. */
typedef struct {
    rec_field *entries;
    size_t mask;
} rec_fields;

/* How many entries, all zero at first, so many fields need. */
static inline size_t rec_fields_capacity(size_t count) {
    size_t capacity = 16;
    while (capacity < 4 * count) capacity *= 2;
    return capacity;
}

/* The entry for `name`, or the empty one that it would take. */
static inline rec_field *rec_find_field(const rec_fields *fields, const void *name) {
    for (size_t at = (uintptr_t)name * 0x9E3779B97F4A7C15u >> 32;; at++) {
        rec_field *entry = &fields->entries[at & fields->mask];
        if (!TN_UNLIKELY(entry->name != name) || !entry->name) return entry;
    }
}

/* ---- Holds. None of these collects. ---- */

rec_id rec_hold_slow(rec_heap *heap, void *object);
rec_id rec_find_far(rec_heap *heap, void *object);
void rec_release_far(rec_heap *heap, rec_id id);

static inline void *rec_held(const rec_heap *heap, rec_id id) {
    return tn_handle_get(heap->holds[id].handle);
}

/* The object's hold, or 0. */
static inline rec_id rec_find(rec_heap *heap, void *object) {
    rec_id id = ((tn_header *)object)->host;
    return TN_UNLIKELY(id == REC_FAR) ? rec_find_far(heap, object) : id;
}

/* Keeps alive an object that has no hold. It may move `heap->holds`. */
static inline rec_id rec_hold_new(rec_heap *heap, void *object) {
    rec_id id = heap->free_near;
    if (TN_UNLIKELY(!id)) return rec_hold_slow(heap, object);
    heap->free_near = heap->holds[id].next;
    tn_handle_set(heap->holds[id].handle, object);
    ((tn_header *)object)->host = (uint16_t)id;
    return id;
}

static inline void rec_release(rec_heap *heap, rec_id id) {
    rec_hold *hold = &heap->holds[id];
    ((tn_header *)tn_handle_get(hold->handle))->host = 0;
    tn_handle_set(hold->handle, NULL);
    if (TN_UNLIKELY(id >= REC_FAR)) {
        rec_release_far(heap, id);
    } else {
        hold->next = heap->free_near;
        heap->free_near = id;
    }
}

/* ---- Objects. Making one may collect. ---- */

static inline void *rec_new_record(rec_heap *heap, const rec_type *type) {
    return tn_alloc(heap->mutator, type->klass);
}

static inline void *rec_new_array(rec_heap *heap, rec_kind element, size_t length) {
    return tn_alloc_array(heap->mutator, heap->arrays[element].klass, length);
}

static inline void *rec_new_weak(rec_heap *heap, void *referent) {
    return tn_ref_new(heap->mutator, TN_REF_WEAK, referent, NULL, NULL);
}

static inline size_t rec_size(rec_kind kind) { return kind == REC_BYTE ? 1 : 8; }
static inline size_t rec_field_offset(size_t index) { return sizeof(tn_header) + 8 * index; }

static inline size_t rec_element_offset(rec_kind kind, size_t index) {
    return sizeof(tn_array_header) + rec_size(kind) * index;
}

static inline char *rec_elements(void *array) { return (char *)array + sizeof(tn_array_header); }

/* Text points into the heap. Empty text is stored as NULL. */
static inline rec_value rec_get(const void *object, size_t offset, rec_kind kind) {
    const unsigned char *slot = (const unsigned char *)object + offset;
    rec_value value = {.text = {0}};
    if (kind == REC_BYTE) value.integer = *slot;
    else memcpy(&value, slot, 8);
    if (kind == REC_STRING || kind == REC_BYTES) {
        tn_array_header *text = value.object;
        value.text = text ? (rec_text){rec_elements(text), text->length, text->header.host}
                          : (rec_text){"", 0, false};
    }
    return value;
}

/* May collect. The text must lie outside the heap, or be pinned. */
bool rec_set_text(rec_heap *heap, const tn_handle *owner, size_t offset, rec_text text);

/* For any kind but text. Never collects. */
TN_INLINE void rec_set(rec_heap *heap, const tn_handle *owner, size_t offset, rec_kind kind,
                       rec_value value) {
    unsigned char *object = tn_handle_get(owner);
    if (kind == REC_REFERENCE) tn_store(heap->mutator, object, object + offset, value.object);
    else if (kind == REC_BYTE) object[offset] = (unsigned char)value.integer;
    else memcpy(object + offset, &value, 8);
}

/* ---- Finalizers. The host keeps each function, under a token. None of these collects. ---- */

bool rec_finalizer_add(rec_heap *heap, void *object, uintptr_t token);
bool rec_finalizer_poll(rec_heap *heap);

/* Whether a finalizer is waiting to be taken. The heap need not be open. */
static inline bool rec_finalizer_is_due(rec_heap *heap) {
    return TN_UNLIKELY(heap->finalizers) && rec_finalizer_poll(heap);
}

/* Takes the finalizer that is due, and gives its object, which the caller must hold at once. */
void *rec_finalizer_take(rec_heap *heap, uintptr_t *token);

#endif
