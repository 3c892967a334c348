/* The allocation paths that are inlined into Lua's core. */
#ifndef ALLOCATE_H
#define ALLOCATE_H

#include <string.h>

#include "lfunc.h"

/* Allocates after an emergency collection, or gives NULL. `length` counts only for an array. */
LUAI_FUNC void *allocate_again(lua_State *L, const tn_klass *klass, size_t length);
/* The same, but raises "not enough memory". */
LUAI_FUNC void *allocate_or_raise(lua_State *L, const tn_klass *klass, size_t length);
LUAI_FUNC GCObject *new_rare_object(lua_State *L, int tag, size_t size);
LUAI_FUNC GCObject *new_thread(lua_State *L);
LUAI_FUNC void make_room_for_string(lua_State *L);
LUAI_FUNC void *new_large_storage(lua_State *L, size_t bytes);
LUAI_FUNC void *new_stack(lua_State *L, size_t bytes);
LUAI_FUNC void *new_outside(lua_State *L, size_t bytes);
/* Like luaM_realloc_, it gives NULL on failure and leaves the old storage as it was. */
LUAI_FUNC void *resize_storage(lua_State *L, void *storage, size_t old_bytes, size_t bytes);

TN_INLINE GCObject *finish_object(lua_State *L, void *header, const tn_klass *klass, int tag,
                                  size_t size) {
    GCObject *o = l_likely(header) ? header : allocate_or_raise(L, klass, 0);
    o->tt = (lu_byte)tag;
    o->marked = 0;
    G(L)->totalbytes += (l_mem)size;
    return o;
}

TN_INLINE GCObject *new_object(lua_State *L, int tag, size_t size) {
    Heap *heap = heap_of(L);
    const tn_klass *klass;
    GCObject *o;
    switch (tag) {
    case LUA_VTABLE:
        return finish_object(L, TN_NEW(heap->mutator, Table, heap->table), heap->table, tag, size);
    case LUA_VUPVAL:
        klass = heap->upvalue;
        return finish_object(L, TN_NEW(heap->mutator, UpVal, klass), klass, tag, size);
    case LUA_VLCL:
        klass = heap->lua_closure[(size - sizeLclosure(0)) / sizeof(UpVal *)];
        if (l_unlikely(!klass)) break;
        return finish_object(L, tn_alloc_unzeroed(heap->mutator, klass), klass, tag, size);
    case LUA_VSHRSTR:
        /* An emergency collection below draws the end in, and leaves the top one past it. */
        if (l_unlikely(heap->young_strings.top >= heap->young_strings.end)) make_room_for_string(L);
        klass = heap->short_string[WORDS(size)];
        o = finish_object(L, tn_alloc_unzeroed(heap->mutator, klass), klass, tag, size);
        return *heap->young_strings.top++ = o;
    }
    return new_rare_object(L, tag, size);
}

/* Memory that holds references which only its owner's trace callback knows of. NULL on failure. */
TN_INLINE void *new_storage(lua_State *L, size_t bytes) {
    if (bytes > SMALL_STORAGE) return new_large_storage(L, bytes);
    Heap *heap = heap_of(L);
    void **storage = heap->spare.small[WORDS(bytes)];
    if (storage) {
        heap->spare.small[WORDS(bytes)] = *storage;
        return storage;
    }
    const tn_klass *klass = heap->storage[WORDS(bytes)];
    tn_header *header = tn_alloc_unzeroed(heap->mutator, klass);
    if (l_unlikely(!header) && !(header = allocate_again(L, klass, 0))) return NULL;
    G(L)->totalbytes += (l_mem)(sizeof *header + bytes);
    return header + 1;
}

LUAI_FUNC l_noret raise_memory_error(lua_State *L);

TN_INLINE void *new_nodes(lua_State *L, size_t bytes) {
    void *nodes = new_storage(L, bytes);
    if (l_unlikely(!nodes)) raise_memory_error(L);
    heap_of(L)->loose_nodes = nodes;
    heap_of(L)->loose_bytes = bytes;
    return nodes;
}

/* Every resize of a table comes here last, even if it changes only the nodes. So this is the
 * barrier for both new parts. */
TN_INLINE TValue *resize_array(lua_State *L, Table *table, size_t old_bytes, size_t bytes) {
    TValue *array = old_bytes == bytes ? table->array
                    : old_bytes        ? resize_storage(L, table->array, old_bytes, bytes)
                                       : new_storage(L, bytes);
    heap_of(L)->loose_nodes = NULL;
    tn_barrier_object(heap_of(L)->mutator, table);
    return array;
}

#endif
