/* Takes the dead out of Lua's lists and tables, in TN_WEAK_SWEEP, while they can still be read.
 * A young collection looks only at what was added since the collection before. */
#include "port.h"

#include "lstring.h"

/* Newest first, so that each dead string is at the head of its chain or close to it. Survivors
 * have been promoted by now, so their headers tell them apart. */
static void sweep_young_strings(Heap *heap) {
    stringtable *table = &heap->g->strt;
    for (void **at = heap->young_strings.top; at-- > heap->young_strings.start;) {
        if (at - heap->young_strings.start >= 2 * LOOKAHEAD) {
            __builtin_prefetch(at[-2 * LOOKAHEAD]);
            __builtin_prefetch(&table->hash[lmod(((TString *)at[-LOOKAHEAD])->hash, table->size)]);
        }
        if (!tn_is_old(*at)) luaS_remove(heap->running, *at);
    }
}

static void sweep_all_strings(tn_visitor *visitor, stringtable *table) {
    for (int i = 0; i < table->size; i++) {
        if (i + 2 * LOOKAHEAD < table->size) {
            __builtin_prefetch(table->hash[i + 2 * LOOKAHEAD]);
            TString *soon = table->hash[i + LOOKAHEAD];
            if (soon) __builtin_prefetch(soon->u.hnext);
        }
        for (TString **link = &table->hash[i]; *link;) {
            if (tn_survives(visitor, link)) {
                link = &(*link)->u.hnext;
            } else {
                *link = (*link)->u.hnext;
                table->nuse--;
            }
        }
    }
}

static void sweep_strings(Heap *heap, tn_visitor *visitor, bool young) {
    global_State *g = heap->g;
    if (young)
        sweep_young_strings(heap);
    else
        sweep_all_strings(visitor, &g->strt);
    /* With its end drawn in too, make_room_for_string hears of each doubling. */
    List *strings = &heap->young_strings;
    strings->top = strings->end = strings->start;
    for (int row = 0; row < STRCACHE_N; row++)
        for (TString **entry = g->strcache[row]; entry < g->strcache[row] + STRCACHE_M; entry++)
            if (!survives(visitor, obj2gco(*entry), (*entry)->tt)) *entry = g->memerrmsg;
}

/* A dead coroutine's stack goes with it, so the upvalues that outlive it are closed. */
static void sweep_upvalue_owners(Heap *heap, tn_visitor *visitor, lua_State *thread) {
    for (lua_State *next; thread; thread = next) {
        next = thread->twups;
        thread->twups = thread;
        if (!thread->openupval) continue;
        if (survives(visitor, obj2gco(thread), LUA_VTHREAD)) {
            thread->twups = heap->old_twups;
            heap->old_twups = thread;
            continue;
        }
        for (UpVal *upvalue = thread->openupval, *after; upvalue; upvalue = after) {
            after = upvalue->u.open.next;
            upvalue->u.value = *upvalue->v.p;
            upvalue->v.p = &upvalue->u.value;
        }
    }
}

static void free_vectors(lua_State *L, Proto *prototype) {
#define FREE(vector) luaM_freearray(L, prototype->vector, (size_t)prototype->size##vector)
    FREE(code), FREE(k), FREE(p), FREE(upvalues), FREE(locvars), FREE(lineinfo), FREE(abslineinfo);
#undef FREE
}

/* With no visitor, none survives. */
static void sweep_prototypes(Heap *heap, tn_visitor *visitor, GCObject **list) {
    GCObject *next = *list;
    *list = NULL;
    for (GCObject *o; (o = next);) {
        next = gco2p(o)->gclist;
        if (visitor && survives(visitor, o, LUA_VPROTO)) {
            gco2p(o)->gclist = heap->old_prototypes;
            heap->old_prototypes = o;
        } else {
            free_vectors(heap->g->mainthread, gco2p(o));
        }
    }
}

void free_prototypes(Heap *heap) {
    sweep_prototypes(heap, NULL, &heap->old_prototypes);
    sweep_prototypes(heap, NULL, &heap->young_prototypes);
}

void sweep_lists(Heap *heap, tn_visitor *visitor, bool young) {
    sweep_strings(heap, visitor, young);
    if (!young) {
        lua_State *old = heap->old_twups;
        heap->old_twups = NULL;
        sweep_upvalue_owners(heap, visitor, old);
        sweep_prototypes(heap, visitor, &heap->old_prototypes);
    }
    sweep_upvalue_owners(heap, visitor, heap->g->twups);
    heap->g->twups = NULL;
    sweep_prototypes(heap, visitor, &heap->young_prototypes);
    for (GCObject **link = &heap->oversized; *link;) {
        if (survives(visitor, *link, LUA_VTHREAD))
            link = &gco2th(*link)->gclist;
        else
            *link = gco2th(*link)->gclist;
    }
    memset(&heap->spare, 0, sizeof heap->spare);
}
