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

#define SPARE_PROXIES 32

typedef struct {
    PyObject_HEAD
    rec_heap records;
    PyObject *classes;    /* A list: an object may outlive every other reference to its class. */
    PyObject *finalizers; /* A dict, by token. */
    uintptr_t last_token;
    size_t spare_count;
    void *spares[SPARE_PROXIES]; /* The memory of dead proxies. */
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

#define COLD __attribute__((cold, noinline))
#define FINAL_FLAGS \
    (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* ---- heap.c ---- */

/* These raise and return NULL. */
COLD PyObject *raise_closed(void);
COLD PyObject *raise_memory(Heap *heap);
void run_finalizers(Heap *heap);
/* After a failed allocation: runs the finalizers that are due, the first time. It raises and
 * returns false unless the heap is open and the allocation is worth another try. */
bool recover(Heap *heap, bool *has_tried);

static inline bool check_open(Heap *heap) {
    if (TN_UNLIKELY(!rec_is_open(&heap->records))) return raise_closed(), false;
    return true;
}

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
COLD PyObject *raise_type(const char *expected, PyObject *value);
PyObject *load_text(rec_kind kind, rec_text text);
int store_reference(Proxy *owner, size_t offset, PyObject *value);
int store_integer(Proxy *owner, size_t offset, rec_kind kind, PyObject *value);
int store_float(Proxy *owner, size_t offset, PyObject *value);
int store_text(Proxy *owner, size_t offset, rec_kind kind, PyObject *value);

static inline int store(Proxy *owner, size_t offset, rec_kind kind, PyObject *value) {
    if (kind == REC_REFERENCE) return store_reference(owner, offset, value);
    if (kind == REC_INTEGER || kind == REC_BYTE) return store_integer(owner, offset, kind, value);
    if (kind == REC_FLOAT) return store_float(owner, offset, value);
    return store_text(owner, offset, kind, value);
}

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

/* The int or float that a field last gave, in any record of its class. Code tends to read a field
 * again, and then no new object is needed. */
typedef struct {
    PyObject *object;
    int64_t bits;
} Box;

/* What a record class knows. `type` is first, so a record's rec_type leads here. */
typedef struct {
    rec_type type;
    Heap *heap;
    PyTypeObject *class;
    PyObject *indexes;    /* A dict, by field name. */
    PyObject *defaults;   /* A tuple, with None for zero. */
    rec_fields fields;    /* The names are interned, and owned by `indexes`. */
    Box *boxes;           /* By field. */
    PyGetSetDef *getsets;
    uint8_t *kinds;
} Layout;

PyObject *define_record(Heap *heap, PyObject *arguments);

/* ---- array.c ---- */

PyObject *new_array(Heap *heap, PyObject *const *arguments, Py_ssize_t count);
PyObject *new_bytearray(Heap *heap, PyObject *source);

#endif
