/* Python values to and from fields and elements. */
#include "module.h"

int kind_of(PyObject *type) {
    if (type == (PyObject *)&PyLong_Type) return REC_INTEGER;
    if (type == (PyObject *)&PyFloat_Type) return REC_FLOAT;
    if (type == (PyObject *)&PyUnicode_Type) return REC_STRING;
    if (type == (PyObject *)&PyBytes_Type) return REC_BYTES;
    if (PyType_Check(type) && PyType_IsSubtype((PyTypeObject *)type, ObjectType))
        return REC_REFERENCE;
    PyErr_Format(PyExc_TypeError,
                 "a heap holds int, float, str, bytes and its own objects, not %R", type);
    return -1;
}

PyObject *raise_type(const char *expected, PyObject *value) {
    PyObject *name = PyType_GetName(Py_TYPE(value));
    if (name) PyErr_Format(PyExc_TypeError, "expected %s, not %U", expected, name);
    Py_XDECREF(name);
    return NULL;
}

/* A str is kept as UTF-8, and flagged if it has surrogates. */
PyObject *load_text(rec_kind kind, rec_text text) {
    Py_ssize_t length = (Py_ssize_t)text.length;
    if (kind == REC_STRING && !text.flag) return PyUnicode_DecodeUTF8(text.data, length, NULL);
    PyObject *bytes = PyBytes_FromStringAndSize(text.data, length);
    if (kind == REC_BYTES || !bytes) return bytes;
    /* From a copy, since the error handler may run Python code. */
    PyObject *string = PyUnicode_FromEncodedObject(bytes, "utf-8", "surrogatepass");
    Py_DECREF(bytes);
    return string;
}

/* For anything but text, which cannot fail. */
static inline int put(Proxy *owner, size_t offset, rec_kind kind, rec_value value) {
    if (!check_open(owner->heap)) return -1;
    rec_set(&owner->heap->records, owner->handle, offset, kind, value);
    return 0;
}

static int put_text(Proxy *owner, size_t offset, rec_text text) {
    if (!check_open(owner->heap)) return -1;
    bool has_tried = false;
    while (!rec_set_text(&owner->heap->records, owner->handle, offset, text))
        if (!recover(owner->heap, &has_tried)) return -1;
    return 0;
}

int store_text(Proxy *owner, size_t offset, rec_kind kind, PyObject *value) {
    Py_ssize_t length;
    PyObject *bytes = NULL;
    if (kind == REC_BYTES) {
        bytes = PyObject_CheckBuffer(value) ? PyBytes_FromObject(value)
                                            : raise_type("a bytes-like object", value);
    } else if (!PyUnicode_Check(value)) {
        raise_type("a str", value);
    } else {
        const char *data = PyUnicode_AsUTF8AndSize(value, &length);
        if (data) return put_text(owner, offset, (rec_text){data, length, false});
        if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) return -1;
        PyErr_Clear();
        bytes = PyUnicode_AsEncodedString(value, "utf-8", "surrogatepass");
    }
    if (!bytes) return -1;
    rec_text text = {PyBytes_AsString(bytes), PyBytes_Size(bytes), kind == REC_STRING};
    int status = put_text(owner, offset, text);
    Py_DECREF(bytes);
    return status;
}

static __attribute__((noinline)) int store_any_object(Proxy *owner, size_t offset,
                                                      PyObject *value) {
    void *object = address_of(owner->heap, value);
    return object ? put(owner, offset, REC_REFERENCE, (rec_value){.object = object}) : -1;
}

/* Most links are to None or to the same class, which needs no walk through the bases. */
int store_reference(Proxy *owner, size_t offset, PyObject *value) {
    if (value == Py_None) return put(owner, offset, REC_REFERENCE, (rec_value){.object = NULL});
    const Proxy *target = (Proxy *)value;
    if (!Py_IS_TYPE(value, Py_TYPE((PyObject *)owner)) || target->heap != owner->heap)
        return store_any_object(owner, offset, value);
    if (!check_open(owner->heap)) return -1;
    return put(owner, offset, REC_REFERENCE, (rec_value){.object = tn_handle_get(target->handle)});
}

int store_float(Proxy *owner, size_t offset, PyObject *value) {
    double number = PyFloat_AsDouble(value);
    if (number == -1 && PyErr_Occurred()) return -1;
    return put(owner, offset, REC_FLOAT, (rec_value){.number = number});
}

int store_integer(Proxy *owner, size_t offset, rec_kind kind, PyObject *value) {
    int overflow;
    rec_value plain = {.integer = PyLong_AsLongLongAndOverflow(value, &overflow)};
    if (plain.integer == -1 && PyErr_Occurred()) return -1;
    if (kind == REC_INTEGER && !overflow) return put(owner, offset, REC_INTEGER, plain);
    if ((uint64_t)plain.integer <= UINT8_MAX) return put(owner, offset, REC_BYTE, plain);
    if (kind == REC_BYTE) PyErr_SetString(PyExc_ValueError, "a byte must be in range(0, 256)");
    else PyErr_SetString(PyExc_OverflowError, "the int does not fit in 64 bits, signed");
    return -1;
}
