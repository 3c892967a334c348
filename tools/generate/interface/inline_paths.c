/* Prints what the inline paths bake into a host, by running them on a made-up mutator. measure.py
 * supplies print_numbers, and slow paths that only say that they were called. */
#include <stdio.h>
#include <string.h>
#include <tenure.h>

void print_numbers(void);
const char *called;

/* The slow path that `call` takes. */
#define TAKES(call) (called = "nothing", (void)(call), called)

static _Alignas(4096) uint64_t memory[1024];

static size_t offset_of(const void *address) { return (uintptr_t)address - (uintptr_t)memory; }

static tn_mutator with_room(size_t bytes) {
    memset(memory, 0, sizeof memory);
    return (tn_mutator){.top = (uintptr_t)memory, .limit = (uintptr_t)memory + bytes};
}

static void print_object(const char *call, const tn_mutator *mutator, const void *object) {
    printf("%s gives top + %zu, takes %zu bytes, and writes the words %#llx %#llx\n", call,
           offset_of(object), offset_of((void *)mutator->top), (unsigned long long)memory[0],
           (unsigned long long)memory[1]);
}

static void allocation(void) {
    typedef struct { tn_header header; char bytes[13]; } type;
    tn_klass klass = {.header = 0x1122334455660000, .inline_size = 24, .inline_length = 4,
                      .fixed_size = 16, .element_size = 5};
    tn_mutator self = with_room(24);
    print_object("tn_alloc", &self, tn_alloc(&self, &klass));
    printf("tn_alloc past the limit calls %s\n", TAKES(tn_alloc(&self, &klass)));
    self = with_room(24);
    print_object("TN_NEW", &self, TN_NEW(&self, type, &klass));
    printf("TN_NEW past the limit calls %s\n", TAKES(TN_NEW(&self, type, &klass)));
    self = with_room(32);
    print_object("tn_alloc_array of 3", &self, tn_alloc_array(&self, &klass, 3));
    printf("tn_array_length reads %zu\n", tn_array_length(memory));
    printf("tn_alloc_array past the limit calls %s\n", TAKES(tn_alloc_array(&self, &klass, 0)));
    self = with_room(4096);
    printf("tn_alloc_array of inline_length calls %s\n", TAKES(tn_alloc_array(&self, &klass, 4)));
    printf("TN_NEW of another size calls %s\n", TAKES(TN_NEW(&self, tn_header, &klass)));
}

static void header_bits(void) {
    tn_mutator self = {0};
    tn_klass klass = {0};
    unsigned long long one = 0, range = 0, whole = 0, old = 0, identity = 0;
    for (uint64_t bit = 1; bit; bit <<= 1) {
        memory[0] = bit;
        if (strcmp(TAKES(tn_barrier(&self, memory, memory + 1)), "nothing")) one |= bit;
        if (strcmp(TAKES(tn_barrier_range(&self, memory, memory + 1, 8)), "nothing")) range |= bit;
        if (strcmp(TAKES(tn_barrier_object(&self, memory)), "nothing")) whole |= bit;
        if (tn_is_old(memory)) old |= bit;
        if (!tn_is(memory, &klass)) identity |= bit;
    }
    printf("the barriers test header bits %#llx, %#llx and %#llx\n", one, range, whole);
    printf("tn_is_old tests header bits %#llx\n", old);
    printf("tn_is compares header bits %#llx\n", identity);
}

static void cards(void) {
    static const size_t slots[] = {8, 16, 504, 512, 4104};
    uint64_t table[32] = {0};
    tn_mutator self = {.heap_base = (uintptr_t)memory, .heap_size = sizeof memory, .cards = table};
    memory[0] = TN_WATCHED;
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        for (size_t bit = 0; bit < 8 * sizeof table; bit++) {
            table[bit / 64] = (uint64_t)1 << bit % 64;
            if (!strcmp(TAKES(tn_barrier(&self, memory, (char *)memory + slots[i])), "nothing"))
                printf("the slot at heap_base + %zu is logged by card bit %zu\n", slots[i], bit);
            table[bit / 64] = 0;
        }
    }
    printf("a slot that is not logged calls %s\n", TAKES(tn_barrier(&self, memory, memory + 1)));
    memset(table, 0xFF, sizeof table);
    printf("a slot past heap_size calls %s\n", TAKES(tn_barrier(&self, memory, memory + 1024)));
}

/* List `n` holds the one block `memory + n`. */
static size_t lists[256];

static tn_mutator with_blocks(void) {
    tn_mutator self = with_room(0);
    for (size_t list = 0; list < 256; list++) lists[list] = (uintptr_t)(memory + list);
    self.free_blocks = lists;
    return self;
}

static long list_for(size_t size, bool atomic) {
    tn_mutator self = with_blocks();
    uint64_t *block = atomic ? tn_malloc_atomic(&self, size) : tn_malloc(&self, size);
    return block ? block - memory : -1;
}

static void blocks(void) {
    for (size_t first = 0, last = 0; last < 2048; last++) {
        long scanned = list_for(last, false), atomic = list_for(last, true);
        if (scanned == list_for(last + 1, false) && atomic == list_for(last + 1, true)) continue;
        printf("blocks of %zu to %zu bytes come from list %ld, or if atomic %ld\n", first, last,
               scanned, atomic);
        first = last + 1;
    }
    tn_mutator self = with_blocks();
    memory[0] = 16;
    tn_malloc(&self, 1);
    printf("a block's link of 16 leaves its list %ld and itself %ld\n", (long)lists[0],
           (long)memory[0]);
    lists[0] = 0;
    printf("tn_malloc from an empty list calls %s\n", TAKES(tn_malloc(&self, 1)));
    self.poll = 1;
    printf("tn_malloc with a poll calls %s\n", TAKES(tn_malloc(&self, 20)));
}

static void roots_and_polls(void) {
    tn_frame outer, inner, *innermost = &outer;
    tn_mutator self = {.frames = &innermost};
    tn_klass klass = {.header = 0x1122334455660000};
    tn_frame_push(&self, &inner, (void *const *)memory, 3);
    printf("tn_frame_push links %d %d %d %d, with count %zu\n", innermost == &inner,
           inner.innermost == &innermost, inner.previous == &outer, offset_of(inner.slots) == 0,
           inner.count);
    tn_frame_pop(&inner);
    printf("tn_frame_pop unlinks %d\n", innermost == &outer);
    tn_local_push(&self, &inner, memory, &klass, 24);
    printf("tn_local_push of 24 bytes has slots at the object + %zu, count %#zx, header %#llx\n",
           offset_of(inner.slots), inner.count, (unsigned long long)memory[0]);
    printf("tn_handle_get reads %p\n", tn_handle_get((const tn_handle *)memory));
    printf("tn_safepoint calls %s", TAKES(tn_safepoint(&self)));
    self.poll = 1;
    printf(", and with a poll %s\n", TAKES(tn_safepoint(&self)));
}

int main(void) {
    print_numbers();
    allocation();
    header_bits();
    cards();
    blocks();
    roots_and_polls();
}
