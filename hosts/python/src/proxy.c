/* Proxies, their base class, and weak references. */
#include "module.h"

PyObject *proxy_new(Heap *heap, const rec_type *type, void *object) {
    rec_id id = rec_hold_new(&heap->records, object);
    if (!id) return raise_memory(heap);
    Proxy *proxy =
        heap->spare_count ? heap->spares[--heap->spare_count] : PyObject_Malloc(sizeof *proxy);
    if (!proxy) {
        rec_release(&heap->records, id);
        return PyErr_NoMemory();
    }
    rec_hold *hold = &heap->records.holds[id];
    hold->proxy = proxy;
    proxy->heap = (Heap *)Py_NewRef((PyObject *)heap);
    proxy->type = type;
    proxy->handle = hold->handle;
    proxy->id = id;
    proxy->hash = 0;
    return PyObject_Init((PyObject *)proxy, type->shape == REC_RECORD  ? ((Layout *)type)->class
                                            : type->shape == REC_ARRAY ? ArrayType
                                                                       : WeakType);
}

PyObject *proxy_for(Heap *heap, void *object) {
    if (!object) Py_RETURN_NONE;
    rec_id id = rec_find(&heap->records, object);
    if (id) return Py_NewRef((PyObject *)heap->records.holds[id].proxy);
    return proxy_new(heap, rec_type_of(&heap->records, object), object);
}

void proxy_dealloc(PyObject *self) {
    Heap *heap = ((Proxy *)self)->heap;
    PyTypeObject *class = Py_TYPE(self);
    if (rec_is_open(&heap->records)) rec_release(&heap->records, ((Proxy *)self)->id);
    if (heap->spare_count < SPARE_PROXIES) heap->spares[heap->spare_count++] = self;
    else PyObject_Free(self);
    Py_DECREF((PyObject *)class);
    Py_DECREF((PyObject *)heap);
}

void *address_of(Heap *heap, PyObject *value) {
    if (!check_open(heap)) return NULL;
    if (!PyType_IsSubtype(Py_TYPE(value), ObjectType))
        return raise_type("a record, an array or a weak reference", value);
    if (((Proxy *)value)->heap == heap) return tn_handle_get(((Proxy *)value)->handle);
    PyErr_SetString(PyExc_ValueError, "the object belongs to another heap");
    return NULL;
}

/* The same for each proxy that an object has in turn. It is kept, so that it outlasts the heap. */
static Py_hash_t object_hash(Proxy *self) {
    rec_heap *heap = &self->heap->records;
    if (!self->hash) {
        uint32_t hash = rec_is_open(heap) ? tn_hash(heap->mutator, tn_handle_get(self->handle))
                                          : self->id;
        self->hash = hash ? hash : 1;
    }
    return self->hash;
}

PyType_Spec object_spec = {
    .name = "tenure.Object",
    .basicsize = sizeof(Proxy),
    .flags = FINAL_FLAGS | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){
        {Py_tp_doc, "A record, an array or a weak reference: whatever a reference can lead to."},
        {Py_tp_dealloc, proxy_dealloc},
        {Py_tp_hash, object_hash},
        {0}},
};

PyObject *new_weak(Heap *heap, PyObject *referent) {
    if (!address_of(heap, referent)) return NULL;
    const tn_handle *held = ((Proxy *)referent)->handle;
    void *weak;
    for (bool has_tried = false; !(weak = rec_new_weak(&heap->records, tn_handle_get(held)));)
        if (!recover(heap, &has_tried)) return NULL;
    return after_allocating(heap, proxy_new(heap, &heap->records.weak, weak));
}

static PyObject *weak_call(Proxy *self, PyObject *arguments, PyObject *keywords) {
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, ":Weak", (char *[]){NULL})) return NULL;
    if (!check_open(self->heap)) return NULL;
    return proxy_for(self->heap,
                     tn_ref_get(self->heap->records.mutator, tn_handle_get(self->handle)));
}

PyType_Spec weak_spec = {
    .name = "tenure.Weak",
    .flags = FINAL_FLAGS,
    .slots = (PyType_Slot[]){
        {Py_tp_doc, "Call it for its object, or for None once that has been collected."},
        {Py_tp_dealloc, proxy_dealloc},
        {Py_tp_call, weak_call},
        {Py_tp_methods, (PyMethodDef[]){
            {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL}, {0}}},
        {0}},
};
