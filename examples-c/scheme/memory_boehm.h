/* Allocation and stores on Boehm, at its best: objects have no header, plain data is atomic, and
 * small objects come inline from free lists. Include memory.h, not this file. */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_inline.h>

enum { FREE_LIST_COUNT = 16 };

/* Indexed by GC_I_PTRFREE or GC_I_NORMAL, then by size in granules. */
extern void *free_lists[2][FREE_LIST_COUNT];

INLINE void *allocate(size_t bytes, int kind) {
    size_t granules = (bytes + GC_GRANULE_BYTES - 1) / GC_GRANULE_BYTES;
    if (granules >= FREE_LIST_COUNT) return allocated(GC_malloc_kind(bytes, kind));
    void **list = &free_lists[kind][granules];
    if (UNLIKELY(!*list)) {
        GC_generic_malloc_many(granules * GC_GRANULE_BYTES, kind, list);
        allocated(*list);
    }
    /* The link is in the first word, which every caller overwrites under another type. */
    void *object = *list;
    __builtin_memcpy(list, object, sizeof *list);
    return object;
}

INLINE pair *new_pair(void) { return allocate(sizeof(pair), GC_I_NORMAL); }
INLINE box *new_box(void) { return allocate(sizeof(box), GC_I_NORMAL); }
INLINE flonum *new_flonum(void) { return allocate(sizeof(flonum), GC_I_PTRFREE); }

INLINE closure *new_closure(size_t captured_count) {
    return allocate(sizeof(closure) + captured_count * sizeof(value), GC_I_NORMAL);
}

/* A length is at most FIXNUM_MAX, so no size here overflows. */
INLINE vector *new_vector(size_t length) {
    vector *result = allocate(sizeof(vector) + length * sizeof(value), GC_I_NORMAL);
    result->header.length = length;
    return result;
}

INLINE string *new_string(size_t length) {
    string *result = allocate(sizeof(string) + length, GC_I_PTRFREE);
    result->header.length = length;
    return result;
}

INLINE void store(void *object, value *slot, value v) {
    (void)object;
    *slot = v;
}
