/* Weak tables, which trace.c lists as a collection reaches them.
 *
 * 1. TN_WEAK_MARK: in a table with weak keys only, a value lives if its key does.
 * 2. TN_WEAK_CLEAR: dead values go, before finalizers revive anything.
 * 3. TN_WEAK_SWEEP: dead keys go, and so do the dead values of tables that were revived. */
#include "port.h"

#include "ltable.h"

/* tn_survives may read the object, and a hash table has them in no order. */
static bool is_used(Node *node, Node *end) {
    if (end - node > LOOKAHEAD) {
        const Node *soon = node + LOOKAHEAD;
        if (keyiscollectable(soon)) __builtin_prefetch(gckey(soon));
        if (iscollectable(gval(soon))) __builtin_prefetch(gcvalue(gval(soon)));
    }
    return !isempty(gval(node));
}

#define EACH_ENTRY(node, table)                                                              \
    for (Node *node = (table)->node, *end = node + allocsizenode(table); node < end; node++) \
        if (is_used(node, end))

static bool is_dead(tn_visitor *visitor, Value value, lu_byte tag) {
    return tag & BIT_ISCOLLECTABLE && !survives(visitor, value.gc, tag);
}

static void remove_entry(Node *node) {
    setempty(gval(node));
    if (keyiscollectable(node)) setdeadkey(node);
}

/* Says whether the table needs no more passes. Two settle nearly all. The third hands what is left
 * to Tenure, which costs more for each entry but resolves any chain in linear time. */
static bool keep_values(tn_visitor *visitor, Table *table) {
    bool is_last = table->marked & TWO_PASSES, is_settled = true;
    table->marked |= table->marked & ONE_PASS ? TWO_PASSES : ONE_PASS;
    EACH_ENTRY(node, table) {
        if (!keyiscollectable(node) || !iscollectable(gval(node))) continue;
        void *key = header_at(gckey(node), keytt(node));
        void *value = header_at(gcvalue(gval(node)), rawtt(gval(node)));
        if (is_last)
            tn_visit_ephemeron(visitor, &key, &value);
        else if (tn_survives(visitor, &key))
            tn_visit(visitor, &value);
        else
            is_settled = false;
    }
    return is_settled;
}

static void clear_values(tn_visitor *visitor, Table *table, bool keep_string_keys) {
    table->marked |= VALUES_CLEARED;
    for (size_t i = 0, count = luaH_realasize(table); i < count; i++)
        if (is_dead(visitor, table->array[i].value_, table->array[i].tt_))
            setempty(&table->array[i]);
    EACH_ENTRY(node, table) {
        if (is_dead(visitor, gval(node)->value_, rawtt(gval(node)))) {
            remove_entry(node);
        } else if (keep_string_keys && novariant(keytt(node)) == LUA_TSTRING) {
            void *key = header_at(gckey(node), keytt(node));
            tn_visit(visitor, &key);
        }
    }
}

static void clear_keys(tn_visitor *visitor, Table *table) {
    EACH_ENTRY(node, table) {
        if (is_dead(visitor, keyval(node), keytt(node))) remove_entry(node);
    }
}

static Table *pop(GCObject **list) {
    Table *table = (Table *)*list;
    if (table) *list = table->gclist;
    return table;
}

static void push(GCObject **list, Table *table) {
    table->gclist = *list;
    *list = obj2gco(table);
}

static void mark(Heap *heap, tn_visitor *visitor) {
    GCObject *earlier = heap->unsettled_weak;
    heap->unsettled_weak = NULL;
    for (Table *table; (table = pop(&heap->found_weak)) || (table = pop(&earlier));) {
        bool is_settled = table->marked & WEAK_VALUES || keep_values(visitor, table);
        push(is_settled ? &heap->settled_weak : &heap->unsettled_weak, table);
    }
}

static void clear(Heap *heap, tn_visitor *visitor) {
    heap->is_reviving = true;
    for (Table *table = (Table *)heap->settled_weak; table; table = (Table *)table->gclist)
        if (table->marked & WEAK_VALUES) clear_values(visitor, table, table->marked & WEAK_KEYS);
}

static void sweep(Heap *heap, tn_visitor *visitor) {
    heap->is_reviving = false;
    for (Table *table; (table = pop(&heap->settled_weak)) || (table = pop(&heap->unsettled_weak));) {
        if ((table->marked & (WEAK_VALUES | VALUES_CLEARED)) == WEAK_VALUES)
            clear_values(visitor, table, false);
        if (table->marked & WEAK_KEYS) clear_keys(visitor, table);
        table->marked &= HAS_FINALIZER;
        table->gclist = NULL;
    }
}

void process_weak_tables(Heap *heap, tn_visitor *visitor, tn_weak_phase phase) {
    (phase == TN_WEAK_MARK ? mark : phase == TN_WEAK_CLEAR ? clear : sweep)(heap, visitor);
}
