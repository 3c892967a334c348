/* The calls around tn_malloc, which is the only way that this source is built for Tenure. */
#include "feature.h"

#ifdef ON_BOEHM
#define free_block(self, block) GC_FREE(block)
#define resize_block(self, block, bytes) GC_REALLOC(block, bytes)
#define new_uncollectable(self, bytes) GC_MALLOC_UNCOLLECTABLE(bytes)
#define base_of GC_base
#define size_of GC_size
#else
#define free_block tn_free
#define resize_block tn_realloc
#define new_uncollectable tn_malloc_uncollectable
#define base_of(pointer) tn_block_base(bench_heap, pointer)
#define size_of(block) tn_block_size(bench_heap, block)
#endif

/* From 16 to 511 bytes. */
static size_t random_block_size(uint64_t *random) { return random_size(random, 16, 5); }

/* A pool of a hundredth of the blocks, each freed by hand when it is replaced. */
static uint64_t malloc_and_free(mutator *self, size_t size) {
    vector *pool = NEW_ARRAY(self, vector, size / 100 + 1);
    uint64_t random = 1, checksum = 0;
    for (size_t i = 0; i < size; i++) {
        size_t place = random_below(&random, LENGTH(pool));
        uint64_t *block = pool->at[place];
        if (block) checksum = mix(checksum, *block);
        free_block(self, block);
        block = pool->at[place] = allocate(self, random_block_size(&random), i % 2);
        *block = i;
    }
    return checksum;
}

/* Appends `size` elements in all to arrays that grow by half, and drops each when it is done. */
static uint64_t growing_arrays(mutator *self, size_t size) {
    uint64_t random = 1, checksum = 0;
    for (size_t appended = 0; appended < size;) {
        size_t length = random_size(&random, 4, 10), capacity = 2;
        uint64_t *array = allocate(self, capacity * sizeof *array, false);
        for (size_t i = 0; i < length; i++) {
            if (i == capacity) {
                capacity += capacity / 2;
                array = resize_block(self, array, capacity * sizeof *array);
                require(array, "out of memory");
            }
            array[i] = appended++;
        }
        checksum = mix(checksum, array[0] + array[length / 2] + array[length - 1]);
    }
    return checksum;
}

/* Only memory that is never scanned points to the blocks, and only they point to the boxes. */
static uint64_t uncollectable(mutator *self, size_t size) {
    box ***blocks = outside_heap(size, sizeof *blocks);
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        blocks[i] = new_uncollectable(self, sizeof *blocks[i]);
        require(blocks[i], "out of memory");
        *blocks[i] = new_box(self, i);
        checksum += churn(self, 4);
    }
    for (size_t i = 0; i < size; i++) {
        checksum = mix(checksum, (*blocks[i])->value);
        free_block(self, blocks[i]);
    }
    free(blocks);
    return checksum;
}

/* Only pointers to their middles keep the blocks alive. Each is asked about ten times. */
static uint64_t base_and_size(mutator *self, size_t size) {
    vector *middles = NEW_ARRAY(self, vector, size / 10 + 1);
    uint64_t random = 1, checksum = 0;
    for (size_t i = 0; i < LENGTH(middles); i++) {
        size_t bytes = random_block_size(&random), *block = allocate(self, bytes, true);
        *block = bytes;
        middles->at[i] = (char *)block + bytes / 2;
    }
    for (size_t i = 0; i < size; i++) {
        const size_t *block = base_of(middles->at[random_below(&random, LENGTH(middles))]);
        require(size_of(block) >= *block, "a block is smaller than was asked for");
        checksum = mix(checksum, *block);
    }
    return checksum;
}

FEATURES({"malloc-free", malloc_and_free}, {"realloc", growing_arrays},
         {"uncollectable", uncollectable}, {"base-and-size", base_and_size})
