/* __gc. Tenure's finalizers already come in Lua's order: the last one added runs first. */
#include "port.h"

#include "ldo.h"

/* A userdata with __gc stands for something scarcer than memory, such as a file that a script has
 * left for the collector to close. So new ones have a budget, which follows that for strings. */
#define STRINGS_PER_RESOURCE 16

static void call_finalizer(lua_State *L, void *call) {
    const TValue *values = call;
    for (int i = 0; i < 2; i++) setobj2s(L, L->top.p++, &values[i]);
    luaD_callnoyield(L, L->top.p - 2, 0);
}

static void finalize(tn_mutator *mutator, void *header, void *data) {
    (void)mutator;
    Heap *heap = data;
    lua_State *L = heap->finalizing;
    GCObject *o = past_header(header, tn_is(header, heap->table) ? LUA_VTABLE : LUA_VUSERDATA);
    o->marked &= (lu_byte)~HAS_FINALIZER;
    TValue call[2];
    setgcovalue(L, &call[1], o);
    const TValue *method = luaT_gettmbyobj(L, &call[1], TM_GC);
    if (ttisnil(method)) return;
    setobj(L, &call[0], method);
    if (luaD_pcall(L, call_finalizer, call, savestack(L, L->top.p), 0) != LUA_OK) {
        luaE_warnerror(L, "__gc");
        L->top.p--;
    }
}

void luaC_checkfinalizer(lua_State *L, GCObject *o, Table *metatable) {
    if (o->marked & HAS_FINALIZER || !fasttm(L, metatable, TM_GC) || G(L)->gcstp & GCSTPCLS) return;
    Heap *heap = heap_of(L);
    o->marked |= HAS_FINALIZER;
    tn_finalizer_add(heap->mutator, header_of(o), finalize, heap);
    if (o->tt == LUA_VUSERDATA &&
        ++heap->new_resources >= heap->string_budget / STRINGS_PER_RESOURCE)
        make_collection_due(G(L));
}

/* Finalizers run with collections and debug hooks off. */
void run_finalizers(lua_State *L, size_t most) {
    global_State *g = G(L);
    lu_byte stopped = g->gcstp, allowed_hooks = L->allowhook;
    g->gcstp |= GCSTPGC;
    L->allowhook = 0;
    L->ci->callstatus |= CIST_FIN;
    heap_of(L)->finalizing = L;
    tn_finalizers_run(heap_of(L)->mutator, most);
    L->ci->callstatus &= (unsigned short)~CIST_FIN;
    L->allowhook = allowed_hooks;
    g->gcstp = stopped;
}
