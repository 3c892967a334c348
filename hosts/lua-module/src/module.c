/* The functions that `require "tenure"` returns. */
#include "module.h"

static const char default_heap_key;

static int default_heap(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &default_heap_key);
    const Heap *heap = lua_touserdata(L, -1);
    if (heap && rec_is_open(&heap->records)) return 1;
    lua_pushcfunction(L, new_heap);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &default_heap_key);
    return 1;
}

static int type_name(lua_State *L) {
    luaL_checkany(L, 1);
    if (!to_proxy(L, 1) || luaL_getmetafield(L, 1, "__name") == LUA_TNIL) luaL_pushfail(L);
    return 1;
}

__attribute__((visibility("default"))) int luaopen_tenure(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"heap", new_heap}, {"default_heap", default_heap}, {"type", type_name}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
