/* Takes the place of lgc.h, and redirects two of lmem.h's macros. The compiler includes it ahead
 * of each file of Lua's core. docs/porting.md explains the design. */
#ifndef PORT_H
#define PORT_H

#define lgc_h
#define LUA_CORE

/* Stacks take no barrier. But C code locks a thread before it changes the stack, and again on
 * each return to Lua, so that is where a thread is logged. */
#define lua_lock(L) touch_thread(L)
#define lua_unlock(L) ((void)0)
#define luai_threadyield(L) ((void)0)

#include "lprefix.h"

#include "heap.h"

/* ---- The fields of global_State that lapi.c and lstate.c manage ---- */

enum { GCSpropagate, GCSpause };
enum { GCSTPUSR = 1, GCSTPGC = 2, GCSTPCLS = 4 };
enum { LUAI_GCPAUSE = 200, LUAI_GCMUL = 100, LUAI_GCSTEPSIZE = 13 };
enum { LUAI_GENMAJORMUL = 100, LUAI_GENMINORMUL = 20 };

#define gcrunning(g) (!(g)->gcstp)
#define isdecGCmodegen(g) ((g)->gckind == KGC_GEN)
#define luaC_changemode(L, mode) ((void)(G(L)->gckind = (mode)))
/* Percentages are kept in a byte, in fours. */
#define getgcparam(field) (4 * (field))
#define setgcparam(field, percent) ((field) = (percent) / 4)

/* ---- Colours. Nothing is dead between collections, and white means young. ---- */

#define WHITE0BIT 0
#define bitmask(bit) (1 << (bit))
#define luaC_white(g) 0
#define iswhite(o) (!tn_is_old(header_of((GCObject *)(o))))
#define isdead(g, o) 0
#define changewhite(o) ((void)0)
#define nw2black(o) ((void)0)

/* ---- Collections ---- */

#define luaC_condGC(L, before, after)       \
    {                                       \
        if (l_unlikely(G(L)->GCdebt > 0)) { \
            before;                         \
            luaC_step(L);                   \
            after;                          \
        }                                   \
    }
#define luaC_checkGC(L) luaC_condGC(L, (void)0, (void)0)
#define luaC_fix(L, o) ((void)tn_handle_new(heap_of(L)->mutator, header_of(o)))

LUAI_FUNC void luaC_step(lua_State *L);
LUAI_FUNC void luaC_fullgc(lua_State *L, int emergency);
LUAI_FUNC void luaC_checkfinalizer(lua_State *L, GCObject *o, Table *metatable);
LUAI_FUNC void luaC_freeallobjects(lua_State *L);

/* ---- Barriers ---- */

LUAI_FUNC void log_store(lua_State *L, GCObject *holder, GCObject *value);
LUAI_FUNC void log_thread(lua_State *L);

/* A holder is never a string or a thread, which leaves one kind whose header is not its start. */
TN_INLINE bool is_watched(GCObject *holder) {
    const tn_header *header = (tn_header *)holder - (holder->tt == LUA_VUSERDATA);
    return header->mark & TN_WATCHED;
}

#define luaC_objbarrier(L, p, o) \
    (l_unlikely(is_watched(obj2gco(p))) ? log_store(L, obj2gco(p), obj2gco(o)) : (void)0)
#define luaC_barrier(L, p, v) (iscollectable(v) ? luaC_objbarrier(L, p, gcvalue(v)) : (void)0)
#define luaC_barrierback luaC_barrier

TN_INLINE void touch_thread(lua_State *L) {
    if (l_unlikely(L->marked & UNTOUCHED)) log_thread(L);
}

/* ---- Allocation ---- */

#include "allocate.h"

#define luaC_newobj(L, tag, size) new_object(L, tag, size)
#define luaC_newobjdt(L, tag, size, offset) new_thread(L)

/* Table parts, stacks and call frames are storage in the heap. The rest stays with lua_Alloc. */
#undef luaM_newvector
#define luaM_newvector(L, count, type)                                                \
    ((type *)_Generic((type *)0, Node *: new_nodes, StackValue *: new_stack, default: \
                          new_outside)(L, (count) * sizeof(type)))

#undef luaM_reallocvector
#ifdef COMPILING_ltable
/* Its one use there is on a table's `array` field, which gives away the table. */
#define luaM_reallocvector(L, field, old_count, count, type)                      \
    resize_array(L, (Table *)((char *)&(field) - offsetof(Table, array)),         \
                 (old_count) * sizeof(type), (count) * sizeof(type))
#else
#define luaM_reallocvector(L, vector, old_count, count, type)                                  \
    ((type *)_Generic((type *)0, CallInfo *: resize_storage, StackValue *: resize_storage,     \
                      default: luaM_realloc_)(L, vector, (size_t)(old_count) * sizeof(type),   \
                                              (size_t)(count) * sizeof(type)))
#endif

#endif
