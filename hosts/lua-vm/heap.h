/* What the port keeps for one Lua state, and how Lua's objects lie in Tenure's. */
#ifndef HEAP_H
#define HEAP_H

#include <tenure.h>

#include "lobject.h"
#include "lstate.h"

/* Storage up to this size has a klass for each size. Larger storage is an array. */
#define SMALL_STORAGE 256
#define WORDS(bytes) (((size_t)(bytes) + 7) / 8)
#define MAX_SHORT_STRING (offsetof(TString, contents) + LUAI_MAXSHORTLEN + 1)

/* How many entries ahead of a sweep their memory is prefetched. */
#define LOOKAHEAD 16

/* The bits of a Lua object's `marked` byte. */
enum {
    HAS_FINALIZER = 1 << 0,
    /* A thread that has not been logged since it was last traced. */
    UNTOUCHED = 1 << 1,
    /* A thread that is listed in `oversized`. */
    OVERSIZED = 1 << 2,
    /* A table whose young references are all in `stores`, for the collection that is starting. */
    STORES_LOGGED = 1 << 1,
    /* The rest is for weak tables, during a collection. */
    WEAK_KEYS = 1 << 2,
    WEAK_VALUES = 1 << 3,
    VALUES_CLEARED = 1 << 4,
    ONE_PASS = 1 << 5,
    TWO_PASSES = 1 << 6,
};

/* An array of pointers, from malloc. When `top` meets `end`, grow_list doubles it. */
typedef struct {
    void **start, **top, **end;
    size_t capacity;
} List;

typedef struct Heap {
    tn_mutator *mutator;
    /* The node vector that luaH_resize has made and not yet given to its table. */
    Node *loose_nodes;
    size_t loose_bytes;
    /* The short strings made since the last collection, oldest first. */
    List young_strings;

    /* Klasses. Those for Lua closures go by upvalues, and the other arrays by words. */
    const tn_klass *table, *upvalue, *prototype, *thread, *userdata, *long_string, *large_storage;
    const tn_klass *short_string[WORDS(MAX_SHORT_STRING) + 1];
    const tn_klass *storage[WORDS(SMALL_STORAGE) + 1];
    const tn_klass *lua_closure[256], *c_closure[256];

    /* Storage that Lua has freed since the last collection, linked through its first word. */
    struct {
        void *small[WORDS(SMALL_STORAGE) + 1];
        void *large[128];
    } spare;

    tn_heap *tenure;
    global_State *g;
    /* The thread that started the collection, and the one that runs finalizers. */
    lua_State *running, *finalizing;
    /* Whether the due hook has been called since the last collection. */
    bool is_over_budget;
    /* Pairs: a large old table, and a young object that was stored in it. */
    List stores;

    /* These lists go through `gclist`. */
    GCObject *young_prototypes, *old_prototypes;
    GCObject *found_weak, *unsettled_weak, *settled_weak;
    GCObject *oversized;
    /* The threads with open upvalues that a collection has taken out of g->twups. */
    lua_State *old_twups;
    /* Whether the collection under way is past TN_WEAK_CLEAR. */
    bool is_reviving;

    /* The bytes from lua_Alloc, those that Tenure knows of, and the object it counts them on. */
    size_t outside, outside_reported;
    void *outside_owner;

    /* What paces collections, in bytes. */
    size_t after_last, after_full, since_full, step_credit;
    /* This many new short strings make a collection due. */
    size_t string_budget;
    /* The userdata that have been given finalizers since the last collection. */
    size_t new_resources;
    /* The slots that the collection has read in stacks and large tables. */
    size_t long_scans;
    /* As of the last collection. */
    tn_stats stats;
} Heap;

/* global_State has no field to spare but those of the collector that was left out. */
#define HEAP_FIELD gray

TN_INLINE Heap *heap_of(lua_State *L) { return (Heap *)G(L)->HEAP_FIELD; }

/* How far before a Lua object its header is. Most kinds have it in `next`, which only Lua's
 * collector used. Those of any size are arrays, with their length there instead. */
TN_INLINE size_t header_distance(lu_byte tag) {
    enum { ARRAY = sizeof(tn_header), THREAD = sizeof(tn_header) + LUA_EXTRASPACE };
    static const lu_byte distances[128] = {
        [LUA_VLNGSTR] = ARRAY,   [ctb(LUA_VLNGSTR)] = ARRAY,
        [LUA_VUSERDATA] = ARRAY, [ctb(LUA_VUSERDATA)] = ARRAY,
        [LUA_VTHREAD] = THREAD,  [ctb(LUA_VTHREAD)] = THREAD,
    };
    return distances[tag];
}

/* For the main thread it is an address outside the heap, which may be reported but not read. */
TN_INLINE void *header_at(GCObject *o, lu_byte tag) {
    return (void *)((uintptr_t)o - header_distance(tag));
}

TN_INLINE void *header_of(GCObject *o) { return header_at(o, o->tt); }

TN_INLINE void *past_header(void *header, lu_byte tag) {
    return (char *)header + header_distance(tag);
}

TN_INLINE void *storage_header(void *storage, size_t bytes) {
    return (char *)storage - (bytes <= SMALL_STORAGE ? sizeof(tn_header) : sizeof(tn_array_header));
}

TN_INLINE bool is_young(global_State *g, GCObject *o) {
    return o != (GCObject *)g->mainthread && !tn_is_old(header_of(o));
}

/* Makes the next luaC_checkGC collect. A greater debt comes only from collectgarbage("step"). */
TN_INLINE void make_collection_due(global_State *g) { luaE_setdebt(g, 1); }

/* allocate.c */
LUAI_FUNC bool grow_list(List *list);
LUAI_FUNC bool report_outside(Heap *heap, size_t more);

/* collect.c */
LUAI_FUNC void open_heap(lua_State *L);
LUAI_FUNC bool collect_in_emergency(lua_State *L);

/* barrier.c */
LUAI_FUNC void close_store_log(Heap *heap, bool keep_values);

/* finalize.c */
LUAI_FUNC void run_finalizers(lua_State *L, size_t most);

/* trace.c */
LUAI_FUNC bool define_klasses(Heap *heap);
LUAI_FUNC const tn_klass *define_closure(Heap *heap, int tag, int upvalues);
LUAI_FUNC void scan_roots(tn_visitor *visitor, void *heap);

/* weak_tables.c */
LUAI_FUNC void process_weak_tables(Heap *heap, tn_visitor *visitor, tn_weak_phase phase);

/* sweep.c */
LUAI_FUNC void sweep_lists(Heap *heap, tn_visitor *visitor, bool young);
LUAI_FUNC void free_prototypes(Heap *heap);

TN_INLINE bool survives(tn_visitor *visitor, GCObject *o, lu_byte tag) {
    void *header = header_at(o, tag);
    return tn_survives(visitor, &header);
}

#endif
