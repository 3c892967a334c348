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
/* Proxies by hold, held weakly. See proxy.c. */
#define PROXIES lua_upvalueindex(2)
/* Metatables by the numbers of their types, from 1; and finalizers by token, from -1 down. */
#define ANCHORS lua_upvalueindex(3)
#define COMMON_UPVALUES 3

#define COLD __attribute__((cold, noinline))

typedef struct {
    rec_heap records;
    rec_id first_hold;  /* The list of those that are in use. */
    size_t proxy_slots; /* How many PROXIES has in its array part. */
    bool has_spilled;   /* Since the last sweep, past them. So Lua may have shrunk it. */
    int type_count;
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

/* These raise errors. */
COLD _Noreturn void refuse_use(lua_State *L, const Proxy *proxy);
COLD _Noreturn void refuse_heap(lua_State *L);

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
    if (TN_UNLIKELY(!is_usable(proxy))) refuse_use(L, proxy);
    return proxy->heap->records.holds[proxy->id].handle;
}

static inline void *address_of(lua_State *L, const Proxy *proxy) {
    return tn_handle_get(handle_of(L, proxy));
}

COLD _Noreturn void refuse_shape(lua_State *L, rec_shape shape);

/* The first argument of a metamethod. It may be of any heap, which saves reading an upvalue: only
 * push_referent and recover use those with it, and they check. */
static inline const Proxy *check_receiver(lua_State *L, rec_shape shape) {
    const Proxy *self = to_proxy(L, 1);
    if (TN_UNLIKELY(!self || self->type->shape != shape)) refuse_shape(L, shape);
    return self;
}

/* Raises an error unless the value is a proxy of this heap. */
Proxy *check_proxy(lua_State *L, int index);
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
COLD void recover(lua_State *L, Heap *heap, bool *has_tried);
/* Pushes a table of the functions, as closures with the common upvalues. */
void push_functions(lua_State *L, const luaL_Reg *functions);
/* Pops a metatable, completes it, and makes it that of the type's proxies. */
void set_type_metatable(lua_State *L, rec_type *type, const char *name);

/* ---- values.c ---- */

extern const char *const kind_names[REC_KINDS + 1];

COLD _Noreturn void refuse_value(lua_State *L, int index, const char *what, const char *expected);
void store_text(lua_State *L, const Proxy *owner, size_t offset, int index, const char *what);

/* Stores the value at `index`. An error about it says `*what` it was for. Strings and numbers are
 * not coerced to each other. */
TN_INLINE void store(lua_State *L, const Proxy *owner, size_t offset, rec_kind kind, int index,
                     const char *const *what) {
    rec_heap *records = &owner->heap->records;
    rec_value value;
    if (kind == REC_REFERENCE) {
        const Proxy *target = NULL;
        if (lua_type(L, index) != LUA_TNIL && !(target = to_proxy(L, index)))
            refuse_value(L, index, *what, "record, array, weak reference or nil");
        if (target && target->heap != owner->heap) refuse_heap(L);
        value.object = target ? address_of(L, target) : NULL;
        rec_set(records, handle_of(L, owner), offset, REC_REFERENCE, value);
    } else if (kind == REC_FLOAT) {
        if (lua_type(L, index) != LUA_TNUMBER) refuse_value(L, index, *what, "number");
        value.number = lua_tonumber(L, index);
        rec_set(records, handle_of(L, owner), offset, REC_FLOAT, value);
    } else if (kind == REC_INTEGER || kind == REC_BYTE) {
        int is_integer;
        value.integer = lua_tointegerx(L, index, &is_integer);
        if (!is_integer || lua_type(L, index) != LUA_TNUMBER)
            refuse_value(L, index, *what, "integer");
        if (kind == REC_BYTE && (uint64_t)value.integer > UINT8_MAX)
            refuse_value(L, index, *what, "0 to 255");
        rec_set(records, handle_of(L, owner), offset, kind, value);
    } else {
        store_text(L, owner, offset, index, *what);
    }
}

TN_INLINE void push_slot(lua_State *L, const Proxy *owner, size_t offset, rec_kind kind) {
    if (kind == REC_REFERENCE) {
        push_referent(L, owner, offset);
        return;
    }
    const void *object = address_of(L, owner);
    if (kind == REC_INTEGER) {
        lua_pushinteger(L, rec_get(object, offset, REC_INTEGER).integer);
    } else if (kind == REC_FLOAT) {
        lua_pushnumber(L, rec_get(object, offset, REC_FLOAT).number);
    } else if (kind == REC_BYTE) {
        lua_pushinteger(L, rec_get(object, offset, REC_BYTE).integer);
    } else {
        rec_text text = rec_get(object, offset, REC_STRING).text;
        lua_pushlstring(L, text.data, text.length); /* It copies, then collects. */
    }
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
