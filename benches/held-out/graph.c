/* A directed graph full of cycles, whose vertices and edges are replaced while searches run over
 * it. Most of the work is near a focus that sweeps the graph, and the rest is anywhere. */
#include "bench.h"
#include "bytes.h"

enum { VERTICES = 120000, STEPS = 240000, DEGREE = 4, NEARBY = 256, SEARCH_VISITS = 32 };
enum { OUT, IN };

/* Is on the OUT list of end[OUT], and on the IN list of end[IN]. */
typedef struct edge {
    OBJECT_HEADER;
    struct vertex *end[2];
    struct edge *next[2], *previous[2];
    uint64_t weight;
} edge;
LAYOUT(edge, offsetof(edge, end[OUT]), offsetof(edge, end[IN]), offsetof(edge, next[OUT]),
       offsetof(edge, next[IN]), offsetof(edge, previous[OUT]), offsetof(edge, previous[IN]));

typedef struct vertex {
    OBJECT_HEADER;
    edge *first[2];
    bytes *label;
    uint64_t last_search;
} vertex;
LAYOUT(vertex, offsetof(vertex, first[OUT]), offsetof(vertex, first[IN]), offsetof(vertex, label));

typedef struct {
    ARRAY_HEADER;
    vertex *at[];
} vertices;
ARRAY_LAYOUT(vertices);

/* An entry in a search's queue. */
typedef struct visit {
    OBJECT_HEADER;
    struct visit *next;
    vertex *place;
    uint64_t distance;
} visit;
LAYOUT(visit, offsetof(visit, next), offsetof(visit, place));

static vertex *new_vertex(mutator *self, uint64_t *random) {
    size_t length = random_size(random, 8, 4);
    bytes *label = repeated_byte(self, length, random_bits(random));
    vertex *made = NEW(self, vertex);
    made->label = label;
    return made;
}

static void add_edge(mutator *self, vertex *from, vertex *to, uint64_t weight) {
    edge *added = NEW(self, edge);
    added->end[OUT] = from;
    added->end[IN] = to;
    added->weight = weight;
    for (int side = OUT; side <= IN; side++) {
        edge *next = added->next[side] = added->end[side]->first[side];
        if (next) STORE(self, next, previous[side], added);
        STORE(self, added->end[side], first[side], added);
    }
}

static void remove_edge(mutator *self, edge *removed) {
    for (int side = OUT; side <= IN; side++) {
        edge *next = removed->next[side], *previous = removed->previous[side];
        if (next) STORE(self, next, previous[side], previous);
        if (previous)
            STORE(self, previous, next[side], next);
        else
            STORE(self, removed->end[side], first[side], next);
    }
    FREE(removed);
}

static size_t place_near(const vertices *graph, size_t place, uint64_t *random) {
    bool is_far = random_below(random, 16) == 0;
    return (place + random_below(random, is_far ? LENGTH(graph) : NEARBY)) % LENGTH(graph);
}

static void link_to_nearby(mutator *self, vertices *graph, size_t place, int side,
                           uint64_t *random) {
    vertex *ends[2];
    ends[side] = graph->at[place];
    ends[!side] = graph->at[place_near(graph, place + LENGTH(graph) - side * NEARBY, random)];
    add_edge(self, ends[OUT], ends[IN], random_below(random, 100));
}

static void replace_vertex(mutator *self, vertices *graph, size_t place, uint64_t *random) {
    vertex *old = graph->at[place];
    for (int side = OUT; side <= IN; side++)
        while (old->first[side]) remove_edge(self, old->first[side]);
    FREE(old->label);
    FREE(old);
    STORE(self, graph, at[place], new_vertex(self, random));
    for (int i = 0; i < 2 * DEGREE; i++) link_to_nearby(self, graph, place, i % 2, random);
}

static visit *new_visit(mutator *self, vertex *place, uint64_t distance, uint64_t search) {
    visit *made = NEW(self, visit);
    made->place = place;
    made->distance = distance;
    place->last_search = search;
    return made;
}

/* Breadth first, to the nearest few vertices. */
static uint64_t search_from(mutator *self, vertex *start, uint64_t search) {
    visit *head = new_visit(self, start, 0, search), *tail = head;
    uint64_t total = 0;
    for (int visits = 1; head;) {
        for (edge *out = head->place->first[OUT]; out && visits < SEARCH_VISITS;
             out = out->next[OUT]) {
            if (out->end[IN]->last_search == search) continue;
            visit *added = new_visit(self, out->end[IN], head->distance + out->weight, search);
            STORE(self, tail, next, added);
            tail = added;
            visits++;
        }
        visit *done = head;
        total += done->distance;
        head = done->next;
        FREE(done);
    }
    return total;
}

uint64_t run_workload(mutator *self) {
    size_t count = NEARBY + scaled(VERTICES);
    vertices *graph = NEW_ARRAY_TO_FILL(self, vertices, count);
    uint64_t random = 1, checksum = 0;
    for (size_t i = 0; i < count; i++) {
        STORE(self, graph, at[i], new_vertex(self, &random));
        tick_every(1024, i);
    }
    for (size_t i = 0; i < count * DEGREE; i++) {
        link_to_nearby(self, graph, i / DEGREE, OUT, &random);
        tick_every(1024, i);
    }
    for (size_t step = 1, steps = scaled(STEPS); step <= steps; step++) {
        replace_vertex(self, graph, place_near(graph, step, &random), &random);
        size_t place = place_near(graph, step, &random);
        if (graph->at[place]->first[OUT]) {
            remove_edge(self, graph->at[place]->first[OUT]);
            link_to_nearby(self, graph, place, OUT, &random);
        }
        if (step % 2 == 0) checksum = mix(checksum, search_from(self, graph->at[place], step));
        tick_every(32, step);
    }
    for (size_t i = 0; i < count; i++) {
        checksum = mix_ends(checksum, graph->at[i]->label);
        tick_every(1024, i);
    }
    KEEP_ALIVE(graph);
    LEAVE_TO_EXIT(graph);
    return checksum;
}
