/* bench.h on the Boehm collector, used the usual way: no object headers, no barriers, and atomic
 * blocks, which are neither scanned nor zeroed, for plain data. */
#define GC_THREADS /* Also routes pthread_create through the collector, which registers threads. */
#include <gc.h>
#include <unistd.h>

typedef struct mutator mutator;

static inline void collector_start(void) {
    GC_INIT();
    /* Otherwise the markers start only with the program's second thread. */
    GC_start_mark_threads();
    if (sysconf(_SC_NPROCESSORS_ONLN) > 1 && !GC_get_parallel())
        fail("Boehm is not marking in parallel, so the comparison would be unfair to it");
}

static inline mutator *mutator_attach(void) { return NULL; }

static inline void mutator_detach(mutator *self) { (void)self; }

static inline void mutator_wait(mutator *self, void *(*wait)(void *), void *argument) {
    (void)self;
    wait(argument);
}

static inline void *allocate(size_t bytes, bool is_plain) {
    void *object = is_plain ? GC_MALLOC_ATOMIC(bytes) : GC_MALLOC(bytes);
    if (!object) fail("out of memory");
    return object;
}

static inline void *allocate_array(size_t fixed_size, size_t element_size, size_t length,
                                   bool is_plain) {
    size_t *array = allocate(fixed_size + length * element_size, is_plain);
    *array = length;
    return array;
}

#define OBJECT_HEADER _Static_assert(true, "a declaration that takes no space")
#define ARRAY_HEADER size_t length

#define LAYOUT(type, ...) enum { type##_is_plain = false }
#define PLAIN_LAYOUT(type) enum { type##_is_plain = true }
#define ARRAY_LAYOUT(type) LAYOUT(type, 0)
#define PLAIN_ARRAY_LAYOUT(type) PLAIN_LAYOUT(type)

#define NEW(self, type) ((void)(self), (type *)allocate(sizeof(type), type##_is_plain))
#define NEW_ARRAY(self, type, length)                                                   \
    ((void)(self), (type *)allocate_array(offsetof(type, at), sizeof((type *)0)->at[0], \
                                          length, type##_is_plain))
#define LENGTH(array) ((array)->length)
#define STORE(self, object, field, value) ((void)(self), (object)->field = (value))
#define KEEP_ALIVE(object) GC_reachable_here(object)
