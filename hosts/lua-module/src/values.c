/* The parts of storing a value that are not in line. */
#include "module.h"

const char *const kind_names[REC_KINDS + 1] = {
    "reference", "integer", "float", "string", "bytes", "byte", NULL};

void refuse_value(lua_State *L, int index, const char *what, const char *expected) {
    const char *got = lua_type(L, index) == LUA_TNUMBER ? luaL_tolstring(L, index, NULL)
                                                        : luaL_typename(L, index);
    luaL_error(L, "bad value for %s (%s expected, got %s)", what, expected, got);
    __builtin_unreachable();
}

void store_text(lua_State *L, const Proxy *owner, size_t offset, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING) refuse_value(L, index, what, "string");
    Heap *heap = owner->heap;
    rec_text text = {0};
    text.data = lua_tolstring(L, index, &text.length);
    heap->debt += text.length;
    bool has_tried = false;
    while (!rec_set_text(&heap->records, handle_of(L, owner), offset, text))
        recover(L, heap, &has_tried);
}
