/* Sets up the module. */
#include "module.h"

PyTypeObject *HeapType, *ObjectType, *RecordType, *ArrayType, *WeakType;
PyObject *ClosedError;

/* Its state is global, so CPython loads it only into interpreters that share one GIL. */
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tenure._tenure", .m_size = -1};

static bool add_type(PyObject *module, PyTypeObject **type, PyType_Spec *spec, PyTypeObject *base) {
    if (!*type) *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool add_error(PyObject *module) {
    if (!ClosedError)
        ClosedError = PyErr_NewExceptionWithDoc(
            "tenure.ClosedError", "A heap, or an object in it, was used after the heap was closed.",
            PyExc_ValueError, NULL);
    return PyModule_AddObjectRef(module, "ClosedError", ClosedError) == 0;
}

PyMODINIT_FUNC PyInit__tenure(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && add_error(module) && add_type(module, &HeapType, &heap_spec, NULL) &&
        add_type(module, &ObjectType, &object_spec, NULL) &&
        add_type(module, &RecordType, &record_spec, ObjectType) &&
        add_type(module, &ArrayType, &array_spec, ObjectType) &&
        add_type(module, &WeakType, &weak_spec, ObjectType))
        return module;
    Py_XDECREF(module);
    return NULL;
}
