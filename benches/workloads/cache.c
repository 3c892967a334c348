/* A chained hash table with 150 MB of small objects, whose values are replaced at random. Stresses
 * marking a big live heap, and stores of new objects all over old ones. */
#include "bench.h"

/* With its value and its bucket an entry is 72 bytes, before a collector's headers and rounding. */
enum { ENTRIES = 150000000 / 72, UPDATES = 4000000, RECORD_FIELDS = 5 };

typedef struct {
    OBJECT_HEADER;
    uint64_t fields[RECORD_FIELDS];
} record;
PLAIN_LAYOUT(record);

typedef struct entry {
    OBJECT_HEADER;
    struct entry *next;
    record *value;
    uint64_t key;
} entry;
LAYOUT(entry, offsetof(entry, next), offsetof(entry, value));

typedef struct {
    ARRAY_HEADER;
    entry *at[];
} table;
ARRAY_LAYOUT(table);

static record *new_record(mutator *self, uint64_t version) {
    record *made = NEW(self, record);
    for (size_t i = 0; i < RECORD_FIELDS; i++) made->fields[i] = version + i;
    return made;
}

static void put(mutator *self, table *cache, uint64_t key, record *value) {
    size_t bucket = (mix(0, key) >> 32) * LENGTH(cache) >> 32;
    for (entry *found = cache->at[bucket]; found; found = found->next) {
        if (found->key != key) continue;
        FREE(found->value);
        STORE(self, found, value, value);
        return;
    }
    entry *added = NEW(self, entry);
    added->next = cache->at[bucket];
    added->value = value;
    added->key = key;
    STORE(self, cache, at[bucket], added);
}

uint64_t run_workload(mutator *self) {
    size_t entries = scaled(ENTRIES), steps = entries + scaled(UPDATES);
    table *cache = NEW_ARRAY(self, table, entries);
    uint64_t random = 1, checksum = 0;
    for (size_t step = 0; step < steps; step++) {
        uint64_t key = step < entries ? step : random_below(&random, entries);
        put(self, cache, key, new_record(self, step));
        tick_every(512, step);
    }
    for (size_t bucket = 0; bucket < entries; bucket++) {
        for (const entry *each = cache->at[bucket]; each; each = each->next)
            checksum = mix(checksum, each->key + each->value->fields[RECORD_FIELDS - 1]);
        tick_every(1024, bucket);
    }
    KEEP_ALIVE(cache);
    LEAVE_TO_EXIT(cache);
    return checksum;
}
