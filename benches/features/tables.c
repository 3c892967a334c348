/* Tables that hold their entries weakly. */
#include "feature.h"

/* The host's own list of objects, which a hook prunes in each collection. */
static struct {
    box **at;
    size_t count;
} registry;

/* An interned name. */
typedef struct {
    ARRAY_HEADER;
    char at[];
} symbol;
PLAIN_ARRAY_LAYOUT(symbol);

#ifdef ON_BOEHM
#include <gc/gc_mark.h>

typedef void visitor;
#define survives(collection, slot) ((void)(collection), GC_is_marked(*(slot)))
#else
typedef tn_visitor visitor;
#define survives tn_survives
#endif

static void prune_registry(visitor *collection) {
    size_t kept = 0;
    for (size_t i = 0; i < registry.count; i++)
        if (survives(collection, &registry.at[i])) registry.at[kept++] = registry.at[i];
    registry.count = kept;
}

#ifdef ON_BOEHM
static void on_event(GC_EventType event) {
    if (event == GC_EVENT_RECLAIM_START) prune_registry(NULL);
}

static void install_hook(void) { GC_set_on_collection_event(on_event); }

/* A chained table outside the heap. A link is cleared when its symbol dies. */
typedef struct entry {
    struct entry *next;
    void *link;
    uint64_t hash;
} entry;

static struct {
    entry **buckets;
    size_t capacity, count;
} symbols;

static void insert(entry *added) {
    entry **bucket = &symbols.buckets[added->hash & (symbols.capacity - 1)];
    added->next = *bucket;
    *bucket = added;
    symbols.count++;
}

/* Frees the entries that are cleared, and leaves the table at most half full. */
static void rebuild_symbols(void) {
    entry *live = NULL;
    size_t live_count = 0;
    for (size_t i = 0; i < symbols.capacity; i++) {
        for (entry *each = symbols.buckets[i], *next; each; each = next) {
            next = each->next;
            if (each->link) each->next = live, live = each, live_count++;
            else free(each);
        }
    }
    free(symbols.buckets);
    for (symbols.capacity = 1024; symbols.capacity < 2 * live_count;) symbols.capacity *= 2;
    symbols.buckets = outside_heap(symbols.capacity, sizeof *symbols.buckets);
    symbols.count = 0;
    for (entry *next; live; live = next) next = live->next, insert(live);
}

static symbol *intern(mutator *self, const char *bytes, size_t length) {
    if (symbols.count == symbols.capacity) rebuild_symbols();
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) hash = mix(hash, (unsigned char)bytes[i]);
    hash ^= hash >> 32;
    entry *found = symbols.buckets[hash & (symbols.capacity - 1)];
    for (; found; found = found->next) {
        if (found->hash != hash) continue;
        symbol *known = found->link;
        if (!known) break;
        if (LENGTH(known) == length && memcmp(known->at, bytes, length) == 0) return known;
    }
    if (!found) {
        found = outside_heap(1, sizeof *found);
        found->hash = hash;
        insert(found);
    }
    symbol *made = found->link = NEW_ARRAY(self, symbol, length);
    memcpy(made->at, bytes, length);
    require(GC_general_register_disappearing_link(&found->link, made) == GC_SUCCESS,
            "cannot register a link");
    return made;
}
#else
static void on_phase(tn_visitor *collection, tn_weak_phase phase, bool young, void *data) {
    (void)young, (void)data;
    if (phase == TN_WEAK_SWEEP) prune_registry(collection);
}

static void install_hook(void) { tn_heap_set_weak_hook(bench_heap, on_phase, NULL); }

static symbol *intern(mutator *self, const char *bytes, size_t length) {
    return checked(tn_intern(self, symbol_klass, bytes, length));
}
#endif

/* One object in this many stays alive. */
enum { KEPT_SHARE = 8 };

static uint64_t weak_hook(mutator *self, size_t size) {
    size_t kept_count = (size + KEPT_SHARE - 1) / KEPT_SHARE;
    vector *kept = NEW_ARRAY(self, vector, kept_count);
    registry.at = outside_heap(size, sizeof *registry.at);
    install_hook();
    for (size_t i = 0; i < size; i++) {
        box *made = new_box(self, i);
        registry.at[registry.count++] = made;
        if (i % KEPT_SHARE == 0) STORE(self, kept, at[i / KEPT_SHARE], made);
    }
    collect_all(self);
    require_most(size - registry.count, size - kept_count);
    uint64_t checksum = 0;
    for (size_t i = 0; i < registry.count; i++) {
        const box *each = registry.at[i];
        if (each->value % KEPT_SHARE) continue;
        require(each == kept->at[each->value / KEPT_SHARE], "the registry has a stale address");
        checksum = mix(checksum, each->value);
    }
    return checksum;
}

/* Half of the lookups are of names that stay alive, and half of names that are seen once. */
static uint64_t interning(mutator *self, size_t size) {
    vector *kept = NEW_ARRAY(self, vector, size / KEPT_SHARE + 1);
    uint64_t random = 1, checksum = 0;
    for (size_t i = 0; i < size; i++) {
        size_t number = i % 2 ? LENGTH(kept) + i : random_below(&random, LENGTH(kept));
        char name[32] = "name-";
        size_t length = strlen(name);
        for (size_t rest = number; rest; rest /= 10) name[length++] = (char)('0' + rest % 10);
        symbol *found = intern(self, name, length);
        checksum = mix(checksum, LENGTH(found) + (uint64_t)found->at[length - 1]);
        if (i % 2) continue;
        if (!kept->at[number]) STORE(self, kept, at[number], found);
        require(kept->at[number] == found, "one name has two symbols");
    }
    KEEP_ALIVE(kept);
    return checksum;
}

FEATURES({"weak-hook", weak_hook}, {"interning", interning})
