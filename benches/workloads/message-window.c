/* A ring that holds the latest 200,000 messages of 1 KiB. Every message survives a nursery and the
 * oldest dies first: the opposite of what a generational collector hopes for. */
#include <string.h>

#include "bench.h"

enum { WINDOW = 200000, MESSAGES = 2000000, MESSAGE_BYTES = 1024 };

typedef struct {
    OBJECT_HEADER;
    unsigned char bytes[MESSAGE_BYTES];
} message;
PLAIN_LAYOUT(message);

typedef struct {
    ARRAY_HEADER;
    message *at[];
} ring;
ARRAY_LAYOUT(ring);

uint64_t run_workload(mutator *self) {
    size_t window = scaled(WINDOW), messages = scaled(MESSAGES);
    ring *latest = NEW_ARRAY(self, ring, window);
    for (size_t i = 0; i < messages; i++) {
        FREE(latest->at[i % window]);
        message *received = NEW(self, message);
        memset(received->bytes, (int)(i % 251), MESSAGE_BYTES);
        STORE(self, latest, at[i % window], received);
        tick_every(256, i);
    }
    uint64_t checksum = 0;
    for (size_t i = 0; i < window; i++) {
        const message *kept = latest->at[i];
        checksum = mix(mix(checksum, kept->bytes[0]), kept->bytes[MESSAGE_BYTES - 1]);
        tick_every(1024, i);
    }
    KEEP_ALIVE(latest);
    LEAVE_TO_EXIT(latest);
    return checksum;
}
