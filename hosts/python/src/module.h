/* The extension behind the `tenure` package.
 *
 * The GIL is the lock that records.h asks for, and is kept through collections. Any call that can
 * run Python code (a conversion, raising, making a container) may collect, switch threads or close
 * the heap. So each function does those first, then checks that the heap is open, and only then
 * takes an object's address. Making a proxy, a number, bytes or a valid str runs no Python code. */
#ifndef MODULE_H
#define MODULE_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "records.h"

typedef struct {
    PyObject_HEAD
    rec_heap records;
    PyObject *classes;    /* A list: an object may outlive every other reference to its class. */
    PyObject *finalizers; /* A dict, by token. */
    uintptr_t last_token;
    bool closing;
} Heap;

/* The one Python object that stands for an object in a heap, for as long as Python refers to it. */
typedef struct {
    PyObject_HEAD
    Heap *heap;
    const rec_type *type;
    tn_handle *handle; /* That of its hold. */
    rec_id id;
    uint32_t hash;     /* 0 until it is asked for. */
} Proxy;

extern PyTypeObject *HeapType, *ObjectType, *RecordType, *ArrayType, *WeakType;
extern PyType_Spec heap_spec, object_spec, record_spec, array_spec, weak_spec;
extern PyObject *ClosedError;

#define FINAL_FLAGS \
    (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* ---- heap.c ---- */

/* These raise and return NULL. */
PyObject *raise_closed(void);
PyObject *raise_memory(Heap *heap);
void run_finalizers(Heap *heap);
/* After a failed allocation: runs the finalizers that are due, the first time. It raises and
 * returns false unless the heap is open and the allocation is worth another try. */
bool recover(Heap *heap, bool *has_tried);

static inline bool check_open(Heap *heap) { return rec_is_open(&heap->records) || raise_closed(); }

/* Ends a call that has allocated, and returns `result`. */
static inline PyObject *after_allocating(Heap *heap, PyObject *result) {
    if (result && rec_finalizer_is_due(&heap->records)) run_finalizers(heap);
    return result;
}

/* ---- proxy.c ---- */

void proxy_dealloc(PyObject *self);
/* For an object that has no proxy. */
PyObject *proxy_new(Heap *heap, const rec_type *type, void *object);
/* None for NULL. */
PyObject *proxy_for(Heap *heap, void *object);
/* The address behind a proxy of this open heap; otherwise it raises and returns NULL. */
void *address_of(Heap *heap, PyObject *value);
PyObject *new_weak(Heap *heap, PyObject *referent);

/* ---- values.c ---- */

/* The kind that a Python type stands for; otherwise it raises and returns -1. */
int kind_of(PyObject *type);
PyObject *raise_type(const char *expected, PyObject *value);
PyObject *load_text(rec_kind kind, rec_text text);
int store(Proxy *owner, size_t offset, rec_kind kind, PyObject *value);

/* The heap must be open. */
static inline PyObject *load(Proxy *owner, size_t offset, rec_kind kind) {
    rec_value value = rec_get(tn_handle_get(owner->handle), offset, kind);
    switch (kind) {
    case REC_REFERENCE: return proxy_for(owner->heap, value.object);
    case REC_FLOAT: return PyFloat_FromDouble(value.number);
    case REC_STRING:
    case REC_BYTES: return load_text(kind, value.text);
    default: return PyLong_FromLongLong(value.integer);
    }
}

/* ---- record.c ---- */

/* What a record class knows. `type` is first, so a record's rec_type leads here. */
typedef struct {
    rec_type type;
    Heap *heap;
    PyTypeObject *class;
    PyObject *indexes;    /* A dict, by field name. */
    PyObject *defaults;   /* A tuple, with None for zero. */
    PyObject **names;     /* Interned, and owned by `indexes`. */
    PyGetSetDef *getsets;
    uint8_t *kinds;
} Layout;

PyObject *define_record(Heap *heap, PyObject *arguments);

/* ---- array.c ---- */

PyObject *new_array(Heap *heap, PyObject *const *arguments, Py_ssize_t count);
PyObject *new_bytearray(Heap *heap, PyObject *source);

#endif
