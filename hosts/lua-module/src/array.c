/* Arrays, which count from 1. */
#include "module.h"

#define METHODS lua_upvalueindex(4)

static inline size_t length_of(lua_State *L, const Proxy *array) {
    return tn_array_length(address_of(L, array));
}

static inline void push_element(lua_State *L, const Proxy *array, size_t index) {
    push_slot(L, array, rec_element_offset(array->type->element, index), array->type->element);
}

static void set_element(lua_State *L, const Proxy *array, size_t index, int value) {
    static const char *const what = "an element";
    rec_kind kind = array->type->element;
    store(L, array, rec_element_offset(kind, index), kind, value, &what);
}

/* Whether the second argument is a position in the array. */
static inline bool to_index(lua_State *L, const Proxy *array, size_t *index) {
    *index = (size_t)lua_tointegerx(L, 2, NULL) - 1;
    return *index < length_of(L, array) && lua_type(L, 2) == LUA_TNUMBER;
}

static int array_index(lua_State *L) {
    const Proxy *self = check_receiver(L, REC_ARRAY);
    size_t index;
    if (to_index(L, self, &index)) {
        push_element(L, self, index);
    } else {
        lua_pushvalue(L, 2);
        lua_rawget(L, METHODS);
    }
    return 1;
}

static int array_newindex(lua_State *L) {
    const Proxy *self = check_receiver(L, REC_ARRAY);
    size_t index;
    if (!to_index(L, self, &index)) {
        lua_Integer length = (lua_Integer)length_of(L, self);
        luaL_error(L, "index %s is not in 1 to %I", luaL_tolstring(L, 2, NULL), length);
    }
    set_element(L, self, index, 3);
    return 0;
}

static int array_length(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)length_of(L, check_receiver(L, REC_ARRAY)));
    return 1;
}

static int array_next(lua_State *L) {
    const Proxy *self = check_receiver(L, REC_ARRAY);
    size_t index = (size_t)luaL_checkinteger(L, 2);
    if (index >= length_of(L, self)) return 0;
    lua_pushinteger(L, (lua_Integer)index + 1);
    push_element(L, self, index);
    return 2;
}

/* Unlike ipairs, it goes past nil. */
static int array_pairs(lua_State *L) {
    push_upvalues(L, COMMON_UPVALUES);
    lua_pushcclosure(L, array_next, COMMON_UPVALUES);
    lua_pushvalue(L, 1);
    lua_pushinteger(L, 0);
    return 3;
}

static const Proxy *check_bytes(lua_State *L) {
    const Proxy *self = check_receiver(L, REC_ARRAY);
    luaL_argexpected(L, self->type->element == REC_BYTE, 1, "byte array");
    return self;
}

/* The address of `count` bytes from the position `first`. */
static char *byte_range(lua_State *L, const Proxy *array, lua_Integer first, size_t count) {
    size_t length = length_of(L, array), start = (size_t)first - 1;
    if (start > length || count > length - start)
        luaL_error(L, "the bytes are not all in 1 to %I", (lua_Integer)length);
    return rec_elements(address_of(L, array)) + start;
}

static int bytes_read(lua_State *L) {
    const Proxy *self = check_bytes(L);
    lua_Integer first = luaL_optinteger(L, 2, 1);
    lua_Integer last = luaL_optinteger(L, 3, (lua_Integer)length_of(L, self));
    size_t count = last < first ? 0 : (size_t)last - (size_t)first + 1;
    lua_pushlstring(L, byte_range(L, self, first, count), count);
    return 1;
}

static int bytes_write(lua_State *L) {
    const Proxy *self = check_bytes(L);
    size_t count;
    const char *text = luaL_checklstring(L, 3, &count);
    memcpy(byte_range(L, self, luaL_checkinteger(L, 2), count), text, count);
    return 0;
}

/* heap:array(kind, length), heap:array(kind, list) or heap:array("byte", string). */
int heap_array(lua_State *L) {
    Heap *heap = check_heap(L);
    rec_kind kind = luaL_checkoption(L, 2, NULL, kind_names);
    bool from_list = lua_istable(L, 3);
    bool from_text = kind == REC_BYTE && lua_type(L, 3) == LUA_TSTRING;
    luaL_argexpected(L, from_list || from_text || lua_type(L, 3) == LUA_TNUMBER, 3,
                     "length or list");
    lua_Integer length = from_list || from_text ? luaL_len(L, 3) : luaL_checkinteger(L, 3);
    luaL_argcheck(L, length >= 0, 3, "the length is negative");

    Proxy *self = push_blank(L, heap);
    check_open(L, heap);
    void *array;
    for (bool has_tried = false; !(array = rec_new_array(&heap->records, kind, length));)
        recover(L, heap, &has_tried);
    heap->debt += length * rec_size(kind);
    if (from_text) memcpy(rec_elements(array), lua_tostring(L, 3), length);
    bind_proxy(L, heap, self, array);
    for (lua_Integer i = 0; from_list && i < length; i++) {
        lua_geti(L, 3, i + 1);
        set_element(L, self, i, lua_gettop(L));
        lua_pop(L, 1);
    }
    return after_allocating(L, heap);
}

void define_arrays(lua_State *L, Heap *heap) {
    static const luaL_Reg metamethods[] = {
        {"__newindex", array_newindex}, {"__len", array_length}, {"__pairs", array_pairs}, {0}};
    static const luaL_Reg byte_methods[] = {{"read", bytes_read}, {"write", bytes_write}, {0}};
    for (rec_kind kind = 0; kind < REC_KINDS; kind++) {
        const char *name = lua_pushfstring(L, "%s array", kind_names[kind]);
        push_functions(L, metamethods);
        push_upvalues(L, COMMON_UPVALUES);
        if (kind == REC_BYTE) push_functions(L, byte_methods);
        else lua_newtable(L);
        lua_pushcclosure(L, array_index, COMMON_UPVALUES + 1);
        lua_setfield(L, -2, "__index");
        set_type_metatable(L, &heap->records.arrays[kind], name);
        lua_pop(L, 1);
    }
}
