/* Record classes and their instances. A class is a table of methods, and is called to make one. */
#include "module.h"

/* After the common upvalues. */
#define LAYOUT lua_upvalueindex(4)
#define BY_TEXT lua_upvalueindex(5) /* The entries of `fields`, by name. It keeps those alive. */
#define CLASS lua_upvalueindex(6)
#define RECORD_UPVALUES 6

/* A userdata. After the names come the entries of `fields`, and then the kinds. */
typedef struct {
    rec_type type;
    rec_fields fields;
    Heap *heap;
    bool has_long_names;
    const char *names[];
} Layout;

static inline const Layout *layout_of(const Proxy *record) { return (const Layout *)record->type; }

static void check_layout(lua_State *L, const Layout *layout) {
    if (layout != lua_touserdata(L, LAYOUT)) luaL_typeerror(L, 1, "record of this class");
}

/* Lua interns only short strings, so a long name is found by its text. */
static __attribute__((noinline)) const rec_field *find_by_text(lua_State *L, const Layout *layout,
                                                               int key) {
    check_layout(L, layout);
    lua_pushvalue(L, key);
    lua_rawget(L, BY_TEXT);
    const rec_field *field = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return field;
}

/* The field that the value at `key` names, or NULL. */
static inline const rec_field *find_field(lua_State *L, const Layout *layout, int key) {
    const rec_field *field = rec_find_field(&layout->fields, lua_topointer(L, key));
    if (field->name) return field;
    return layout->has_long_names ? find_by_text(L, layout, key) : NULL;
}

static COLD int refuse_field(lua_State *L, const Layout *layout, int key) {
    check_layout(L, layout);
    lua_rawgeti(L, ANCHORS, layout->type.number);
    lua_getfield(L, -1, "__name");
    const char *name = lua_tostring(L, -1);
    return luaL_error(L, "%s has no field '%s'", name, luaL_tolstring(L, key, NULL));
}

/* Its type is this class's layout, which is good even once the heap is closed. */
static const Proxy *check_self(lua_State *L) {
    const Proxy *self = to_proxy(L, 1);
    check_layout(L, self ? layout_of(self) : NULL);
    return self;
}

TN_INLINE void set_field(lua_State *L, const Proxy *self, size_t index, rec_kind kind, int value) {
    store(L, self, rec_field_offset(index), kind, value, &layout_of(self)->names[index]);
}

TN_INLINE void set_named_field(lua_State *L, const Proxy *self, int key, int value) {
    const rec_field *field = find_field(L, layout_of(self), key);
    if (field) set_field(L, self, field->index, field->kind, value);
    else refuse_field(L, layout_of(self), key);
}

static int record_index(lua_State *L) {
    const Proxy *self = check_receiver(L, REC_RECORD);
    const rec_field *field = find_field(L, layout_of(self), 2);
    if (field) {
        push_slot(L, self, rec_field_offset(field->index), field->kind);
        return 1;
    }
    lua_pushvalue(L, 2);
    return lua_gettable(L, CLASS) != LUA_TNIL ? 1 : refuse_field(L, layout_of(self), 2);
}

static int record_newindex(lua_State *L) {
    set_named_field(L, check_receiver(L, REC_RECORD), 2, 3);
    return 0;
}

static int record_next(lua_State *L) {
    const Proxy *self = check_self(L);
    const Layout *layout = layout_of(self);
    size_t index = 0;
    if (!lua_isnoneornil(L, 2)) {
        const rec_field *field = find_field(L, layout, 2);
        if (!field) return refuse_field(L, layout, 2);
        index = field->index + 1;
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
    const Layout *layout = lua_touserdata(L, LAYOUT);
    Heap *heap = layout->heap;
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
        for (int i = 0; i < given; i++) set_field(L, self, i, layout->type.kinds[i], i + 2);
    return after_allocating(L, heap);
}

/* The stack of heap_record. */
enum { NAME = 2, FIELDS, NEW_LAYOUT, NEW_BY_TEXT, NEW_CLASS };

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
    if (lua_getfield(L, NEW_BY_TEXT, name) != LUA_TNIL) luaL_error(L, "two fields are '%s'", name);
    lua_pop(L, 1);
    layout->names[index] = name;
    rec_field *field = rec_find_field(&layout->fields, lua_topointer(L, -1));
    *field = (rec_field){lua_topointer(L, -1), (uint32_t)index, kinds[index]};
    lua_pushlstring(L, name, strlen(name));
    layout->has_long_names |= lua_topointer(L, -1) != field->name;
    lua_pop(L, 1);
    lua_pushlightuserdata(L, field);
    lua_rawset(L, NEW_BY_TEXT);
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

    size_t capacity = rec_fields_capacity(count);
    size_t size = sizeof(Layout) + count * (sizeof(char *) + 1) + capacity * sizeof(rec_field);
    Layout *layout = memset(lua_newuserdatauv(L, size, 0), 0, size);
    layout->heap = heap;
    layout->fields = (rec_fields){(rec_field *)&layout->names[count], capacity - 1};
    uint8_t *kinds = (uint8_t *)&layout->fields.entries[capacity];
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
