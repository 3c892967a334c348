/* A run of plain bytes. */
#include <string.h>

typedef struct {
    ARRAY_HEADER;
    unsigned char at[];
} bytes;
PLAIN_ARRAY_LAYOUT(bytes);

static inline bytes *repeated_byte(mutator *self, size_t length, uint64_t byte) {
    bytes *made = NEW_ARRAY(self, bytes, length);
    memset(made->at, (unsigned char)byte, length);
    return made;
}

static inline uint64_t mix_ends(uint64_t checksum, const bytes *run) {
    return mix(checksum, LENGTH(run) + run->at[0] + run->at[LENGTH(run) - 1]);
}
