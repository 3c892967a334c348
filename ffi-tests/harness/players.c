#include "players.h"

enum { LOCALS = 24 };

/* The vector through which threads share objects, and a tree for each thread that is hoarding. */
static edge globals[1 + MOST_PLAYERS];
static edge *const exchange = &globals[0], *const hoards = &globals[1];

static callbacks tracing;
static round_plan plan;
static uint64_t round_seed;

static edge new_random_node(const edge *referent) {
    static const kind common[] = {RECORD, RECORD, RECORD,  RECORD, ALIGNED,
                                  VECTOR, VALUES, STRUCTS, DATA,   EXTERNAL};
    size_t rarity = random_below(2000);
    if (rarity % 50 == 48) return new_node(IMMOVABLE, 0);
    if (rarity % 25 == 22 && referent->target)
        return new_watcher(random_below(2) ? TN_REF_WEAK : TN_REF_EPHEMERON, referent);
    size_t longest = rarity < 2 ? 12000 : rarity < 20 ? 600 : 6;
    kind usual = common[random_below(COUNT(common) - (tracing == NO_CALLBACKS))];
    return new_node(rarity % 50 == 49 ? WIDE : usual, random_below(longest));
}

static void write_any_slot(edge holder, edge value) {
    size_t count = slot_count(holder.target);
    if (random_below(8) == 0) value = decoy_for(holder, value);
    if (count) write_slot(holder, random_below(count), value);
}

static edge read_any_slot(edge holder) {
    size_t count = slot_count(holder.target);
    return count ? read_slot(holder, random_below(count)) : (edge){0};
}

static void rewire(edge *locals) {
    edge *one = &locals[random_below(LOCALS)], other = locals[random_below(LOCALS)];
    if (!one->target) {
        *one = read_any_slot(*exchange);
        return;
    }
    switch (random_below(13)) {
    case 0: write_any_slot(*exchange, *one); break;
    case 1: *one = read_any_slot(*exchange); break;
    case 2:
    case 3: *one = read_any_slot(*one); break;
    case 4: write_run(*one, other); break;
    case 5: hash_node(*one); break;
    case 6: change_host_bits(*one); break;
    case 7: tn_safepoint(mutator); break;
    case 8: locals[random_below(LOCALS)] = read_referent(*one); break;
    default: write_any_slot(*one, other);
    }
}

static void *do_nothing(void *argument) { return argument; }

static void interrupt_now_and_then(void) {
    size_t dice = plan.explicit_interval ? random_below(plan.explicit_interval) : SIZE_MAX;
    if (dice == 0) collect_full();
    else if (dice < 4) collect_young();
    dice = random_below(2000);
    if (dice == 0 && plan.stepping) tn_collect_step(mutator, 100);
    else if (dice < 5) tn_call_blocking(mutator, do_nothing, NULL);
    else if (dice < 100) run_finalizers();
}

/* What a thread holds through the heap's tables alone. */
typedef struct {
    tn_handle *handle;
    shadow *in_handle;
    /* A word on the stack would pin the object too. */
    uintptr_t hidden_word;
    shadow *pinned;
} holdings;

static void swap_with_handle(holdings *held, edge *local) {
    edge before = {tn_handle_get(held->handle), held->in_handle};
    tn_handle_set(held->handle, local->word);
    held->in_handle = local->target;
    *local = before;
}

static void swap_with_pinned(holdings *held, edge *local) {
    edge before = {held->pinned ? (void *)~held->hidden_word : NULL, held->pinned};
    if (local->target) CHECK(tn_pin(mutator, checked_node(*local)));
    if (before.target) CHECK(tn_unpin(mutator, checked_node(before)));
    held->hidden_word = ~(uintptr_t)local->word;
    held->pinned = local->target;
    *local = before;
}

static void mutate(edge *locals) {
    holdings held = {.handle = tn_handle_new(mutator, NULL)};
    for (size_t allocated = 0; allocated < plan.size / plan.threads;) {
        edge made = new_random_node(&locals[random_below(LOCALS)]);
        if (!made.target) break;
        if (random_below(100) == 0) await_death(made, random_below(2));
        allocated += node_size(made.target);
        write_any_slot(made, locals[random_below(LOCALS)]);
        locals[random_below(LOCALS)] = made;
        FOR(i, 4) rewire(locals);
        if (random_below(500) == 0) swap_with_handle(&held, &locals[random_below(LOCALS)]);
        if (random_below(500) == 0) swap_with_pinned(&held, &locals[random_below(LOCALS)]);
        interrupt_now_and_then();
    }
    swap_with_pinned(&held, &(edge){0});
    tn_handle_free(mutator, held.handle);
}

/* Hangs short chains from a vector, which gives helper threads work to steal. */
static void hoard(edge *locals, edge *tree) {
    enum { CHAINS = 256 };
    *tree = new_node(VECTOR, CHAINS);
    for (size_t allocated = 0, i = 0; tree->target && allocated < plan.size / plan.threads; i++) {
        edge made = new_node(i % 5 ? RECORD : ALIGNED, 0), rest = read_slot(*tree, i % CHAINS);
        if (!made.target) break;
        allocated += node_size(made.target);
        write_slot(made, 0, rest);
        write_slot(*tree, i % CHAINS, made);
        if (i % 16) continue;
        write_slot(made, 1, locals[random_below(LOCALS)]);
        hash_node(made);
        rewire(locals);
    }
}

static void scan_locals(tn_visitor *visitor, void *locals) {
    FOR(i, LOCALS) tn_visit(visitor, &((edge *)locals)[i].word);
}

static void scan_locals_ambiguously(tn_visitor *visitor, void *locals) {
    tn_visit_ambiguous(visitor, locals, LOCALS * sizeof(edge));
}

static void play(size_t thread) {
    seed_random(round_seed + thread);
    edge locals[LOCALS] = {0};
    void *slots[LOCALS];
    FOR(i, LOCALS) slots[i] = &locals[i].word;

    /* Each precise thread has its own kind of root. */
    int way = current_case->flags & PRECISE ? (int)((round_seed + thread) % 4) : -1;
    tn_frame frame;
    tn_frame_push(mutator, &frame, slots, way == 0 ? LOCALS : 0);
    if (way == 1) FOR(i, LOCALS) CHECK(tn_thread_root_add(mutator, slots[i], 1, "local"));
    if (way == 2) tn_thread_set_scan_hook(mutator, scan_locals, locals);
    if (way == 3) tn_thread_set_scan_hook(mutator, scan_locals_ambiguously, locals);

    if (plan.hoarding) hoard(locals, &hoards[thread]);
    else mutate(locals);

    if (way == 1) FOR(i, LOCALS) CHECK(tn_thread_root_remove(mutator, slots[i]));
    tn_thread_set_scan_hook(mutator, NULL, NULL);
    tn_frame_pop(&frame);
}

void start_graph(size_t shared_slots, callbacks chosen) {
    define_model_klasses(tracing = chosen);
    FOR(i, COUNT(globals)) CHECK(tn_root_add(heap, &globals[i].word, 1, "graph"));
    *exchange = new_node(VECTOR, shared_slots);
    CHECK(exchange->target);
}

size_t trim_graph(size_t kept) { return check_graph(globals, COUNT(globals), kept); }

round_outcome play_round(round_plan given) {
    plan = given;
    round_seed = random_below(1ul << 32);
    run_threads(play, plan.threads);
    run_finalizers();
    size_t smallest_refusal = take_smallest_refusal();
    if (plan.hoarding) {
        collect_young();
        CHECK_THAT(trim_graph(SIZE_MAX), >=, smallest_refusal ? 0 : plan.size);
        /* What the cut leaves of the trees is old data for later rounds to rewire. */
        FOR(i, plan.threads) write_any_slot(*exchange, hoards[i]);
        memset(hoards, 0, MOST_PLAYERS * sizeof *hoards);
    }
    return (round_outcome){trim_graph(plan.kept), smallest_refusal};
}
