/* Layouts, and storing text. */
#include "records.h"

#include <stdlib.h>

static bool is_traced(rec_kind kind) {
    return kind == REC_REFERENCE || kind == REC_STRING || kind == REC_BYTES;
}

bool rec_define(rec_heap *heap, rec_type *type, const char *name, const uint8_t *kinds,
                size_t field_count) {
    uint32_t *refs = calloc(field_count + 1, sizeof *refs);
    if (!refs) return rec_lack_memory(heap);
    tn_klass_desc desc = {
        .name = name, .size = rec_field_offset(field_count), .refs = refs, .data = type};
    for (size_t i = 0; i < field_count; i++)
        if (is_traced(kinds[i])) refs[desc.ref_count++] = (uint32_t)rec_field_offset(i);
    *type = (rec_type){.klass = tn_klass_new(heap->heap, &desc), .shape = REC_RECORD,
                       .field_count = field_count, .kinds = kinds, .number = type->number};
    free(refs);
    return type->klass;
}

static const tn_klass *array_klass(rec_heap *heap, const char *name, rec_kind kind,
                                   rec_type *type) {
    return tn_klass_new(heap->heap, &(tn_klass_desc){
        .name = name, .size = sizeof(tn_array_header), .element_size = rec_size(kind),
        .element_refs = (uint32_t[]){0}, .element_ref_count = is_traced(kind), .data = type});
}

bool rec_define_builtins(rec_heap *heap) {
    static const char *const names[REC_KINDS] = {
        "reference[]", "integer[]", "float[]", "string[]", "bytes[]", "byte[]"};
    for (rec_kind kind = 0; kind < REC_KINDS; kind++) {
        rec_type *type = &heap->arrays[kind];
        *type = (rec_type){.klass = array_klass(heap, names[kind], kind, type),
                           .shape = REC_ARRAY, .element = kind, .number = type->number};
        if (!type->klass) return false;
    }
    heap->weak.shape = REC_WEAK;
    return (heap->text = array_klass(heap, "text", REC_BYTE, NULL));
}

const rec_type *rec_look_up_type(rec_heap *heap, const void *object) {
    const rec_type *type = tn_klass_data(tn_klass_of(heap->heap, object));
    uint32_t klass = ((const tn_header *)object)->klass;
    size_t line = rec_cache_line(klass);
    heap->cache[line].klass = klass;
    /* Text is never held, so an object with no type is of the library's reference klass. */
    return heap->cache[line].type = type ? type : &heap->weak;
}

bool rec_set_text(rec_heap *heap, const tn_handle *owner, size_t offset, rec_text text) {
    tn_array_header *copy = NULL;
    if (text.length) {
        if (!(copy = tn_alloc_array(heap->mutator, heap->text, text.length))) return false;
        memcpy(rec_elements(copy), text.data, text.length);
        copy->header.host = text.flag;
    }
    char *object = tn_handle_get(owner);
    tn_store(heap->mutator, object, object + offset, copy);
    return true;
}
