/* What only C can do: user values, threads that run without being resumed, and several states. */
#include <stdio.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

static void push_young(lua_State *L, const char *text) {
    lua_createtable(L, 1, 0);
    lua_pushfstring(L, "young %s", text);
    lua_rawseti(L, -2, 1);
}

static void print_young(lua_State *L) {
    lua_rawgeti(L, -1, 1);
    puts(lua_tostring(L, -1));
    lua_pop(L, 2);
}

static void collect_young(lua_State *L) {
    lua_gc(L, LUA_GCSTEP, 0);
    for (int i = 0; i < 20; i++) {
        push_young(L, "garbage");
        lua_pop(L, 1);
    }
}

static int swap_upvalue(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    push_young(L, "upvalue");
    lua_replace(L, lua_upvalueindex(1));
    return 1;
}

static int say_finalized(lua_State *L) {
    printf("finalized %d\n", *(int *)lua_touserdata(L, 1));
    return 0;
}

static lua_State *new_state(int number) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    lua_gc(L, LUA_GCGEN, 0, 0);
    *(int *)lua_newuserdatauv(L, sizeof(int), 2) = number;
    lua_newtable(L);
    lua_pushcfunction(L, say_finalized);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    *(int *)lua_getextraspace(L) = number;
    return L;
}

static void exercise(lua_State *L) {
    lua_State *thread = lua_newthread(L);
    lua_pushnil(L);
    lua_pushcclosure(L, swap_upvalue, 1);
    lua_gc(L, LUA_GCCOLLECT);

    push_young(L, "user value");
    lua_setiuservalue(L, 1, 2);
    push_young(thread, "pushed");
    lua_pushvalue(L, 3);
    lua_call(L, 0, 0);
    collect_young(L);
    push_young(L, "moved");
    lua_xmove(L, thread, 1);
    collect_young(L);
    lua_checkstack(thread, 500);
    collect_young(L);

    print_young(thread);
    print_young(thread);
    lua_getiuservalue(L, 1, 2);
    print_young(L);
    lua_call(L, 0, 1);
    print_young(L);
    printf("extra space %d\n", *(int *)lua_getextraspace(thread));
}

/* Under a small -Xmx, some of these collect between making the thread and its stack. */
static void make_idle_threads(lua_State *L) {
    lua_gc(L, LUA_GCSTOP);
    for (int i = 0; i < 10000; i++) {
        lua_newthread(L);
        lua_rawseti(L, LUA_REGISTRYINDEX, 100 + i % 10);
    }
}

int main(void) {
    lua_State *first = new_state(1), *second = new_state(2);
    exercise(first);
    lua_close(first);
    exercise(second);
    make_idle_threads(second);
    lua_close(second);
}
