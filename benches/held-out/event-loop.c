/* Sessions that send requests to servers with mailboxes, driven by closures in a priority queue.
 * A request lives for a moment, its cancelled timeout until it is due, and its reply as long as the
 * session, which lasts from one request to over a hundred. */
#include "bench.h"
#include "bytes.h"

enum { SESSIONS = 15000, EVENTS = 1500000, SESSIONS_PER_SERVER = 250, FIRST_CAPACITY = 16 };
/* In ticks of the simulated clock. The servers are busy about nine tenths of the time. */
enum { MEAN_THINKING = 100000, MEAN_SERVICE = 370, TIMEOUT = 30000 };

typedef struct simulation simulation;
typedef struct closure closure;
typedef void code(mutator *self, simulation *world, closure *called);

/* Its elements are the variables that it captured. A cancelled one has no code. */
struct closure {
    ARRAY_HEADER;
    code *run;
    uint64_t due;
    void *at[];
};
ARRAY_LAYOUT(closure);

/* A request in a mailbox, or a reply in a session's history. */
typedef struct message {
    OBJECT_HEADER;
    struct message *next;
    bytes *body;
    closure *on_reply;
} message;
LAYOUT(message, offsetof(message, next), offsetof(message, body), offsetof(message, on_reply));

typedef struct {
    OBJECT_HEADER;
    message *first, *last;
} server;
LAYOUT(server, offsetof(server, first), offsetof(server, last));

/* The queue owns the timeout. */
typedef struct {
    OBJECT_HEADER;
    message *history;
    closure *timeout;
    uint64_t requests_left;
} session;
LAYOUT(session, offsetof(session, history), offsetof(session, timeout));

typedef struct {
    ARRAY_HEADER;
    closure *at[];
} closures;
ARRAY_LAYOUT(closures);

typedef struct {
    ARRAY_HEADER;
    server *at[];
} servers;
ARRAY_LAYOUT(servers);

struct simulation {
    OBJECT_HEADER;
    closures *queue; /* A binary heap, by due time. */
    servers *cluster;
    uint64_t queued, now, random, checksum;
};
LAYOUT(simulation, offsetof(simulation, queue), offsetof(simulation, cluster));

static closure *new_closure(mutator *self, code *run, size_t captures, void *first) {
    closure *made = NEW_ARRAY_TO_FILL(self, closure, captures);
    made->run = run;
    made->at[0] = first;
    return made;
}

/* Puts `event` in the gap at `place`, or above it. */
static void sift_up(mutator *self, closures *queue, size_t place, closure *event) {
    for (size_t above; place && queue->at[above = (place - 1) / 2]->due > event->due; place = above)
        STORE(self, queue, at[place], queue->at[above]);
    STORE(self, queue, at[place], event);
}

static closure *schedule(mutator *self, simulation *world, uint64_t delay, code *run,
                         void *captured) {
    if (world->queued == LENGTH(world->queue)) {
        closures *larger = NEW_ARRAY(self, closures, 2 * world->queued);
        memcpy(larger->at, world->queue->at, world->queued * sizeof(closure *));
        FREE(world->queue);
        STORE(self, world, queue, larger);
    }
    closure *event = new_closure(self, run, 1, captured);
    event->due = world->now + delay;
    sift_up(self, world->queue, world->queued++, event);
    return event;
}

static closure *take_earliest(mutator *self, simulation *world) {
    closures *queue = world->queue;
    size_t count = --world->queued, gap = 0;
    closure *earliest = queue->at[0], *last = queue->at[count];
    STORE(self, queue, at[count], NULL);
    for (size_t child; (child = 2 * gap + 1) < count; gap = child) {
        child += child + 1 < count && queue->at[child + 1]->due < queue->at[child]->due;
        STORE(self, queue, at[gap], queue->at[child]);
    }
    if (count) sift_up(self, queue, gap, last);
    return earliest;
}

static uint64_t delay_around(simulation *world, size_t mean) {
    return random_below(&world->random, 2 * mean);
}

static bytes *new_body(mutator *self, simulation *world, size_t doublings) {
    return repeated_byte(self, random_size(&world->random, 16, doublings), world->now);
}

static code send_request;

static void open_session(mutator *self, simulation *world) {
    session *opened = NEW(self, session);
    opened->requests_left = random_size(&world->random, 1, 7);
    schedule(self, world, delay_around(world, MEAN_THINKING), send_request, opened);
}

static void close_session(simulation *world, session *closed) {
    for (message *each = closed->history, *next; each; each = next) {
        world->checksum = mix_ends(world->checksum, each->body);
        next = each->next;
        FREE(each->body);
        FREE(each);
    }
    FREE(closed);
}

static void time_out(mutator *self, simulation *world, closure *called) {
    session *client = called->at[0];
    STORE(self, client, timeout, NULL);
    world->checksum = mix(world->checksum, world->now);
}

/* Captures the session, and the reply's body once there is one. */
static void receive_reply(mutator *self, simulation *world, closure *called) {
    session *client = called->at[0];
    if (client->timeout) {
        client->timeout->run = NULL;
        STORE(self, client->timeout, at[0], NULL);
        STORE(self, client, timeout, NULL);
    }
    message *reply = NEW(self, message);
    reply->next = client->history;
    reply->body = called->at[1];
    STORE(self, client, history, reply);
    if (--client->requests_left) {
        schedule(self, world, delay_around(world, MEAN_THINKING), send_request, client);
    } else {
        close_session(world, client);
        open_session(self, world);
    }
}

static void serve(mutator *self, simulation *world, closure *called) {
    server *host = called->at[0];
    message *request = host->first;
    STORE(self, host, first, request->next);
    if (host->first)
        schedule(self, world, delay_around(world, MEAN_SERVICE), serve, host);
    else
        STORE(self, host, last, NULL);
    world->checksum = mix_ends(world->checksum, request->body);
    STORE(self, request->on_reply, at[1], new_body(self, world, 4));
    request->on_reply->run(self, world, request->on_reply);
    FREE(request->on_reply);
    FREE(request->body);
    FREE(request);
}

static void send_request(mutator *self, simulation *world, closure *called) {
    session *client = called->at[0];
    server *host = world->cluster->at[random_below(&world->random, LENGTH(world->cluster))];
    closure *on_reply = new_closure(self, receive_reply, 2, client);
    bytes *body = new_body(self, world, 5);
    message *request = NEW(self, message);
    request->body = body;
    request->on_reply = on_reply;
    if (host->last) {
        STORE(self, host->last, next, request);
    } else {
        STORE(self, host, first, request);
        schedule(self, world, delay_around(world, MEAN_SERVICE), serve, host);
    }
    STORE(self, host, last, request);
    STORE(self, client, timeout, schedule(self, world, TIMEOUT, time_out, client));
}

uint64_t run_workload(mutator *self) {
    size_t sessions = scaled(SESSIONS), hosts = 1 + (sessions - 1) / SESSIONS_PER_SERVER;
    simulation *world = NEW(self, simulation);
    STORE(self, world, queue, NEW_ARRAY(self, closures, FIRST_CAPACITY));
    STORE(self, world, cluster, NEW_ARRAY_TO_FILL(self, servers, hosts));
    for (size_t i = 0; i < hosts; i++) {
        server *host = NEW(self, server);
        STORE(self, world->cluster, at[i], host);
    }
    for (size_t i = 0; i < sessions; i++) {
        open_session(self, world);
        tick_every(1024, i);
    }
    for (size_t i = 0, events = scaled(EVENTS); i < events; i++) {
        closure *event = take_earliest(self, world);
        world->now = event->due;
        if (event->run) event->run(self, world, event);
        FREE(event);
        tick_every(256, i);
    }
    LEAVE_TO_EXIT(world);
    return world->checksum;
}
