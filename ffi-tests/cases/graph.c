/* Threads build and rewire one random graph, which is checked against its shadow as they go and in
 * full after each round. Thread timing is not repeatable. */
#include "model.h"

enum { THREADS = 4, LOCALS = 24, EXCHANGE_SLOTS = 512, LEAST_CYCLES = 5 };

/* The vector through which threads share objects, and a tree for each thread that is hoarding. */
static edge globals[1 + THREADS];
static edge *const exchange = &globals[0], *const hoards = &globals[1];

static struct {
    uint64_t seed;
    size_t size;   /* What each thread allocates. */
    bool hoarding; /* Whether all of that stays live. */
} plan;

/* A trace callback would keep G1 from marking snapshots. */
static bool has_callbacks(void) { return !(current_case->flags & ON_G1); }

static edge new_random_node(const edge *referent) {
    static const kind common[] = {RECORD, RECORD, RECORD,  RECORD, ALIGNED,
                                  VECTOR, VALUES, STRUCTS, DATA,   EXTERNAL};
    size_t rarity = random_below(2000);
    if (rarity % 50 == 48) return new_node(IMMOVABLE, 0);
    if (rarity % 25 == 22 && referent->target)
        return new_watcher(random_below(2) ? TN_WEAK : TN_EPHEMERON, referent);
    size_t longest = rarity < 2 ? 12000 : rarity < 20 ? 600 : 6;
    kind usual = common[random_below(COUNT(common) - !has_callbacks())];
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
    size_t dice = random_below(40000);
    if (dice == 0) collect_full();
    else if (dice < 4) collect_young();
    /* The explicit collections leave eden seldom full, so allocation alone moves few cycles on. */
    else if (dice < 24 && cycling_back_to_back()) tn_collect_step(mutator, 100);
    else if (dice < 100) tn_call_blocking(mutator, do_nothing, NULL);
    else if (dice < 2000) run_finalizers();
}

static void mutate(edge *locals) {
    for (size_t allocated = 0; allocated < plan.size;) {
        edge made = new_random_node(&locals[random_below(LOCALS)]);
        if (random_below(100) == 0) await_death(made, random_below(2));
        allocated += node_size(made.target);
        write_any_slot(made, locals[random_below(LOCALS)]);
        locals[random_below(LOCALS)] = made;
        FOR(i, 4) rewire(locals);
        interrupt_now_and_then();
    }
}

/* Hangs short chains from a vector, which gives helper threads work to steal. */
static void hoard(edge *locals, edge *tree) {
    enum { CHAINS = 256 };
    *tree = new_node(VECTOR, CHAINS);
    for (size_t allocated = 0, i = 0; allocated < plan.size; i++) {
        edge made = new_node(i % 5 ? RECORD : ALIGNED, 0), rest = read_slot(*tree, i % CHAINS);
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

static void play_round(size_t thread) {
    seed_random(plan.seed + thread);
    edge locals[LOCALS] = {0};
    void *slots[LOCALS];
    FOR(i, LOCALS) slots[i] = &locals[i].word;

    /* Each precise thread has its own kind of root. */
    int way = current_case->flags & PRECISE ? (int)thread : -1;
    tn_frame frame;
    tn_frame_push(mutator, &frame, slots, way == 0 ? LOCALS : 0);
    if (way == 1) FOR(i, LOCALS) CHECK(tn_thread_root_add(mutator, slots[i], 1, "local"));
    if (way == 2) tn_thread_set_scanner(mutator, scan_locals, locals);
    if (way == 3) tn_thread_set_scanner(mutator, scan_locals_ambiguously, locals);

    if (plan.hoarding) hoard(locals, &hoards[thread]);
    else mutate(locals);

    if (way == 1) FOR(i, LOCALS) CHECK(tn_thread_root_remove(mutator, slots[i]));
    tn_thread_set_scanner(mutator, NULL, NULL);
    tn_frame_pop(&frame);
}

static void run_round(size_t size, bool hoarding) {
    plan.seed = random_below(1ul << 32);
    plan.size = size / THREADS;
    plan.hoarding = hoarding;
    run_threads(play_round, THREADS);
    run_finalizers();
    if (hoarding) {
        collect_young();
        CHECK_THAT(check_graph(globals, COUNT(globals), SIZE_MAX), >=, size);
        memset(hoards, 0, THREADS * sizeof *hoards);
    }
    CHECK_THAT(check_graph(globals, COUNT(globals), MIB), >, node_size(exchange->target));
}

static void start_graph(void) {
    seed_case();
    define_model_klasses(has_callbacks());
    FOR(i, COUNT(globals)) CHECK(tn_root_add(heap, &globals[i].word, 1, "graph"));
    *exchange = new_node(VECTOR, EXCHANGE_SLOTS);
}

/* Fills old with garbage behind the promotion guarantee's back, and then promotes. */
static void overflow_old(void) {
    collect_full();
    run_finalizers();
    collect_full();
    size_t room = stats().old_capacity - stats().old_used;
    void *ballast = encode(new_array(bytes_klass, room - MIB), 0);
    TN_ROOTS(mutator, &ballast);
    collect_full();
    ballast = NULL;
    run_round(4 * MIB, true);
}

/* Full collections cut cycles short at random, so the number of rounds varies. */
static void run_until_cycles_have_finished(void) {
    for (size_t rounds = 0; stats().cycles < LEAST_CYCLES || (is_g1() && stats().mixed_collections < LEAST_CYCLES); rounds++) {
        CHECK_THAT(rounds, <, 100);
        run_round(4 * MIB, false);
    }
}

static void run_graph(void) {
    start_graph();
    if (stressed()) {
        FOR(i, 2) run_round(MIB / 2, false);
        if (has_cycles()) CHECK(stats().cycles_started);
        return;
    }
    run_round(MIB, false);
    if (moves()) overflow_old();
    FOR(i, 3) run_round(4 * MIB, false);
    run_round(5 * MIB, true);
    run_round(3 * MIB, false);
    if (cycling_back_to_back()) run_until_cycles_have_finished();
    collect_full();
    check_graph(globals, COUNT(globals), MIB);

    tn_stats end = stats();
    CHECK(end.full_collections);
    CHECK_EQ(end.young_collections > 0, has_generations());
    CHECK_EQ(end.compactions > 0, moves());
    if (current_case->flags & NO_ADAPTING && !has_cycles()) CHECK(end.promotion_failures);
    if (configured("ParallelGCThreads")) CHECK(end.worker_threads);
}

#define GRAPH(name, flags, values, tuning)                                               \
    TEST(name, flags, .encoding = &values, .options = "-Xmx16m", .generations = tuning, \
         .stress = 150) {                                                                \
        run_graph();                                                                     \
    }

#define FIXED "-Xms16m -Xmn6m "

GRAPH(precise_raw, EXACT, raw_pointers, FIXED)
GRAPH(precise_low_tags, COLLECTS | PRECISE, low_tags, "")
GRAPH(precise_nan_boxes, EXACT, nan_boxes, FIXED "-XX:MaxTenuringThreshold=1 -XX:-UseTLAB")
GRAPH(precise_displaced, COLLECTS | PRECISE, displaced, "-XX:PretenureSizeThreshold=512")
GRAPH(conservative_raw, COLLECTS, raw_pointers, "")
GRAPH(conservative_low_tags, COPYING, low_tags, FIXED "-XX:MaxTenuringThreshold=0")
GRAPH(conservative_nan_boxes, COLLECTS, nan_boxes, "-Xmn1m")
GRAPH(conservative_displaced, COPYING, displaced, FIXED)
GRAPH(snapshot_precise_raw, ON_G1 | EXACT, raw_pointers, FIXED)
GRAPH(snapshot_precise_displaced, ON_G1 | PRECISE, displaced, "-XX:PretenureSizeThreshold=512")
GRAPH(snapshot_conservative_low_tags, ON_G1, low_tags, "")
GRAPH(snapshot_conservative_nan_boxes, ON_G1, nan_boxes, "-Xmn1m")

TEST(a_graph_with_room_to_spare, ANY) {
    start_graph();
    run_round(2 * MIB, false);
}
