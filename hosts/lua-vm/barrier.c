/* The barrier's slow paths.
 *
 * Lua names the object that it wrote to but not the slot, so most objects are logged whole. That
 * would make a young collection read all of a large table for the sake of one store. But nothing
 * moves, so it is enough to keep the stored object alive, and large tables log that instead. */
#include "port.h"

#include "ltable.h"

/* A table may log one store for every this many slots. Past that, reading it whole is cheaper than
 * promoting objects that may since have been overwritten. */
#define SLOTS_PER_STORE 8
#define LARGE_TABLE 256

void log_thread(lua_State *L) {
    L->marked &= (lu_byte)~UNTOUCHED;
    tn_barrier_object(heap_of(L)->mutator, header_of(obj2gco(L)));
}

/* Between collections, a table's `gclist` counts its logged stores. */
static bool log_value(List *stores, Table *table, GCObject *value) {
    size_t slots = (size_t)table->alimit + (size_t)sizenode(table), count = (size_t)table->gclist;
    bool may_be_weak = table->metatable && !(table->metatable->flags & 1 << TM_MODE);
    if (slots < LARGE_TABLE || count >= slots / SLOTS_PER_STORE || may_be_weak) return false;
    if (stores->top == stores->end && !grow_list(stores)) return false;
    *stores->top++ = table;
    *stores->top++ = header_of(value);
    table->gclist = (GCObject *)(count + 1);
    return true;
}

void log_store(lua_State *L, GCObject *holder, GCObject *value) {
    Heap *heap = heap_of(L);
    if (!is_young(G(L), value)) return;
    if (holder->tt == LUA_VTABLE && log_value(&heap->stores, gco2t(holder), value)) return;
    tn_barrier_object(heap->mutator, header_of(holder));
}

/* Comes just before a collection. It logs the tables with Tenure, as the verifier expects. With
 * `keep_values` it leaves the objects in `stores`, and lets a young collection skip the tables. */
void close_store_log(Heap *heap, bool keep_values) {
    void **kept = heap->stores.start;
    for (void **pair = kept; pair < heap->stores.top; pair += 2) {
        Table *table = pair[0];
        table->gclist = NULL;
        if (is_watched(obj2gco(table))) {
            if (keep_values) table->marked |= STORES_LOGGED;
            tn_barrier_object(heap->mutator, table);
        }
        if (table->marked & STORES_LOGGED) *kept++ = pair[1];
    }
    heap->stores.top = kept;
}
