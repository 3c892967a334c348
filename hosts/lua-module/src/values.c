/* Lua values into fields and elements. Strings and numbers are not coerced to each other. */
#include "module.h"

const char *const kind_names[REC_KINDS + 1] = {
    "reference", "integer", "float", "string", "bytes", "byte", NULL};

static void refuse(lua_State *L, int index, const char *what, const char *expected) {
    const char *got = lua_type(L, index) == LUA_TNUMBER ? luaL_tolstring(L, index, NULL)
                                                        : luaL_typename(L, index);
    luaL_error(L, "bad value for %s (%s expected, got %s)", what, expected, got);
}

void store(lua_State *L, const Proxy *owner, size_t offset, rec_kind kind, int index,
           const char *what) {
    Heap *heap = owner->heap;
    rec_value value = {.text = {0}};
    int type = lua_type(L, index), is_integer;
    switch (kind) {
    case REC_REFERENCE:
        if (type == LUA_TNIL) break;
        const Proxy *target = to_proxy(L, index);
        if (!target) refuse(L, index, what, "record, array, weak reference or nil");
        if (target->heap != heap) luaL_error(L, "the object belongs to another heap");
        value.object = address_of(L, target);
        break;
    case REC_FLOAT:
        if (type != LUA_TNUMBER) refuse(L, index, what, "number");
        value.number = lua_tonumber(L, index);
        break;
    case REC_INTEGER:
    case REC_BYTE:
        value.integer = lua_tointegerx(L, index, &is_integer);
        if (type != LUA_TNUMBER || !is_integer) refuse(L, index, what, "integer");
        if (kind == REC_BYTE && (uint64_t)value.integer > UINT8_MAX)
            refuse(L, index, what, "0 to 255");
        break;
    default:
        if (type != LUA_TSTRING) refuse(L, index, what, "string");
        value.text.data = lua_tolstring(L, index, &value.text.length);
        heap->debt += value.text.length;
    }
    bool has_tried = false;
    while (!rec_set(&heap->records, handle_of(L, owner), offset, kind, &value))
        recover(L, heap, &has_tried);
}
