/* Record classes and their instances. A class is a table of methods, and is called to make one. */
#include "module.h"

/* So many fields are found by comparing the addresses of their names. */
#define SCANNED_FIELDS 8

/* After the common upvalues. */
#define LAYOUT lua_upvalueindex(4)
#define INDEXES lua_upvalueindex(5) /* By field name, from 0. */
#define CLASS lua_upvalueindex(6)
#define RECORD_UPVALUES 6

/* A userdata, in which the kinds follow the names. */
typedef struct {
    rec_type type;
    const void *keys[SCANNED_FIELDS];
    const char *names[]; /* Kept alive by INDEXES. */
} Layout;

/* Finds the field that the value at `key` names. */
static inline bool find_field(lua_State *L, const Layout *layout, int key, size_t *index) {
    const void *address = lua_topointer(L, key);
    for (*index = 0; *index < SCANNED_FIELDS && layout->keys[*index]; ++*index)
        if (layout->keys[*index] == address) return true;
    lua_pushvalue(L, key);
    bool found = lua_rawget(L, INDEXES) != LUA_TNIL;
    *index = (size_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return found;
}

static int refuse_field(lua_State *L, const Layout *layout, int key) {
    lua_rawgetp(L, ANCHORS, layout);
    lua_getfield(L, -1, "__name");
    const char *name = lua_tostring(L, -1);
    return luaL_error(L, "%s has no field '%s'", name, luaL_tolstring(L, key, NULL));
}

/* Its type is this class's layout, which is good even once the heap is closed. */
static inline const Proxy *check_self(lua_State *L) {
    const Proxy *self = to_proxy(L, 1);
    if (TN_UNLIKELY(!self || self->type != lua_touserdata(L, LAYOUT)))
        luaL_typeerror(L, 1, "record of this class");
    return self;
}

static inline void set_field(lua_State *L, const Proxy *self, size_t index, int value) {
    store(L, self, rec_field_offset(index), self->type->kinds[index], value,
          ((const Layout *)self->type)->names[index]);
}

static inline void set_named_field(lua_State *L, const Proxy *self, int key, int value) {
    size_t index;
    if (!find_field(L, (const Layout *)self->type, key, &index))
        refuse_field(L, (const Layout *)self->type, key);
    set_field(L, self, index, value);
}

static int record_index(lua_State *L) {
    const Proxy *self = check_self(L);
    size_t index;
    if (find_field(L, (const Layout *)self->type, 2, &index)) {
        push_slot(L, self, rec_field_offset(index), self->type->kinds[index]);
        return 1;
    }
    lua_pushvalue(L, 2);
    return lua_gettable(L, CLASS) != LUA_TNIL ? 1 : refuse_field(L, (const Layout *)self->type, 2);
}

static int record_newindex(lua_State *L) {
    set_named_field(L, check_self(L), 2, 3);
    return 0;
}

static int record_next(lua_State *L) {
    const Proxy *self = check_self(L);
    const Layout *layout = (const Layout *)self->type;
    size_t index = 0;
    if (!lua_isnoneornil(L, 2)) {
        if (!find_field(L, layout, 2, &index)) refuse_field(L, layout, 2);
        index++;
    }
    if (index == layout->type.field_count) return 0;
    lua_pushstring(L, layout->names[index]);
    push_slot(L, self, rec_field_offset(index), layout->type.kinds[index]);
    return 2;
}

static int record_pairs(lua_State *L) {
    check_self(L);
    push_upvalues(L, RECORD_UPVALUES);
    lua_pushcclosure(L, record_next, RECORD_UPVALUES);
    lua_pushvalue(L, 1);
    return 2;
}

/* Class(value, ...) or Class{name = value, ...}. */
static int record_new(lua_State *L) {
    Heap *heap = own_heap(L);
    const Layout *layout = lua_touserdata(L, LAYOUT);
    int given = lua_gettop(L) - 1;
    bool by_name = given == 1 && lua_istable(L, 2);
    if (!by_name && given > 0 && (size_t)given > layout->type.field_count)
        luaL_error(L, "%d values for %I fields", given, (lua_Integer)layout->type.field_count);
    heap->debt += 8 * layout->type.field_count;
    Proxy *self = push_blank(L, heap);
    check_open(L, heap);
    void *object;
    for (bool has_tried = false; !(object = rec_new_record(&heap->records, &layout->type));)
        recover(L, heap, &has_tried);
    bind_proxy(L, heap, self, object);
    if (by_name)
        for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) set_named_field(L, self, 4, 5);
    else
        for (int i = 0; i < given; i++) set_field(L, self, i, i + 2);
    return after_allocating(L, heap);
}

/* The stack of heap_record. */
enum { NAME = 2, FIELDS, NEW_LAYOUT, NEW_INDEXES, NEW_CLASS };

static void add_field(lua_State *L, Layout *layout, uint8_t *kinds, size_t index) {
    lua_Integer number = (lua_Integer)index + 1;
    if (lua_geti(L, FIELDS, number) != LUA_TTABLE || lua_geti(L, -1, 2) != LUA_TSTRING ||
        lua_geti(L, -2, 1) != LUA_TSTRING)
        luaL_error(L, "field %I is not a pair such as {\"id\", \"integer\"}", number);
    const char *name = lua_tostring(L, -1), *kind = lua_tostring(L, -2);
    if (strlen(name) != lua_rawlen(L, -1)) luaL_error(L, "the name of field %I has a zero", number);
    for (kinds[index] = 0; strcmp(kind, kind_names[kinds[index]]) != 0;)
        if (++kinds[index] == REC_BYTE)
            luaL_error(L, "field '%s' is '%s', not reference, integer, float, string or bytes",
                       name, kind);
    if (lua_getfield(L, NEW_INDEXES, name) != LUA_TNIL) luaL_error(L, "two fields are '%s'", name);
    lua_pop(L, 1);
    layout->names[index] = name;
    if (index < SCANNED_FIELDS) layout->keys[index] = lua_topointer(L, -1);
    lua_pushinteger(L, (lua_Integer)index);
    lua_rawset(L, NEW_INDEXES);
    lua_pop(L, 2);
}

static void push_record_functions(lua_State *L, const luaL_Reg *functions) {
    lua_newtable(L);
    push_upvalues(L, COMMON_UPVALUES);
    for (int i = NEW_LAYOUT; i <= NEW_CLASS; i++) lua_pushvalue(L, i);
    luaL_setfuncs(L, functions, RECORD_UPVALUES);
}

int heap_record(lua_State *L) {
    Heap *heap = check_heap(L);
    const char *name = luaL_checkstring(L, NAME);
    luaL_checktype(L, FIELDS, LUA_TTABLE);
    lua_settop(L, FIELDS);
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, FIELDS); lua_pop(L, 1)) count++;

    Layout *layout = lua_newuserdatauv(L, sizeof *layout + count * (sizeof(char *) + 1), 0);
    memset(layout, 0, sizeof *layout);
    uint8_t *kinds = (uint8_t *)&layout->names[count];
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) add_field(L, layout, kinds, i);

    lua_newtable(L);
    push_record_functions(L, (luaL_Reg[]){{"__call", record_new}, {NULL, NULL}});
    lua_setmetatable(L, NEW_CLASS);
    push_record_functions(L, (luaL_Reg[]){
        {"__index", record_index}, {"__newindex", record_newindex}, {"__pairs", record_pairs},
        {NULL, NULL}});
    set_type_metatable(L, &layout->type, name);
    check_open(L, heap);
    if (!rec_define(&heap->records, &layout->type, name, kinds, count))
        luaL_error(L, "%s", rec_failure(&heap->records));
    return 1;
}
