/* Heaps: collecting, finalizers and closing. */
#include "module.h"

PyObject *raise_closed(void) { return PyErr_Format(ClosedError, "the heap is closed"); }

PyObject *raise_memory(Heap *heap) {
    return PyErr_Format(PyExc_MemoryError, "%s", rec_failure(&heap->records));
}

/* ---- Finalizers ---- */

/* The heap whose finalizers this thread is running. They do not nest. */
static _Thread_local Heap *finalizing;

static void run_due_finalizer(Heap *heap) {
    uintptr_t token;
    PyObject *proxy = proxy_for(heap, rec_finalizer_take(&heap->records, &token));
    PyObject *key = proxy ? PyLong_FromSize_t(token) : NULL;
    PyObject *function = key ? Py_XNewRef(PyDict_GetItemWithError(heap->finalizers, key)) : NULL;
    if (function && PyDict_DelItem(heap->finalizers, key) == 0)
        Py_XDECREF(PyObject_CallFunctionObjArgs(function, proxy, NULL));
    if (PyErr_Occurred()) PyErr_WriteUnraisable(function);
    Py_XDECREF(function);
    Py_XDECREF(key);
    Py_XDECREF(proxy);
}

static void drain_finalizers(Heap *heap) {
    Heap *outer = finalizing;
    finalizing = heap;
    while (rec_finalizer_is_due(&heap->records)) run_due_finalizer(heap);
    finalizing = outer;
}

void run_finalizers(Heap *heap) {
    if (finalizing != heap) drain_finalizers(heap);
}

/* The dead keep their memory until their finalizers have run. */
bool recover(Heap *heap, bool *has_tried) {
    if (*has_tried || finalizing == heap || !rec_finalizer_is_due(&heap->records))
        return raise_memory(heap);
    *has_tried = true;
    drain_finalizers(heap);
    return check_open(heap);
}

static PyObject *add_finalizer(Heap *self, PyObject *arguments) {
    PyObject *proxy, *function;
    if (!PyArg_ParseTuple(arguments, "OO", &proxy, &function)) return NULL;
    if (!PyCallable_Check(function)) return raise_type("a callable", function);
    if (self->closing) return raise_closed();
    void *object = address_of(self, proxy);
    if (!object) return NULL;
    if (!rec_finalizer_add(&self->records, object, ++self->last_token)) return raise_memory(self);
    PyObject *token = PyLong_FromSize_t(self->last_token);
    if (token && PyDict_SetItem(self->finalizers, token, function) < 0) Py_CLEAR(token);
    return token;
}

static PyObject *cancel_finalizer(Heap *self, PyObject *token) {
    int is_pending = PyDict_Contains(self->finalizers, token);
    if (is_pending < 0 || (is_pending && PyDict_DelItem(self->finalizers, token) < 0)) return NULL;
    return PyBool_FromLong(is_pending);
}

static PyObject *finalize_all(Heap *self, PyObject *Py_UNUSED(none)) {
    if (rec_is_open(&self->records)) tn_finalizers_queue_all(self->records.mutator);
    drain_finalizers(self);
    Py_RETURN_NONE;
}

/* ---- The rest ---- */

static PyObject *heap_close(Heap *self, PyObject *Py_UNUSED(none)) {
    if (self->closing && finalizing == self) Py_RETURN_NONE;
    self->closing = true;
    PyObject *none = finalize_all(self, NULL);
    rec_close(&self->records);
    return none;
}

static PyObject *heap_collect(Heap *self, PyObject *arguments, PyObject *keywords) {
    int young = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$p:collect", (char *[]){"young", NULL},
                                     &young) || !check_open(self))
        return NULL;
    tn_collect(self->records.mutator, young ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
    run_finalizers(self);
    Py_RETURN_NONE;
}

static PyObject *heap_stats(Heap *self, PyObject *Py_UNUSED(none)) {
    if (!check_open(self)) return NULL;
    tn_stats stats = tn_heap_stats(self->records.heap);
    PyObject *dict = PyDict_New();
    for (const rec_counter *counter = rec_counters; dict && counter->name; counter++) {
        PyObject *count = PyLong_FromUnsignedLongLong(rec_count(&stats, counter));
        if (!count || PyDict_SetItemString(dict, counter->name, count) < 0) Py_CLEAR(dict);
        Py_XDECREF(count);
    }
    return dict;
}

static PyObject *heap_closed(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(!rec_is_open(&((Heap *)self)->records));
}

static PyObject *heap_new(PyTypeObject *class, PyObject *arguments, PyObject *keywords) {
    const char *options = "";
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|s:Heap", (char *[]){"options", NULL},
                                     &options))
        return NULL;
    Heap *self = (Heap *)PyType_GenericAlloc(class, 0);
    if (!self) return NULL;
    if ((self->classes = PyList_New(0)) && (self->finalizers = PyDict_New())) {
        if (rec_open(&self->records, options)) return (PyObject *)self;
        PyErr_Format(PyExc_ValueError, "%s", rec_failure(&self->records));
    }
    Py_DECREF((PyObject *)self);
    return NULL;
}

/* There is no tp_clear: clearing the list and the dict breaks every cycle. */
static int heap_traverse(Heap *self, visitproc visit, void *arg) {
    Py_VISIT((PyObject *)Py_TYPE((PyObject *)self));
    Py_VISIT(self->classes);
    Py_VISIT(self->finalizers);
    return 0;
}

static void heap_dealloc(Heap *self) {
    PyTypeObject *class = Py_TYPE((PyObject *)self);
    PyObject_GC_UnTrack(self);
    rec_close(&self->records);
    while (self->spare_count) PyObject_Free(self->spares[--self->spare_count]);
    Py_XDECREF(self->classes);
    Py_XDECREF(self->finalizers);
    PyObject_GC_Del(self);
    Py_DECREF((PyObject *)class);
}

#define METHOD(name, function, flags, doc) \
    {name, (PyCFunction)(void (*)(void))function, flags, doc}

static PyMethodDef methods[] = {
    METHOD("array", new_array, METH_FASTCALL,
           "array($self, type, source, /)\n--\n\n"
           "Makes an array of int, float, str, bytes or references, from a length or an iterable."),
    METHOD("bytearray", new_bytearray, METH_O,
           "bytearray($self, source, /)\n--\n\n"
           "Makes an array of single bytes, from a length, a buffer or an iterable."),
    METHOD("weak", new_weak, METH_O,
           "weak($self, referent, /)\n--\n\nMakes a weak reference, which lives in the heap too."),
    METHOD("collect", heap_collect, METH_VARARGS | METH_KEYWORDS,
           "collect($self, /, *, young=False)\n--\n\n"
           "Collects the whole heap or its young generation, and runs the finalizers that are due."),
    METHOD("stats", heap_stats, METH_NOARGS,
           "stats($self, /)\n--\n\nThe heap's sizes, in bytes, and its counters."),
    METHOD("close", heap_close, METH_NOARGS,
           "close($self, /)\n--\n\nRuns all remaining finalizers, and frees the heap."),
    METHOD("_define", define_record, METH_VARARGS, NULL),
    METHOD("_add_finalizer", add_finalizer, METH_VARARGS, NULL),
    METHOD("_cancel_finalizer", cancel_finalizer, METH_O, NULL),
    METHOD("_finalize_all", finalize_all, METH_NOARGS, NULL),
    {0},
};

PyType_Spec heap_spec = {
    .name = "tenure._tenure.Heap",
    .basicsize = sizeof(Heap),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_BASETYPE |
             Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){
        {Py_tp_new, heap_new},
        {Py_tp_dealloc, heap_dealloc},
        {Py_tp_traverse, heap_traverse},
        {Py_tp_methods, methods},
        {Py_tp_getset, (PyGetSetDef[]){{"closed", heap_closed, NULL, NULL, NULL}, {0}}},
        {0}},
};
