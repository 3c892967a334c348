/* A boxed number. */

typedef struct {
    OBJECT_HEADER;
    uint64_t value;
} box;
PLAIN_LAYOUT(box);

static inline box *new_box(mutator *self, uint64_t value) {
    box *made = NEW(self, box);
    made->value = value;
    return made;
}
