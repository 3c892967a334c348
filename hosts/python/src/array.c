/* Arrays, as sequences and as buffers. */
#include "module.h"

static PyObject *allocate(Heap *heap, rec_kind kind, Py_ssize_t length) {
    if (length < 0) return PyErr_Format(PyExc_ValueError, "an array's length cannot be negative");
    if (!check_open(heap)) return NULL;
    void *array;
    for (bool has_tried = false; !(array = rec_new_array(&heap->records, kind, length));)
        if (!recover(heap, &has_tried)) return NULL;
    return proxy_new(heap, &heap->records.arrays[kind], array);
}

static PyObject *from_length(Heap *heap, rec_kind kind, PyObject *number) {
    Py_ssize_t length = PyNumber_AsSsize_t(number, PyExc_OverflowError);
    return length == -1 && PyErr_Occurred() ? NULL : allocate(heap, kind, length);
}

static PyObject *from_iterable(Heap *heap, rec_kind kind, PyObject *iterable) {
    PyObject *items = PySequence_Tuple(iterable);
    if (!items) return NULL;
    PyObject *array = allocate(heap, kind, Py_SIZE(items));
    for (Py_ssize_t i = 0; array && i < Py_SIZE(items); i++)
        if (store((Proxy *)array, rec_element_offset(kind, i), kind, PyTuple_GetItem(items, i)) < 0)
            Py_CLEAR(array);
    Py_DECREF(items);
    return array;
}

static PyObject *from_buffer(Heap *heap, PyObject *source) {
    Py_buffer view;
    if (PyObject_GetBuffer(source, &view, PyBUF_FULL_RO) < 0) return NULL;
    PyObject *array = allocate(heap, REC_BYTE, view.len);
    if (array && PyBuffer_ToContiguous(rec_elements(tn_handle_get(((Proxy *)array)->handle)), &view,
                                       view.len, 'C') < 0)
        Py_CLEAR(array);
    PyBuffer_Release(&view);
    return array;
}

static PyObject *from_any(Heap *heap, rec_kind kind, PyObject *source) {
    /* NumPy's arrays have __index__ too. */
    bool is_length = PyIndex_Check(source) && !PySequence_Check(source);
    bool is_buffer = kind == REC_BYTE && PyObject_CheckBuffer(source);
    return after_allocating(heap, is_length   ? from_length(heap, kind, source)
                                  : is_buffer ? from_buffer(heap, source)
                                              : from_iterable(heap, kind, source));
}

PyObject *new_array(Heap *heap, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "array() takes a type, and a length or an iterable");
    int kind = kind_of(arguments[0]);
    return kind < 0 ? NULL : from_any(heap, kind, arguments[1]);
}

PyObject *new_bytearray(Heap *heap, PyObject *source) { return from_any(heap, REC_BYTE, source); }

static Py_ssize_t array_length(Proxy *self) {
    return check_open(self->heap) ? (Py_ssize_t)tn_array_length(tn_handle_get(self->handle)) : -1;
}

static inline bool check_index(Proxy *self, Py_ssize_t index) {
    Py_ssize_t length = array_length(self);
    if (index >= 0 && index < length) return true;
    if (length >= 0) PyErr_SetString(PyExc_IndexError, "array index out of range");
    return false;
}

static PyObject *array_item(Proxy *self, Py_ssize_t index) {
    rec_kind kind = self->type->element;
    return check_index(self, index) ? load(self, rec_element_offset(kind, index), kind) : NULL;
}

/* Counts a negative index from the end. */
static inline bool to_index(Proxy *self, PyObject *key, Py_ssize_t *index) {
    if (PyLong_CheckExact(key) && (*index = PyLong_AsSsize_t(key)) >= 0) return true;
    PyErr_Clear();
    *index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (*index >= 0) return true;
    Py_ssize_t length = PyErr_Occurred() ? -1 : array_length(self);
    if (length >= 0) *index += length;
    return length >= 0;
}

static PyObject *array_slice(Proxy *self, PyObject *slice) {
    Py_ssize_t start, stop, step, length;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0 || (length = array_length(self)) < 0)
        return NULL;
    Py_ssize_t count = PySlice_AdjustIndices(length, &start, &stop, step);
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *item = array_item(self, start + i * step);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *array_subscript(Proxy *self, PyObject *key) {
    Py_ssize_t index;
    if (PySlice_Check(key)) return array_slice(self, key);
    return to_index(self, key, &index) ? array_item(self, index) : NULL;
}

static int array_assign(Proxy *self, PyObject *key, PyObject *value) {
    Py_ssize_t index;
    if (!value || PySlice_Check(key)) {
        PyErr_SetString(PyExc_TypeError, value ? "an array's items are assigned one at a time"
                                               : "an array's length is fixed");
        return -1;
    }
    if (!to_index(self, key, &index) || !check_index(self, index)) return -1;
    return store(self, rec_element_offset(self->type->element, index), self->type->element, value);
}

static PyObject *array_repr(Proxy *self) {
    static const char *const names[REC_KINDS] = {"Object", "int", "float", "str", "bytes", "byte"};
    if (!rec_is_open(&self->heap->records)) return PyUnicode_FromString("<Array in a closed heap>");
    return PyUnicode_FromFormat("<Array of %zd %s>", array_length(self),
                                names[self->type->element]);
}

static int array_get_buffer(Proxy *self, Py_buffer *view, int flags) {
    static char *const formats[REC_KINDS] = {
        [REC_INTEGER] = "q", [REC_FLOAT] = "d", [REC_BYTE] = "B"};
    rec_kind kind = self->type->element;
    view->obj = NULL;
    if (!formats[kind]) {
        PyErr_SetString(PyExc_BufferError, "only a byte, int or float array has a buffer");
        return -1;
    }
    if (!check_open(self->heap)) return -1;
    tn_array_header *array = tn_handle_get(self->handle);
    if (!rec_pin(&self->heap->records, array)) {
        raise_memory(self->heap);
        return -1;
    }
    *view = (Py_buffer){
        .obj = Py_NewRef((PyObject *)self),
        .buf = rec_elements(array),
        .len = array->length * rec_size(kind),
        .itemsize = rec_size(kind),
        .ndim = 1,
        .format = flags & PyBUF_FORMAT ? formats[kind] : NULL,
        .shape = flags & PyBUF_ND ? (Py_ssize_t *)&array->length : NULL,
        .strides = (flags & PyBUF_STRIDES) == PyBUF_STRIDES ? &view->itemsize : NULL,
        .internal = array};
    return 0;
}

static void array_release_buffer(Proxy *self, Py_buffer *view) {
    rec_unpin(&self->heap->records, view->internal);
}

PyType_Spec array_spec = {
    .name = "tenure.Array",
    .flags = FINAL_FLAGS,
    .slots = (PyType_Slot[]){
        {Py_tp_doc, "A sequence of one type, with a fixed length. See Heap.array."},
        {Py_tp_dealloc, proxy_dealloc},
        {Py_tp_repr, array_repr},
        {Py_tp_iter, PySeqIter_New},
        {Py_sq_length, array_length},
        {Py_sq_item, array_item},
        {Py_mp_subscript, array_subscript},
        {Py_mp_ass_subscript, array_assign},
        {Py_bf_getbuffer, array_get_buffer},
        {Py_bf_releasebuffer, array_release_buffer},
        {Py_tp_methods, (PyMethodDef[]){
            {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL}, {0}}},
        {0}},
};
