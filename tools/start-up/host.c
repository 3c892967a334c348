/* What nearly every host does first and last. */
#include <tenure.h>

int main(void) {
    static const uint32_t refs[] = {8, 16};
    static void *root;
    tn_heap *heap = tn_heap_new(NULL);
    if (!heap) return 1;
    tn_klass_desc desc = {.name = "pair", .size = 24, .refs = refs, .ref_count = 2};
    const tn_klass *klass = tn_klass_new(heap, &desc);
    tn_mutator *mutator = tn_attach(heap);
    bool worked = tn_root_add(heap, &root, 1, "root") && (root = tn_alloc(mutator, klass));
    tn_detach(mutator);
    tn_heap_free(heap);
    return !worked;
}
