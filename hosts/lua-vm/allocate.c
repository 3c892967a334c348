/* The rest of allocation, and the functions that lmem.h declares.
 *
 * Lua can resize a table for ever without passing luaC_checkGC, so the storage that it frees is
 * reused at once. Each collection forgets those spares, and frees them. */
#define _DEFAULT_SOURCE
#include "port.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "ldebug.h"
#include "ldo.h"

#define HUGE_PAGE ((uintptr_t)2 << 20)
/* Tenure hears of memory from lua_Alloc in steps of this size. */
#define OUTSIDE_STEP ((size_t)64 << 10)

l_noret raise_memory_error(lua_State *L) { luaM_error(L); }

l_noret luaM_toobig(lua_State *L) { luaG_runerror(L, "memory allocation error: block too big"); }

bool grow_list(List *list) {
    size_t used = (size_t)(list->top - list->start), wanted = used ? 2 * used : 1024;
    if (wanted > list->capacity) {
        void **start = realloc(list->start, wanted * sizeof *start);
        if (!start) return false;
        *list = (List){.start = start, .top = start + used, .capacity = wanted};
    }
    list->end = list->start + wanted;
    return true;
}

/* ---- Objects ---- */

/* Lua fills in an array's fields before it allocates again. */
static void *allocate(Heap *heap, const tn_klass *klass, size_t length) {
    return klass->element_size ? tn_alloc_array_unzeroed(heap->mutator, klass, length)
                               : tn_alloc(heap->mutator, klass);
}

void *allocate_again(lua_State *L, const tn_klass *klass, size_t length) {
    return collect_in_emergency(L) ? allocate(heap_of(L), klass, length) : NULL;
}

void *allocate_or_raise(lua_State *L, const tn_klass *klass, size_t length) {
    void *header = allocate_again(L, klass, length);
    if (!header) luaM_error(L);
    return header;
}

static GCObject *new_with_klass(lua_State *L, const tn_klass *klass, size_t length, int tag,
                                size_t size) {
    if (!klass) luaM_error(L);
    void *header = allocate(heap_of(L), klass, length);
    GCObject *o = past_header(header ? header : allocate_or_raise(L, klass, length), (lu_byte)tag);
    o->tt = (lu_byte)tag;
    o->marked = 0;
    G(L)->totalbytes += (l_mem)size;
    return o;
}

GCObject *new_rare_object(lua_State *L, int tag, size_t size) {
    Heap *heap = heap_of(L);
    size_t past_next = size - sizeof(GCObject *);
    int upvalues;
    switch (tag) {
    case LUA_VLNGSTR: return new_with_klass(L, heap->long_string, past_next, tag, size);
    case LUA_VUSERDATA: return new_with_klass(L, heap->userdata, past_next, tag, size);
    case LUA_VLCL:
        upvalues = (int)((size - sizeLclosure(0)) / sizeof(UpVal *));
        return new_with_klass(L, define_closure(heap, tag, upvalues), 0, tag, size);
    case LUA_VCCL:
        upvalues = (int)((size - sizeCclosure(0)) / sizeof(TValue));
        return new_with_klass(L, define_closure(heap, tag, upvalues), 0, tag, size);
    }
    GCObject *prototype = new_with_klass(L, heap->prototype, 0, LUA_VPROTO, size);
    gco2p(prototype)->gclist = heap->young_prototypes;
    return heap->young_prototypes = prototype;
}

GCObject *new_thread(lua_State *L) {
    return new_with_klass(L, heap_of(L)->thread, 0, LUA_VTHREAD, heap_of(L)->thread->fixed_size);
}

/* The log fills at each power of two, which is often enough to check the budget. */
void make_room_for_string(lua_State *L) {
    Heap *heap = heap_of(L);
    List *strings = &heap->young_strings;
    if ((size_t)(strings->top - strings->start) >= heap->string_budget) make_collection_due(G(L));
    if (!grow_list(strings)) luaM_error(L);
}

/* ---- Storage ---- */

/* Two lists for each doubling, so arrays and node vectors of the usual sizes have their own. */
static void **large_spares(Heap *heap, size_t bytes) {
    int doublings = 63 - __builtin_clzll(bytes);
    return &heap->spare.large[2 * doublings + (bytes >> (doublings - 1) & 1)];
}

void *new_large_storage(lua_State *L, size_t bytes) {
    Heap *heap = heap_of(L);
    void **spares = large_spares(heap, bytes), **storage = *spares;
    if (storage && tn_array_length(storage_header(storage, bytes)) >= bytes) {
        *spares = *storage;
        return storage;
    }
    tn_array_header *header = tn_alloc_array_unzeroed(heap->mutator, heap->large_storage, bytes);
    if (!header && !(header = allocate_again(L, heap->large_storage, bytes))) return NULL;
    G(L)->totalbytes += (l_mem)(sizeof *header + bytes);
    return header + 1;
}

static void free_storage(Heap *heap, void **storage, size_t bytes) {
    void **spares =
        bytes <= SMALL_STORAGE ? &heap->spare.small[WORDS(bytes)] : large_spares(heap, bytes);
    *storage = *spares;
    *spares = storage;
    /* A table that grows by doubling would otherwise leave its own size behind in dead parts. */
    if (bytes >= 2 * HUGE_PAGE) {
        uintptr_t start = ((uintptr_t)storage + HUGE_PAGE) & -HUGE_PAGE;
        madvise((void *)start, (((uintptr_t)storage + bytes) & -HUGE_PAGE) - start, MADV_DONTNEED);
    }
}

void *resize_storage(lua_State *L, void *storage, size_t old_bytes, size_t bytes) {
    void *resized = bytes ? new_storage(L, bytes) : NULL;
    if (!storage || (bytes && !resized)) return resized;
    if (resized) memcpy(resized, storage, bytes < old_bytes ? bytes : old_bytes);
    free_storage(heap_of(L), storage, old_bytes);
    return resized;
}

/* The main thread's stack is the first thing that a new state allocates. */
void *new_stack(lua_State *L, size_t bytes) {
    if (!heap_of(L)) open_heap(L);
    void *stack = new_storage(L, bytes);
    if (!stack) luaM_error(L);
    return stack;
}

/* ---- Memory from lua_Alloc: the vectors of prototypes and the parser, and the string table ---- */

/* Tells Tenure of it all, and `more`. Fails past MaxDirectMemorySize. */
bool report_outside(Heap *heap, size_t more) {
    ptrdiff_t change = (ptrdiff_t)(heap->outside + more - heap->outside_reported);
    if (change && !tn_external_add(heap->mutator, heap->outside_owner, change)) return false;
    heap->outside_reported = heap->outside + more;
    return true;
}

static void *try_outside(Heap *heap, void *block, size_t old_bytes, size_t bytes) {
    global_State *g = heap->g;
    size_t more = bytes > old_bytes ? bytes - old_bytes : 0;
    if (more && heap->outside + more > heap->outside_reported + OUTSIDE_STEP &&
        !report_outside(heap, more))
        return NULL;
    void *resized = g->frealloc(g->ud, block, old_bytes, bytes);
    if (resized || !bytes) {
        heap->outside += bytes - old_bytes;
        g->totalbytes += (l_mem)(bytes - old_bytes);
    }
    return resized;
}

void *luaM_realloc_(lua_State *L, void *block, size_t old_bytes, size_t bytes) {
    void *resized = try_outside(heap_of(L), block, old_bytes, bytes);
    if (resized || !bytes || !collect_in_emergency(L)) return resized;
    return try_outside(heap_of(L), block, old_bytes, bytes);
}

void *luaM_saferealloc_(lua_State *L, void *block, size_t old_bytes, size_t bytes) {
    void *resized = luaM_realloc_(L, block, old_bytes, bytes);
    if (bytes && !resized) luaM_error(L);
    return resized;
}

void *new_outside(lua_State *L, size_t bytes) { return luaM_saferealloc_(L, NULL, 0, bytes); }

void luaM_free_(lua_State *L, void *block, size_t bytes) {
    if (!block) return;
    Heap *heap = heap_of(L);
    if ((uintptr_t)block - heap->mutator->heap_base < heap->mutator->heap_size)
        free_storage(heap, block, bytes);
    else
        try_outside(heap, block, bytes, 0);
}

/* It grows them too. */
void *luaM_shrinkvector_(lua_State *L, void *block, int *capacity, int count, int element_size) {
    block = luaM_saferealloc_(L, block, (size_t)*capacity * (size_t)element_size,
                              (size_t)count * (size_t)element_size);
    *capacity = count;
    return block;
}

void *luaM_growaux_(lua_State *L, void *block, int count, int *capacity, int element_size,
                    int limit, const char *what) {
    if (count < *capacity) return block;
    if (count >= limit) luaG_runerror(L, "too many %s (limit is %d)", what, limit);
    int wanted = count < 2 ? 4 : count < limit / 2 ? 2 * count : limit;
    return luaM_shrinkvector_(L, block, capacity, wanted, element_size);
}
