/* Proxies. A __gc for each would double their cost, so dead ones are found by sweeping.
 *
 * 1. Lua clears a dead proxy from PROXIES. A sentinel there shows that a cycle has done so.
 * 2. The sweep that follows dooms each hold that has no proxy there, and the next one releases it.
 *    In between, the __gc of whatever died along with the proxy can still use it.
 * 3. Releasing a hold changes its serial, so a proxy that such a __gc kept raises an error.
 * 4. Lua's collector is told of the bytes that proxies hold, so that it keeps pace with them.
 * 5. Sweeping leaves PROXIES too sparse for Lua to choose an array for it, so the first holds have
 *    slots reserved in one. To reserve more would swell Lua's heap, and so lengthen its cycles. */
#include "module.h"

/* In place of a hold's id. */
#define SENTINEL 0
#define MOST_RESERVED 16384
#define DEBT_LIMIT (32 << 10)
/* What a proxy costs outside Lua's heap: its hold, its handle and a small object. */
#define PROXY_DEBT 64

const char proxy_brand;

void refuse_use(lua_State *L, const Proxy *proxy) {
    check_open(L, proxy->heap);
    luaL_error(L, "the object was released when Lua finalized what held it");
    __builtin_unreachable();
}

void refuse_heap(lua_State *L) {
    luaL_error(L, "the object belongs to another heap");
    __builtin_unreachable();
}

void refuse_shape(lua_State *L, rec_shape shape) {
    static const char *const names[] = {"record", "array", "weak reference"};
    luaL_typeerror(L, 1, names[shape]);
    __builtin_unreachable();
}

static void check_own(lua_State *L, const Heap *heap) {
    if (TN_UNLIKELY(heap != own_heap(L))) refuse_heap(L);
}

Proxy *check_proxy(lua_State *L, int index) {
    Proxy *proxy = to_proxy(L, index);
    if (TN_UNLIKELY(!proxy)) luaL_typeerror(L, index, "record, array or weak reference");
    check_own(L, proxy->heap);
    handle_of(L, proxy);
    return proxy;
}

/* Pushes the hold's proxy, or if Lua has cleared it, something else. */
static bool push_entry(lua_State *L, rec_id id) {
    return lua_rawgeti(L, PROXIES, (lua_Integer)id + 1) == LUA_TUSERDATA;
}

static bool has_entry(lua_State *L, rec_id id) {
    bool found = push_entry(L, id);
    lua_pop(L, 1);
    return found;
}

/* Lua gives a table an array part only for keys that have values. */
static COLD void grow_entries(lua_State *L, Heap *heap, rec_id id) {
    size_t slots = 64;
    while (slots <= id) slots *= 2;
    for (size_t each = 0; each < slots; each++) {
        if (has_entry(L, (rec_id)each)) continue;
        lua_pushboolean(L, false);
        lua_rawseti(L, PROXIES, (lua_Integer)each + 1);
    }
    heap->proxy_slots = slots;
}

/* Pops a userdata. */
static void set_entry(lua_State *L, Heap *heap, rec_id id) {
    if (TN_UNLIKELY(id >= heap->proxy_slots)) {
        if (id < MOST_RESERVED) grow_entries(L, heap, id);
        else heap->has_spilled = true;
    }
    lua_rawseti(L, PROXIES, (lua_Integer)id + 1);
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
    if (heap->has_spilled) heap->proxy_slots = 0;
    heap->has_spilled = false;
    set_entry(L, heap, SENTINEL);
}

static __attribute__((noinline)) void pay_debt(lua_State *L, Heap *heap) {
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
    check_own(L, heap);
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
    if (push_entry(L, id)) return true;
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
    lua_rawgeti(L, ANCHORS, blank->type->number);
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    set_entry(L, heap, id);
}

TN_INLINE void *referent(lua_State *L, const Proxy *owner, size_t offset) {
    void *object = address_of(L, owner);
    return owner->type->shape == REC_WEAK ? tn_ref_get(owner->heap->records.mutator, object)
                                          : rec_get(object, offset, REC_REFERENCE).object;
}

void push_referent(lua_State *L, const Proxy *owner, size_t offset) {
    void *object = referent(L, owner, offset);
    if (!object) {
        lua_pushnil(L);
        return;
    }
    check_own(L, owner->heap);
    if (push_existing(L, rec_find(&owner->heap->records, object))) return;
    Proxy *blank = push_blank(L, owner->heap);
    bind_proxy(L, owner->heap, blank, referent(L, owner, offset));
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

void set_type_metatable(lua_State *L, rec_type *type, const char *name) {
    lua_pushcfunction(L, proxy_equal);
    lua_setfield(L, -2, "__eq");
    lua_pushstring(L, name);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__name");
    lua_setfield(L, -2, "__metatable");
    type->number = ++own_heap(L)->type_count;
    lua_rawseti(L, ANCHORS, type->number);
}
