/* The heap's life, and when it is collected.
 *
 * Allocation never collects. Tenure says that a collection is due, and the next luaC_checkGC runs
 * it. Only an allocation that fails collects on the spot, as in stock Lua. */
#include "port.h"

#include <stdio.h>
#include <stdlib.h>

#include "ldo.h"
#include "lstring.h"

/* Lua holds raw addresses, and anchors all that it uses. It also keeps addresses in dead keys and
 * in storage, where the verifier should not take them for forgotten references. */
#define OPTIONS "-XX:-MoveObjects -XX:-ConservativeStacks -XX:-VerifyReferenceMaps"

/* Lua programs count on all garbage being found in time, even if none is being promoted. So the
 * whole heap is collected once this many times its size has been allocated, at the default pause. */
#define FULL_INTERVAL 16
#define LEAST_FULL_INTERVAL ((size_t)4 << 20)

#define FINALIZER_BATCH 64

#define LEAST_STRING_BUDGET 4096
/* Each new string can pay for a young collection to read or promote this many words. */
#define WORDS_PER_STRING 4

typedef enum { DUE, WHOLE_HEAP, EXPLICIT, EMERGENCY, AMONG_FINALIZERS } Reason;

static void note_due(void *data) {
    Heap *heap = data;
    heap->is_over_budget = true;
    make_collection_due(heap->g);
}

static void weak_hook(tn_visitor *visitor, tn_weak_phase phase, bool young, void *data) {
    Heap *heap = data;
    if (!tn_heap_is_tracing(heap->tenure)) return;
    List *stores = &heap->stores;
    if (young) tn_visit_range(visitor, stores->start, (size_t)(stores->top - stores->start));
    stores->top = stores->start;
    process_weak_tables(heap, visitor, phase);
    if (phase == TN_WEAK_SWEEP) sweep_lists(heap, visitor, young);
}

/* Gives the reason if it fails. */
static const char *start_tenure(Heap *heap) {
    if (!(heap->tenure = tn_heap_new(OPTIONS))) return tn_last_error();
    if (tn_heap_marks_concurrently(heap->tenure))
        return "a collector that marks concurrently would lose objects: Lua's barriers come after "
               "the store, and tell only of young values. Use -XX:+UseParallelGC, "
               "-XX:+UseSerialGC or -XX:+UseMarkSweepGC";
    if (!(heap->mutator = tn_attach_shared(heap->tenure)) || !define_klasses(heap))
        return tn_last_error();
    tn_heap_set_due_hook(heap->tenure, note_due, heap);
    tn_heap_set_scan_hook(heap->tenure, scan_roots, heap);
    tn_heap_set_weak_hook(heap->tenure, weak_hook, heap);
    heap->outside_owner = tn_alloc(heap->mutator, heap->storage[1]);
    return heap->outside_owner ? NULL : tn_last_error();
}

/* lua_newstate can only give NULL, so the reason goes to standard error. */
void open_heap(lua_State *L) {
    Heap *heap = calloc(1, sizeof *heap);
    if (!heap) luaM_error(L);
    heap->g = G(L);
    heap->string_budget = LEAST_STRING_BUDGET;
    const char *failure = start_tenure(heap);
    if (failure) {
        fprintf(stderr, "Lua cannot start on Tenure: %s\n", failure);
        tn_heap_free(heap->tenure);
        free(heap);
        luaM_error(L);
    }
    G(L)->HEAP_FIELD = (GCObject *)heap;
    /* The size of the state itself, which the heap does not count. */
    G(L)->GCestimate = gettotalbytes(G(L));
}

void luaC_freeallobjects(lua_State *L) {
    global_State *g = G(L);
    Heap *heap = heap_of(L);
    if (!heap) return;
    g->gcstp = GCSTPCLS;
    tn_finalizers_queue_all(heap->mutator);
    if (completestate(g)) run_finalizers(L, SIZE_MAX);
    free_prototypes(heap);
    /* lua_close frees these two next, when the heap will be gone. */
    luaM_freearray(L, g->strt.hash, (size_t)g->strt.size);
    g->strt.hash = NULL;
    L->stack.p = NULL;
    g->totalbytes = (l_mem)g->GCestimate - g->GCdebt;
    tn_heap_free(heap->tenure);
    free(heap->young_strings.start);
    free(heap->stores.start);
    free(heap);
}

static void shrink_stacks(Heap *heap) {
    while (heap->oversized) {
        lua_State *thread = gco2th(heap->oversized);
        heap->oversized = thread->gclist;
        thread->marked &= (lu_byte)~OVERSIZED;
        touch_thread(thread);
        luaD_shrinkstack(thread);
    }
}

/* Dead strings lengthen the string table's chains until a collection, and each link is a cache
 * miss. So new strings have a budget, as small as keeps the pauses cheap, and the table is kept
 * about half empty. It is sized for the strings before a collection, not for the survivors. */
static void fit_strings(lua_State *L, int strings_before, size_t words_traced) {
    global_State *g = G(L);
    Heap *heap = heap_of(L);
    size_t budget = words_traced / WORDS_PER_STRING;
    if (budget < (size_t)g->strt.nuse / 2) budget = (size_t)g->strt.nuse / 2;
    heap->string_budget = budget < LEAST_STRING_BUDGET ? LEAST_STRING_BUDGET : budget;

    int size = g->strt.size;
    while (size > MINSTRTABSIZE && strings_before < size / 16) size /= 2;
    if (strings_before > size / 2 && size < MAX_INT / 4) size *= 2;
    g->gcstopem = 1;
    if (size != g->strt.size) luaS_resize(L, size);
    g->gcstopem = 0;
}

static size_t allocated_since_full(Heap *heap) {
    size_t total = gettotalbytes(heap->g);
    return heap->since_full + (total > heap->after_last ? total - heap->after_last : 0);
}

/* Returns false if collecting is futile, by UseGCOverheadLimit. */
static bool collect(lua_State *L, Reason reason) {
    global_State *g = G(L);
    Heap *heap = heap_of(L);
    int strings_before = g->strt.nuse;
    bool is_worthwhile = true;
    heap->since_full = allocated_since_full(heap);
    heap->running = L;
    heap->long_scans = heap->new_resources = 0;
    heap->is_over_budget = false;
    close_store_log(heap, reason != EXPLICIT);
    if (reason == EXPLICIT)
        tn_collect(heap->mutator, TN_COLLECT_FULL);
    else
        is_worthwhile = tn_collect_due(heap->mutator, reason == DUE || reason == AMONG_FINALIZERS
                                                          ? TN_COLLECT_YOUNG
                                                          : TN_COLLECT_FULL);
    heap->running = NULL;
    touch_thread(L);
    report_outside(heap, 0);

    tn_stats stats = tn_heap_stats(heap->tenure);
    g->GCdebt = 0;
    g->totalbytes = (l_mem)(heap->after_last = g->GCestimate + stats.used + heap->outside);
    tn_stats before = heap->stats;
    heap->stats = stats;
    if (stats.full_collections != before.full_collections) {
        heap->after_full = heap->after_last;
        heap->since_full = 0;
    }
    if (reason == EMERGENCY) {
        if (stats.pending_finalizers) make_collection_due(g);
        return is_worthwhile;
    }
    shrink_stacks(heap);
    fit_strings(L, strings_before, heap->long_scans + (stats.promoted - before.promoted) / 8);
    if (reason == AMONG_FINALIZERS || !stats.pending_finalizers || !luaD_checkminstack(L))
        return is_worthwhile;
    /* No collection starts inside a finalizer, so what they allocate is collected between them. */
    for (size_t left = stats.pending_finalizers; left;) {
        size_t batch = left < FINALIZER_BATCH ? left : FINALIZER_BATCH;
        run_finalizers(L, batch);
        left -= batch;
        if (left && heap->is_over_budget && gcrunning(g)) {
            collect(L, AMONG_FINALIZERS);
            if (!luaD_checkminstack(L)) break;
        }
    }
    return is_worthwhile;
}

/* Says whether the allocation that failed is worth another try. */
bool collect_in_emergency(lua_State *L) {
    global_State *g = G(L);
    if (!completestate(g) || g->gcstopem) return false;
    bool is_worthwhile = collect(L, EMERGENCY);
    /* lua_newthread leaves its thread on top, and gives it a stack with no lock. */
    if (ttisthread(s2v(L->top.p - 1))) touch_thread(thvalue(s2v(L->top.p - 1)));
    return is_worthwhile;
}

void luaC_fullgc(lua_State *L, int emergency) {
    heap_of(L)->step_credit = 0;
    collect(L, emergency ? EMERGENCY : EXPLICIT);
}

/* collectgarbage("step") earns credit at the rate at which stock Lua would work. The step that
 * would have finished a cycle there runs a whole collection here. */
static bool step_ends_cycle(Heap *heap, size_t debt) {
    global_State *g = heap->g;
    size_t size = gettotalbytes(g);
    if (isdecGCmodegen(g)) {
        heap->step_credit += debt ? debt : size;
        size = size / 100 * g->genminormul;
    } else {
        size_t basic = (size_t)1 << (g->gcstepsize < 40 ? g->gcstepsize : 40);
        heap->step_credit += (debt + basic) * (size_t)(getgcparam(g->gcstepmul) | 1);
    }
    if (heap->step_credit < size) return false;
    heap->step_credit = 0;
    return true;
}

void luaC_step(lua_State *L) {
    global_State *g = G(L);
    Heap *heap = heap_of(L);
    size_t debt = (size_t)g->GCdebt;
    luaE_setdebt(g, 0);
    if (!gcrunning(g)) return;
    /* Steps are whole kilobytes, so an odd debt has come from make_collection_due. */
    bool is_due = debt & 1, ends_cycle = debt != 1 && step_ends_cycle(heap, debt);
    size_t pause = (size_t)getgcparam(g->gcpause);
    size_t interval = heap->after_full * FULL_INTERVAL / LUAI_GCPAUSE * (pause < 100 ? 100 : pause);
    if (interval < LEAST_FULL_INTERVAL) interval = LEAST_FULL_INTERVAL;
    if (is_due || ends_cycle) {
        bool whole = (ends_cycle && !isdecGCmodegen(g)) || allocated_since_full(heap) > interval;
        collect(L, whole ? WHOLE_HEAP : DUE);
    }
    g->gcstate = ends_cycle ? GCSpause : GCSpropagate;
}
