/* The `tenure` module for Lua 5.4.
 *
 * Any Lua call that allocates may run a __gc, which may collect or close the heap, and any call may
 * raise an error. So a function makes its userdata first, then checks that the heap is open, and
 * only then takes an object's address; and it owns no memory that Lua does not.
 *
 * A heap's functions are closures of its own, and all start with the same upvalues. */
#ifndef MODULE_H
#define MODULE_H

#include <lauxlib.h>
#include <lua.h>

#include "records.h"

#if LUA_VERSION_NUM != 504
#error "The tenure module needs Lua 5.4."
#endif

#define HEAP lua_upvalueindex(1)
/* Proxies by hold, held weakly. */
#define PROXIES lua_upvalueindex(2)
/* Metatables by rec_type, as light userdata; and finalizers by token. */
#define ANCHORS lua_upvalueindex(3)
#define COMMON_UPVALUES 3

typedef struct {
    rec_heap records;
    rec_id first_hold;  /* The list of those that are in use. */
    size_t debt;        /* Bytes allocated that Lua's collector has not been told of. */
    lua_Integer last_token;
    bool finalizing, closing;
} Heap;

/* Stands for an object in a heap. It has no __gc: see proxy.c. */
typedef struct {
    const void *brand;
    Heap *heap;
    const rec_type *type;
    rec_id id;
    uint32_t serial; /* That of its hold, until that is released. */
} Proxy;

extern const char proxy_brand;

static inline Heap *own_heap(lua_State *L) { return lua_touserdata(L, HEAP); }

static inline void push_upvalues(lua_State *L, int count) {
    for (int i = 1; i <= count; i++) lua_pushvalue(L, lua_upvalueindex(i));
}

static inline void check_open(lua_State *L, Heap *heap) {
    if (TN_UNLIKELY(!rec_is_open(&heap->records))) luaL_error(L, "the heap is closed");
}

/* ---- proxy.c ---- */

static inline Proxy *to_proxy(lua_State *L, int index) {
    Proxy *proxy = lua_touserdata(L, index);
    return proxy && lua_rawlen(L, index) == sizeof *proxy && proxy->brand == &proxy_brand ? proxy
                                                                                         : NULL;
}

static inline bool is_usable(const Proxy *proxy) {
    const rec_heap *records = &proxy->heap->records;
    return rec_is_open(records) && records->holds[proxy->id].traced.serial == proxy->serial;
}

/* Raises an error unless the proxy may be used now. */
static inline tn_handle *handle_of(lua_State *L, const Proxy *proxy) {
    if (TN_UNLIKELY(!is_usable(proxy))) {
        check_open(L, proxy->heap);
        luaL_error(L, "the object was released when Lua finalized what held it");
    }
    return proxy->heap->records.holds[proxy->id].handle;
}

static inline void *address_of(lua_State *L, const Proxy *proxy) {
    return tn_handle_get(handle_of(L, proxy));
}

/* Raises an error unless the value is a proxy of this heap. */
Proxy *check_proxy(lua_State *L, int index);
Proxy *check_shape(lua_State *L, int index, rec_shape shape);
/* Pushes a userdata for bind_proxy. The heap may be closed by then. */
Proxy *push_blank(lua_State *L, Heap *heap);
/* Makes the blank on top the object's proxy, or replaces it with the one that it has, or for NULL
 * with nil. It runs no Lua code. */
void bind_proxy(lua_State *L, Heap *heap, Proxy *blank, void *object);
/* Pushes what a reference slot leads to, or for a weak reference its referent. */
void push_referent(lua_State *L, const Proxy *owner, size_t offset);
/* Runs Lua's collector, and releases what the dead proxies held. */
void collect_proxies(lua_State *L, Heap *heap);
/* After a failed allocation: frees what it can the first time, and raises an error the second. */
void recover(lua_State *L, Heap *heap, bool *has_tried);
/* Pushes a table of the functions, as closures with the common upvalues. */
void push_functions(lua_State *L, const luaL_Reg *functions);
/* Pops a metatable, completes it, and makes it that of the type's proxies. */
void set_type_metatable(lua_State *L, const rec_type *type, const char *name);

/* ---- values.c ---- */

extern const char *const kind_names[REC_KINDS + 1];

/* Stores the value at `index`. An error about it says `what` it was for. */
void store(lua_State *L, const Proxy *owner, size_t offset, rec_kind kind, int index,
           const char *what);

static inline void push_slot(lua_State *L, const Proxy *owner, size_t offset, rec_kind kind) {
    if (kind == REC_REFERENCE) {
        push_referent(L, owner, offset);
        return;
    }
    rec_value value = rec_get(address_of(L, owner), offset, kind);
    if (kind == REC_FLOAT) lua_pushnumber(L, value.number);
    else if (kind == REC_INTEGER || kind == REC_BYTE) lua_pushinteger(L, value.integer);
    else lua_pushlstring(L, value.text.data, value.text.length); /* It copies, then collects. */
}

/* ---- heap.c, record.c and array.c ---- */

Heap *check_heap(lua_State *L);
void run_finalizers(lua_State *L, Heap *heap);
int heap_record(lua_State *L);
int heap_array(lua_State *L);
void define_arrays(lua_State *L, Heap *heap);
int new_heap(lua_State *L);

/* Ends a call that has allocated, and whose result is on top. */
static inline int after_allocating(lua_State *L, Heap *heap) {
    if (rec_finalizer_is_due(&heap->records)) run_finalizers(L, heap);
    return 1;
}

#endif
