/* Objects that own something to release. Both collectors queue the work until it is asked for. */
#include "feature.h"

/* How many objects a program makes between one draining of the queue and the next. */
enum { DRAIN_PERIOD = 1024 };

static size_t released_count;
static uint64_t released_sum;

static void release(uint64_t number) {
    released_count++;
    released_sum += number;
}

#ifdef ON_BOEHM
static void finalize(void *object, void *data) {
    (void)data;
    release(((box *)object)->value);
}

static void clean(void *object, void *data) {
    (void)object;
    release((uintptr_t)data);
}

__attribute__((constructor)) static void queue_finalizers(void) { GC_set_finalize_on_demand(1); }

static void add_finalizer(mutator *self, box *object) {
    (void)self;
    GC_register_finalizer_no_order(object, finalize, NULL, NULL, NULL);
}

static void add_cleaner(mutator *self, box *object) {
    (void)self;
    GC_register_finalizer_no_order(object, clean, (void *)(uintptr_t)object->value, NULL, NULL);
}

static void drain(mutator *self) {
    (void)self;
    GC_invoke_finalizers();
}
#else
static void finalize(tn_mutator *self, void *object, void *data) {
    (void)self, (void)data;
    release(((box *)object)->value);
}

static void clean(void *data) { release((uintptr_t)data); }

static void add_finalizer(mutator *self, box *object) {
    succeed(tn_finalizer_add(self, object, finalize, NULL));
}

static void add_cleaner(mutator *self, box *object) {
    succeed(tn_cleaner_add(self, object, clean, (void *)(uintptr_t)object->value));
}

static void drain(mutator *self) { tn_finalizers_run(self, SIZE_MAX); }
#endif

static void require_released(mutator *self, size_t dropped) {
    collect_all(self);
    drain(self);
    require_most(released_count, dropped);
}

/* Every object holds the same number, so that the sum does not depend on which ones linger. */
static uint64_t drop_all(mutator *self, size_t size, void (*watch)(mutator *, box *)) {
    for (size_t i = 0; i < size; i++) {
        watch(self, new_box(self, size));
        if (i % DRAIN_PERIOD == 0) drain(self);
    }
    require_released(self, size);
    require(released_sum == released_count * size, "a finalizer saw the wrong number");
    return size;
}

static uint64_t finalizers(mutator *self, size_t size) {
    return drop_all(self, size, add_finalizer);
}

static uint64_t cleaners(mutator *self, size_t size) { return drop_all(self, size, add_cleaner); }

/* Ordinary work beside finalizable objects that stay alive. The work grows with their number, so
 * the time is quadratic if every young collection looks at them all. */
static uint64_t old_finalizable(mutator *self, size_t size) {
    vector *kept = NEW_ARRAY(self, vector, size);
    for (size_t i = 0; i < size; i++) {
        box *made = new_box(self, i);
        add_finalizer(self, made);
        STORE(self, kept, at[i], made);
    }
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        checksum = mix(checksum, churn(self, 50) + ((box *)kept->at[i])->value);
        if (i % DRAIN_PERIOD == 0) drain(self);
    }
    require_most(released_count, 0);
    KEEP_ALIVE(kept);
    return checksum;
}

#ifndef ON_BOEHM
enum { BUFFER_BYTES = 2 << 20 };

typedef struct {
    OBJECT_HEADER;
    unsigned char *bytes;
    size_t length, position;
} wrapper;
PLAIN_LAYOUT(wrapper);

static void free_buffer(void *bytes) {
    free(bytes);
    released_count++;
}

/* The wrappers alone would never start a collection. Peak RSS is the figure to read. */
static uint64_t external_bytes(mutator *self, size_t size) {
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++) {
        wrapper *made = NEW(self, wrapper);
        succeed(tn_external_add(self, made, BUFFER_BYTES));
        drain(self);
        made->bytes = malloc(made->length = BUFFER_BYTES);
        require(made->bytes, "out of memory outside the heap");
        succeed(tn_cleaner_add(self, made, free_buffer, made->bytes));
        memset(made->bytes, (int)(i % 251), made->length);
        checksum = mix(checksum, made->bytes[i % made->length]);
        KEEP_ALIVE(made);
    }
    require_released(self, size);
    return checksum;
}
#endif

FEATURES({"finalizers", finalizers}, {"cleaners", cleaners}, {"old-finalizable", old_finalizable},
         {"external-bytes", TENURE_ONLY(external_bytes)})
