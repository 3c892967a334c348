/* A pool of arrays from 64 KiB to 4 MiB, half of numbers and half of references, replaced at
 * random. Stresses getting, clearing, scanning and reusing large blocks. */
#include "bench.h"
#include "box.h"

enum { PAIRS = 16, REPLACEMENTS = 1500, DOUBLINGS = 6, MIN_LENGTH = 8192 };
/* One element in STRIDE gets a box of its own, and goes into the checksum. */
enum { STRIDE = 256, TICK_ELEMENTS = 32768 };

typedef struct {
    ARRAY_HEADER;
    uint64_t at[];
} numbers;
PLAIN_ARRAY_LAYOUT(numbers);

typedef struct {
    ARRAY_HEADER;
    void *at[];
} vector;
ARRAY_LAYOUT(vector);

static size_t chunk_end(size_t start, size_t length) {
    return length - start > TICK_ELEMENTS ? start + TICK_ELEMENTS : length;
}

static numbers *new_numbers(mutator *self, size_t length, uint64_t first) {
    numbers *made = NEW_ARRAY(self, numbers, length);
    for (size_t i = 0; i < length; tick())
        for (size_t end = chunk_end(i, length); i < end; i++) made->at[i] = first + i;
    return made;
}

static vector *new_boxes(mutator *self, size_t length, uint64_t first) {
    box *filler = new_box(self, first);
    vector *made = NEW_ARRAY_TO_FILL(self, vector, length);
    for (size_t i = 0; i < length; tick())
        for (size_t end = chunk_end(i, length); i < end; i++) made->at[i] = filler;
    for (size_t i = 0; i < length; i += STRIDE) STORE(self, made, at[i], new_box(self, first + i));
    KEEP_ALIVE(made);
    return made;
}

static void free_boxes(vector *boxes) {
    for (size_t i = 0; i < LENGTH(boxes); i += STRIDE) FREE(boxes->at[i]);
    FREE(boxes->at[1]); /* The filler. */
    FREE(boxes);
}

static uint64_t mix_pair(uint64_t checksum, const numbers *plain, const vector *boxes) {
    for (size_t i = 0; i < LENGTH(plain); i += STRIDE) checksum = mix(checksum, plain->at[i]);
    for (size_t i = 0; i < LENGTH(boxes); i += STRIDE)
        checksum = mix(checksum, ((const box *)boxes->at[i])->value);
    return mix(checksum, ((const box *)boxes->at[LENGTH(boxes) - 1])->value);
}

uint64_t run_workload(mutator *self) {
    size_t pairs = scaled(PAIRS), steps = pairs + scaled(REPLACEMENTS);
    vector *plain = NEW_ARRAY(self, vector, pairs), *boxed = NEW_ARRAY(self, vector, pairs);
    uint64_t random = 1, checksum = 0;
    for (size_t step = 0; step < steps; step++) {
        size_t place = step < pairs ? step : random_below(&random, pairs);
        size_t length = random_size(&random, MIN_LENGTH, DOUBLINGS);
        FREE(plain->at[place]);
        if (BY_HAND && boxed->at[place]) free_boxes(boxed->at[place]);
        STORE(self, plain, at[place], new_numbers(self, length, step));
        STORE(self, boxed, at[place], new_boxes(self, length, step));
    }
    for (size_t i = 0; i < pairs; i++) {
        checksum = mix_pair(checksum, plain->at[i], boxed->at[i]);
        tick();
    }
    KEEP_ALIVE(plain);
    KEEP_ALIVE(boxed);
    LEAVE_TO_EXIT(plain);
    LEAVE_TO_EXIT(boxed);
    return checksum;
}
