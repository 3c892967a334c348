/* Heaps: collecting, weak references, finalizers and closing. */
#include "module.h"

static Heap *check_own_heap(lua_State *L) {
    luaL_argexpected(L, lua_rawequal(L, 1, HEAP), 1, "this heap");
    return own_heap(L);
}

Heap *check_heap(lua_State *L) {
    Heap *heap = check_own_heap(L);
    check_open(L, heap);
    return heap;
}

/* ---- Finalizers ---- */

/* Pushes the token's function, or nil, and forgets it. */
static bool take_function(lua_State *L, lua_Integer token) {
    if (lua_rawgeti(L, ANCHORS, token) == LUA_TNIL) return false;
    lua_pushnil(L);
    lua_rawseti(L, ANCHORS, token);
    return true;
}

/* As from a __gc, an error becomes a warning. */
static void call_finalizer(lua_State *L, Heap *heap) {
    bool outer = heap->finalizing;
    heap->finalizing = true;
    int status = lua_pcall(L, 1, 0, 0);
    heap->finalizing = outer;
    if (status == LUA_OK) return;
    lua_warning(L, "error in a tenure finalizer: ", true);
    lua_warning(L, lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "not a string", false);
}

static void drain_finalizers(lua_State *L, Heap *heap) {
    for (int top = lua_gettop(L); rec_finalizer_is_due(&heap->records); lua_settop(L, top)) {
        Proxy *blank = push_blank(L, heap);
        if (!rec_finalizer_is_due(&heap->records)) continue; /* A __gc has run it. */
        uintptr_t token;
        bind_proxy(L, heap, blank, rec_finalizer_take(&heap->records, &token));
        if (!take_function(L, (lua_Integer)token)) continue;
        lua_insert(L, -2);
        call_finalizer(L, heap);
    }
}

void run_finalizers(lua_State *L, Heap *heap) {
    if (!heap->finalizing) drain_finalizers(L, heap);
}

static int cancel_finalizer(lua_State *L) {
    lua_pushboolean(L, take_function(L, lua_tointeger(L, lua_upvalueindex(COMMON_UPVALUES + 1))));
    return 1;
}

static int heap_finalize(lua_State *L) {
    Heap *heap = check_heap(L);
    const Proxy *target = check_proxy(L, 2);
    luaL_checktype(L, 3, LUA_TFUNCTION);
    if (heap->closing) luaL_error(L, "the heap is closed");
    lua_Integer token = --heap->last_token;
    push_upvalues(L, COMMON_UPVALUES);
    lua_pushinteger(L, token);
    lua_pushcclosure(L, cancel_finalizer, COMMON_UPVALUES + 1);
    if (!rec_finalizer_add(&heap->records, address_of(L, target), (uintptr_t)token))
        luaL_error(L, "%s", rec_failure(&heap->records));
    lua_pushvalue(L, 3);
    lua_rawseti(L, ANCHORS, token);
    return 1;
}

/* ---- The rest ---- */

static int heap_close(lua_State *L) {
    Heap *heap = check_own_heap(L);
    if (!rec_is_open(&heap->records) || (heap->closing && heap->finalizing)) return 0;
    heap->closing = true;
    tn_finalizers_queue_all(heap->records.mutator);
    drain_finalizers(L, heap);
    rec_close(&heap->records);
    return 0;
}

static int heap_is_open(lua_State *L) {
    lua_pushboolean(L, rec_is_open(&check_own_heap(L)->records));
    return 1;
}

static int heap_collect(lua_State *L) {
    Heap *heap = check_heap(L);
    tn_collection kind = luaL_checkoption(L, 2, "full", (const char *[]){"young", "full", NULL});
    if (kind == TN_COLLECT_FULL) collect_proxies(L, heap);
    check_open(L, heap);
    tn_collect(heap->records.mutator, kind);
    run_finalizers(L, heap);
    return 0;
}

static int heap_stats(lua_State *L) {
    tn_stats stats = tn_heap_stats(check_heap(L)->records.heap);
    lua_newtable(L);
    for (const rec_counter *counter = rec_counters; counter->name; counter++) {
        lua_pushinteger(L, (lua_Integer)rec_count(&stats, counter));
        lua_setfield(L, -2, counter->name);
    }
    return 1;
}

static int heap_weak(lua_State *L) {
    Heap *heap = check_heap(L);
    const Proxy *referent = check_proxy(L, 2);
    Proxy *blank = push_blank(L, heap);
    void *weak;
    for (bool has_tried = false; !(weak = rec_new_weak(&heap->records, address_of(L, referent)));)
        recover(L, heap, &has_tried);
    bind_proxy(L, heap, blank, weak);
    return after_allocating(L, heap);
}

static int weak_get(lua_State *L) {
    push_referent(L, check_receiver(L, REC_WEAK), 0);
    return 1;
}

/* A closure with the common upvalues, which is given the options and returns the heap. */
static int open_heap(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"record", heap_record},   {"array", heap_array}, {"weak", heap_weak},
        {"finalize", heap_finalize}, {"collect", heap_collect}, {"stats", heap_stats},
        {"close", heap_close},     {"is_open", heap_is_open}, {0}};
    Heap *heap = own_heap(L);
    define_arrays(L, heap);
    lua_newtable(L);
    push_functions(L, (luaL_Reg[]){{"get", weak_get}, {0}});
    lua_setfield(L, -2, "__index");
    set_type_metatable(L, &heap->records.weak, "weak reference");

    lua_pushvalue(L, HEAP);
    push_functions(L, (luaL_Reg[]){{"__gc", heap_close}, {"__close", heap_close}, {0}});
    push_functions(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pushliteral(L, "heap");
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__name");
    lua_setfield(L, -2, "__metatable");
    lua_setmetatable(L, -2);
    if (rec_open(&heap->records, lua_tostring(L, 1))) return 1;
    luaL_where(L, 2);
    lua_pushstring(L, rec_failure(&heap->records));
    lua_concat(L, 2);
    return lua_error(L);
}

int new_heap(lua_State *L) {
    size_t length;
    const char *options = luaL_optlstring(L, 1, "", &length);
    luaL_argcheck(L, strlen(options) == length, 1, "the options contain a zero");
    memset(lua_newuserdatauv(L, sizeof(Heap), 0), 0, sizeof(Heap));
    lua_newtable(L);
    lua_newtable(L);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_newtable(L);
    lua_pushcclosure(L, open_heap, COMMON_UPVALUES);
    lua_pushstring(L, options);
    lua_call(L, 1, 1);
    return 1;
}
