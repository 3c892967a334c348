/* The klasses, their trace callbacks, and the roots.
 *
 * Nothing moves, so a callback reports copies of its references, a batch to a call. Callbacks run
 * in parallel: each writes only to its own object, but for atomic pushes and a metatable's flags. */
#include "port.h"

#include "lstring.h"
#include "ltable.h"

enum { BATCH = 128 };
/* A thread with more to spare than this is shrunk after the collection. */
enum { SPARE_SLOTS = 256, SPARE_FRAMES = 32 };

typedef struct {
    tn_visitor *visitor;
    void **start, **top;
} Batch;

#define BEGIN_BATCH(name, visitor) \
    void *name##_headers[BATCH];   \
    Batch name = {visitor, name##_headers, name##_headers}

TN_INLINE void flush(Batch *batch) {
    tn_visit_range(batch->visitor, batch->start, (size_t)(batch->top - batch->start));
    batch->top = batch->start;
}

TN_INLINE void add(Batch *batch, void *header) {
    *batch->top++ = header;
    if (l_unlikely(batch->top == batch->start + BATCH)) flush(batch);
}

TN_INLINE void add_object(Batch *batch, void *o) {
    if (o) add(batch, header_of(o));
}

TN_INLINE void add_tagged(Batch *batch, Value value, lu_byte tag) {
    /* Tenure prefetches the table itself. A constructor puts the parts just behind it. */
    if (tag == ctb(LUA_VTABLE)) __builtin_prefetch((char *)value.gc + sizeof(Table) + 32);
    if (tag & BIT_ISCOLLECTABLE) add(batch, header_at(value.gc, tag));
}

TN_INLINE void add_value(Batch *batch, const TValue *value) {
    add_tagged(batch, value->value_, value->tt_);
}

static void push_atomically(GCObject **list, GCObject *o, GCObject **link) {
    *link = __atomic_exchange_n(list, o, __ATOMIC_RELAXED);
}

TN_INLINE void count_scan(Heap *heap, size_t slots) {
    if (l_unlikely(slots > BATCH)) __atomic_fetch_add(&heap->long_scans, slots, __ATOMIC_RELAXED);
}

/* ---- Tables ---- */

TN_INLINE int weakness_of(Heap *heap, Table *table) {
    Table *metatable = table->metatable;
    if (!metatable || __atomic_load_n(&metatable->flags, __ATOMIC_RELAXED) & 1 << TM_MODE) return 0;
    const TValue *mode = luaH_getshortstr(metatable, heap->g->tmname[TM_MODE]);
    if (ttisnil(mode)) __atomic_fetch_or(&metatable->flags, 1 << TM_MODE, __ATOMIC_RELAXED);
    if (!ttisshrstring(mode)) return 0;
    const char *letters = getstr(tsvalue(mode));
    return (strchr(letters, 'k') ? WEAK_KEYS : 0) | (strchr(letters, 'v') ? WEAK_VALUES : 0);
}

/* Reports what a table holds strongly, which includes strings in weak places. */
TN_INLINE void trace_contents(Heap *heap, tn_visitor *visitor, Table *table, int weakness) {
    BEGIN_BATCH(batch, visitor);
    if (table->metatable) add(&batch, table->metatable);
    if (table->array) {
        size_t count = isrealasize(table) ? table->alimit : luaH_realasize(table);
        count_scan(heap, count);
        add(&batch, storage_header(table->array, count * sizeof(TValue)));
        for (TValue *value = table->array, *end = value + count; value < end; value++)
            if (!(weakness & WEAK_VALUES) || ttisstring(value)) add_value(&batch, value);
    }
    size_t count = (size_t)allocsizenode(table);
    count_scan(heap, 2 * count);
    if (count) add(&batch, storage_header(table->node, count * sizeof(Node)));
    for (Node *node = table->node; count--; node++) {
        if (isempty(gval(node))) {
            if (keyiscollectable(node)) setdeadkey(node);
            continue;
        }
        bool is_string = novariant(keytt(node)) == LUA_TSTRING;
        bool is_weak_key = weakness & WEAK_KEYS && keyiscollectable(node) && !is_string;
        /* In an all-weak table, a string key goes with its value. */
        bool waits = weakness == (WEAK_KEYS | WEAK_VALUES) && !heap->is_reviving;
        if (!is_weak_key && !waits) add_tagged(&batch, keyval(node), keytt(node));
        if (weakness & WEAK_VALUES ? ttisstring(gval(node)) : !is_weak_key)
            add_value(&batch, gval(node));
    }
    if (batch.top != batch.start) flush(&batch);
}

static void trace_weak_table(Heap *heap, tn_visitor *visitor, Table *table, int weakness) {
    if (!(table->marked & (WEAK_KEYS | WEAK_VALUES)))
        push_atomically(&heap->found_weak, obj2gco(table), &table->gclist);
    table->marked |= (lu_byte)weakness;
    trace_contents(heap, visitor, table, weakness);
}

static void trace_table(tn_visitor *visitor, void *object, void *data) {
    Heap *heap = data;
    Table *table = object;
    if (l_unlikely(table->marked & STORES_LOGGED) && tn_heap_is_tracing(heap->tenure)) {
        table->marked &= (lu_byte)~STORES_LOGGED;
        if (tn_heap_is_tracing_young(heap->tenure)) return;
    }
    int weakness = weakness_of(heap, table);
    if (weakness && tn_heap_is_tracing(heap->tenure))
        trace_weak_table(heap, visitor, table, weakness);
    else
        trace_contents(heap, visitor, table, 0);
}

/* ---- Threads and upvalues ----
 *
 * A captured variable is in the stack and in an open upvalue at once, and a store to it logs only
 * one of the two. That is enough for a collection. The verifier would take it for a missing
 * barrier in the other, so neither shows it a young object there. */

static bool holds_young(Heap *heap, const TValue *value) {
    return iscollectable(value) && is_young(heap->g, gcvalue(value));
}

static void trace_upvalue(tn_visitor *visitor, void *object, void *data) {
    Heap *heap = data;
    UpVal *upvalue = object;
    const TValue *value = upvalue->v.p;
    if (!value || !iscollectable(value)) return;
    if (upisopen(upvalue) && !tn_heap_is_tracing(heap->tenure) && holds_young(heap, value)) return;
    void *header = header_at(gcvalue(value), rawtt(value));
    tn_visit_range(visitor, &header, 1);
}

static void trace_stack(Heap *heap, tn_visitor *visitor, lua_State *thread, bool hide_captured) {
    if (!thread->stack.p) return;
    BEGIN_BATCH(batch, visitor);
    StkId end = thread->stack_last.p + EXTRA_STACK;
    add(&batch, storage_header(thread->stack.p, (size_t)(end - thread->stack.p) * sizeof *end));
    count_scan(heap, (size_t)stacksize(thread));
    /* A frame that grows over these later must not find dead objects there. */
    for (StkId slot = thread->top.p; slot < end; slot++) setnilvalue(s2v(slot));

    UpVal *captured = hide_captured ? thread->openupval : NULL;
    for (StkId slot = thread->top.p; slot-- > thread->stack.p;) {
        while (captured && uplevel(captured) > slot) captured = captured->u.open.next;
        if (!(captured && uplevel(captured) == slot && holds_young(heap, s2v(slot))))
            add_value(&batch, s2v(slot));
    }
    for (UpVal *upvalue = thread->openupval; upvalue; upvalue = upvalue->u.open.next)
        add(&batch, upvalue);
    size_t spare_frames = 0;
    for (CallInfo *frame = thread->base_ci.next; frame; frame = frame->next) {
        add(&batch, storage_header(frame, sizeof *frame));
        spare_frames = frame == thread->ci ? 0 : spare_frames + 1;
    }
    flush(&batch);

    bool is_oversized = spare_frames > SPARE_FRAMES ||
                        stacksize(thread) > 4 * (thread->top.p - thread->stack.p) + SPARE_SLOTS;
    if (is_oversized && !(thread->marked & OVERSIZED)) {
        thread->marked |= OVERSIZED;
        push_atomically(&heap->oversized, obj2gco(thread), &thread->gclist);
    }
}

static void trace_thread(tn_visitor *visitor, void *object, void *data) {
    Heap *heap = data;
    lua_State *thread = past_header(object, LUA_VTHREAD);
    thread->marked |= UNTOUCHED;
    trace_stack(heap, visitor, thread, thread->openupval && !tn_heap_is_tracing(heap->tenure));
}

/* ---- The other kinds ---- */

static void trace_userdata(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    Udata *userdata = past_header(object, LUA_VUSERDATA);
    BEGIN_BATCH(batch, visitor);
    add(&batch, userdata->metatable);
    for (int i = 0; i < userdata->nuvalue; i++) add_value(&batch, &userdata->uv[i].uv);
    flush(&batch);
}

static void trace_c_closure(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    CClosure *closure = object;
    BEGIN_BATCH(batch, visitor);
    for (int i = 0; i < closure->nupvalues; i++) add_value(&batch, &closure->upvalue[i]);
    flush(&batch);
}

static void trace_prototype(tn_visitor *visitor, void *object, void *data) {
    (void)data;
    Proto *prototype = object;
    BEGIN_BATCH(batch, visitor);
    add_object(&batch, prototype->source);
    for (int i = 0; i < prototype->sizek; i++) add_value(&batch, &prototype->k[i]);
    for (int i = 0; i < prototype->sizep; i++) add(&batch, prototype->p[i]);
    for (int i = 0; i < prototype->sizeupvalues; i++)
        add_object(&batch, prototype->upvalues[i].name);
    for (int i = 0; i < prototype->sizelocvars; i++)
        add_object(&batch, prototype->locvars[i].varname);
    flush(&batch);
}

void scan_roots(tn_visitor *visitor, void *data) {
    Heap *heap = data;
    global_State *g = heap->g;
    BEGIN_BATCH(batch, visitor);
    add(&batch, heap->outside_owner);
    if (heap->loose_nodes) {
        add(&batch, storage_header(heap->loose_nodes, heap->loose_bytes));
        /* They have copies of what a shrinking array gives up, which the table may hold weakly. */
        for (size_t i = 0; i < heap->loose_bytes / sizeof(Node); i++)
            add_value(&batch, gval(&heap->loose_nodes[i]));
    }
    add_object(&batch, heap->running);
    add_value(&batch, &g->l_registry);
    for (int type = 0; type < LUA_NUMTYPES; type++) add(&batch, g->mt[type]);
    flush(&batch);
    trace_stack(heap, visitor, g->mainthread, false);
}

/* ---- Klasses ---- */

/* The size that makes a klass an array of bytes. */
enum { ARRAY = 0 };

static const tn_klass *define(Heap *heap, const char *name, size_t size, tn_trace_fn trace) {
    tn_klass_desc desc = {.name = name, .trace = trace, .parallel_trace = true, .data = heap};
    desc.size = size == ARRAY ? sizeof(tn_array_header) : size;
    desc.element_size = size == ARRAY;
    return tn_klass_new(heap->tenure, &desc);
}

/* A Lua closure points only at objects that start with their headers, so it needs no callback. */
static const tn_klass *define_lua_closure(Heap *heap, int upvalues) {
    uint32_t refs[1 + MAXUPVAL];
    for (int i = 0; i <= upvalues; i++) refs[i] = (uint32_t)(offsetof(LClosure, p) + 8 * (size_t)i);
    return tn_klass_new(heap->tenure, &(tn_klass_desc){.name = "function",
                                                       .size = (size_t)sizeLclosure(upvalues),
                                                       .refs = refs,
                                                       .ref_count = 1 + (size_t)upvalues});
}

const tn_klass *define_closure(Heap *heap, int tag, int upvalues) {
    const tn_klass **klass = (tag == LUA_VLCL ? heap->lua_closure : heap->c_closure) + upvalues;
    if (*klass) return *klass;
    if (tag == LUA_VLCL) return *klass = define_lua_closure(heap, upvalues);
    return *klass = define(heap, "C function", (size_t)sizeCclosure(upvalues), trace_c_closure);
}

bool define_klasses(Heap *heap) {
    for (size_t words = WORDS(sizelstring(0)); words <= WORDS(MAX_SHORT_STRING); words++)
        if (!(heap->short_string[words] = define(heap, "short string", 8 * words, NULL)))
            return false;
    for (size_t words = 1; words <= WORDS(SMALL_STORAGE); words++)
        if (!(heap->storage[words] = define(heap, "storage", sizeof(tn_header) + 8 * words, NULL)))
            return false;
    size_t thread_size = header_distance(LUA_VTHREAD) + sizeof(lua_State);
    return (heap->table = define(heap, "table", sizeof(Table), trace_table)) &&
           (heap->upvalue = define(heap, "upvalue", sizeof(UpVal), trace_upvalue)) &&
           (heap->prototype = define(heap, "prototype", sizeof(Proto), trace_prototype)) &&
           (heap->thread = define(heap, "thread", thread_size, trace_thread)) &&
           (heap->userdata = define(heap, "userdata", ARRAY, trace_userdata)) &&
           (heap->long_string = define(heap, "long string", ARRAY, NULL)) &&
           (heap->large_storage = define(heap, "large storage", ARRAY, NULL));
}
