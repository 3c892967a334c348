/* Immutable lists of boxed numbers, as a Lisp or an ML has them. */
#include "box.h"

typedef struct cell {
    OBJECT_HEADER;
    box *head;
    struct cell *tail;
} cell;
LAYOUT(cell, offsetof(cell, head), offsetof(cell, tail));

static inline cell *cons(mutator *self, box *head, cell *tail) {
    cell *made = NEW(self, cell);
    made->head = head;
    made->tail = tail;
    return made;
}

static inline cell *list_range(mutator *self, uint64_t first, uint64_t length) {
    cell *list = NULL;
    while (length--) list = cons(self, new_box(self, first + length), list);
    return list;
}

static inline uint64_t list_sum(const cell *list) {
    uint64_t sum = 0;
    for (; list; list = list->tail) sum += list->head->value;
    return sum;
}

static inline void free_list(cell *list, bool owns_boxes) {
    for (cell *tail; list; list = tail) {
        tail = list->tail;
        if (owns_boxes) FREE(list->head);
        FREE(list);
    }
}
