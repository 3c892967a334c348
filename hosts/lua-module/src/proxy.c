/* Proxies. A __gc for each would double their cost, so dead ones are found by sweeping.
 *
 * 1. Lua clears a dead proxy from PROXIES. A sentinel at index 0 shows that a cycle has done so.
 * 2. The sweep that follows dooms each hold that has no proxy there, and the next one releases it.
 *    In between, the __gc of whatever died along with the proxy can still use it.
 * 3. Releasing a hold changes its serial, so a proxy that such a __gc kept raises an error.
 * 4. Lua's collector is told of the bytes that proxies hold, so that it keeps pace with them. */
#include "module.h"

#define SENTINEL 0
#define DEBT_LIMIT (32 << 10)
/* What a proxy costs outside Lua's heap: its hold, its handle and a small object. */
#define PROXY_DEBT 64

const char proxy_brand;

Proxy *check_proxy(lua_State *L, int index) {
    Proxy *proxy = to_proxy(L, index);
    if (TN_UNLIKELY(!proxy)) luaL_typeerror(L, index, "record, array or weak reference");
    if (TN_UNLIKELY(proxy->heap != own_heap(L)))
        luaL_error(L, "the object belongs to another heap");
    handle_of(L, proxy);
    return proxy;
}

Proxy *check_shape(lua_State *L, int index, rec_shape shape) {
    static const char *const names[] = {"record", "array", "weak reference"};
    Proxy *proxy = check_proxy(L, index);
    if (TN_UNLIKELY(proxy->type->shape != shape)) luaL_typeerror(L, index, names[shape]);
    return proxy;
}

static bool has_entry(lua_State *L, rec_id id) {
    bool found = lua_rawgeti(L, PROXIES, id) != LUA_TNIL;
    lua_pop(L, 1);
    return found;
}

/* `at_once` says that no __gc is pending. */
static void sweep(lua_State *L, Heap *heap, bool at_once) {
    lua_newuserdatauv(L, 0, 0);
    if (!at_once && has_entry(L, SENTINEL)) { /* A __gc has just swept. */
        lua_pop(L, 1);
        return;
    }
    for (rec_id *link = &heap->first_hold, id; rec_is_open(&heap->records) && (id = *link);) {
        rec_hold *hold = &heap->records.holds[id];
        if (hold->traced.doomed || (at_once && !has_entry(L, id))) {
            *link = hold->traced.next;
            hold->traced.serial++;
            rec_release(&heap->records, id);
        } else {
            hold->traced.doomed = !has_entry(L, id);
            link = &hold->traced.next;
        }
    }
    lua_rawseti(L, PROXIES, SENTINEL);
}

static void pay_debt(lua_State *L, Heap *heap) {
    size_t kibibytes = heap->debt >> 10;
    heap->debt = 0;
    if (lua_gc(L, LUA_GCISRUNNING) == 1)
        lua_gc(L, LUA_GCSTEP, kibibytes < INT_MAX ? (int)kibibytes : INT_MAX);
    if (!has_entry(L, SENTINEL)) sweep(L, heap, false);
}

void collect_proxies(lua_State *L, Heap *heap) {
    /* Inside a __gc, Lua's collector reports that it is not running, and must be left alone. */
    if (lua_gc(L, LUA_GCISRUNNING) != 1) return;
    lua_gc(L, LUA_GCCOLLECT);
    sweep(L, heap, true);
}

void recover(lua_State *L, Heap *heap, bool *has_tried) {
    if (*has_tried) luaL_error(L, "not enough memory: %s", rec_failure(&heap->records));
    *has_tried = true;
    collect_proxies(L, heap);
    /* The dead keep their memory until their finalizers have run, and those get proxies too. */
    if (heap->records.finalizers) {
        tn_collect(heap->records.mutator, TN_COLLECT_FULL);
        run_finalizers(L, heap);
        collect_proxies(L, heap);
    }
    check_open(L, heap);
}

Proxy *push_blank(lua_State *L, Heap *heap) {
    if (TN_UNLIKELY((heap->debt += PROXY_DEBT) > DEBT_LIMIT)) pay_debt(L, heap);
    Proxy *blank = lua_newuserdatauv(L, sizeof *blank, 0);
    blank->brand = NULL;
    return blank;
}

/* Pushes the hold's proxy, if Lua has not cleared it. */
static bool push_existing(lua_State *L, rec_id id) {
    if (!id) return false;
    if (lua_rawgeti(L, PROXIES, id) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

void bind_proxy(lua_State *L, Heap *heap, Proxy *blank, void *object) {
    rec_heap *records = &heap->records;
    rec_id id = object ? rec_find(records, object) : 0;
    if (!object) lua_pushnil(L);
    if (!object || push_existing(L, id)) {
        lua_replace(L, -2);
        return;
    }
    if (!id) {
        if (!(id = rec_hold_new(records, object)))
            luaL_error(L, "not enough memory: %s", rec_failure(records));
        records->holds[id].traced.next = heap->first_hold;
        heap->first_hold = id;
    }
    records->holds[id].traced.doomed = false;
    *blank = (Proxy){&proxy_brand, heap, rec_type_of(records, object), id,
                     records->holds[id].traced.serial};
    lua_rawgetp(L, ANCHORS, blank->type);
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawseti(L, PROXIES, id);
}

static void *referent(lua_State *L, const Proxy *owner, size_t offset) {
    void *object = address_of(L, owner);
    return owner->type->shape == REC_WEAK ? tn_ref_get(owner->heap->records.mutator, object)
                                          : rec_get(object, offset, REC_REFERENCE).object;
}

void push_referent(lua_State *L, const Proxy *owner, size_t offset) {
    void *object = referent(L, owner, offset);
    if (!object) {
        lua_pushnil(L);
    } else if (!push_existing(L, rec_find(&owner->heap->records, object))) {
        Proxy *blank = push_blank(L, owner->heap);
        bind_proxy(L, owner->heap, blank, referent(L, owner, offset));
    }
}

/* One object has two proxies only if Lua cleared the first, and a __gc then reached both. */
static int proxy_equal(lua_State *L) {
    const Proxy *a = to_proxy(L, 1), *b = to_proxy(L, 2);
    lua_pushboolean(L, a && b && a->heap == b->heap && a->id == b->id && a->serial == b->serial);
    return 1;
}

void push_functions(lua_State *L, const luaL_Reg *functions) {
    lua_newtable(L);
    push_upvalues(L, COMMON_UPVALUES);
    luaL_setfuncs(L, functions, COMMON_UPVALUES);
}

void set_type_metatable(lua_State *L, const rec_type *type, const char *name) {
    lua_pushcfunction(L, proxy_equal);
    lua_setfield(L, -2, "__eq");
    lua_pushstring(L, name);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__name");
    lua_setfield(L, -2, "__metatable");
    lua_rawsetp(L, ANCHORS, type);
}
