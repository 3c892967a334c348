/* Record classes and their instances. */
#include "module.h"

static inline Layout *layout_of(const Proxy *self) { return (Layout *)self->type; }

static inline int64_t bits_of(const Proxy *self, size_t index) {
    return rec_get(tn_handle_get(self->handle), rec_field_offset(index), REC_INTEGER).integer;
}

/* Dropping an exact int or float runs no Python code. */
static __attribute__((noinline)) PyObject *box_anew(Box *box, rec_kind kind, int64_t bits) {
    PyObject *object = kind == REC_FLOAT ? PyFloat_FromDouble((rec_value){.integer = bits}.number)
                                         : PyLong_FromLongLong(bits);
    if (!object) return NULL;
    PyObject *before = box->object;
    *box = (Box){Py_NewRef(object), bits};
    Py_XDECREF(before);
    return object;
}

static inline PyObject *get_field(Proxy *self, size_t index, rec_kind kind) {
    if (!check_open(self->heap)) return NULL;
    if (kind != REC_INTEGER && kind != REC_FLOAT) return load(self, rec_field_offset(index), kind);
    Box *box = &layout_of(self)->boxes[index];
    int64_t bits = bits_of(self, index);
    return box->bits == bits && box->object ? Py_NewRef(box->object) : box_anew(box, kind, bits);
}

static inline int set_field(Proxy *self, size_t index, PyObject *value) {
    return store(self, rec_field_offset(index), self->type->kinds[index], value);
}

static COLD int refuse_deletion(void) {
    PyErr_SetString(PyExc_AttributeError, "a field cannot be deleted");
    return -1;
}

/* A name that is not interned goes through its descriptor. */
static PyObject *record_getattro(Proxy *self, PyObject *name) {
    const rec_field *field = rec_find_field(&layout_of(self)->fields, name);
    if (!field->name) return PyObject_GenericGetAttr((PyObject *)self, name);
    return get_field(self, field->index, field->kind);
}

static int record_setattro(Proxy *self, PyObject *name, PyObject *value) {
    const rec_field *field = rec_find_field(&layout_of(self)->fields, name);
    if (!field->name) return PyObject_GenericSetAttr((PyObject *)self, name, value);
    if (!value) return refuse_deletion();
    return store(self, rec_field_offset(field->index), field->kind, value);
}

/* A descriptor's closure is its entry in `kinds`. Only assigning __class__ makes this fail. */
static bool index_of(Proxy *self, void *closure, size_t *index) {
    *index = (uintptr_t)closure - (uintptr_t)self->type->kinds;
    if (*index < self->type->field_count) return true;
    PyErr_SetString(PyExc_TypeError, "the record was made by another class");
    return false;
}

static PyObject *descriptor_get(PyObject *self, void *closure) {
    size_t index;
    if (!index_of((Proxy *)self, closure, &index)) return NULL;
    return get_field((Proxy *)self, index, ((Proxy *)self)->type->kinds[index]);
}

static int descriptor_set(PyObject *self, PyObject *value, void *closure) {
    size_t index;
    if (!value) return refuse_deletion();
    return index_of((Proxy *)self, closure, &index) ? set_field((Proxy *)self, index, value) : -1;
}

static bool set_keywords(Proxy *self, PyObject *keywords, Py_ssize_t positional) {
    const Layout *layout = (Layout *)self->type;
    PyObject *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &name, &value);) {
        Py_INCREF(name);
        Py_INCREF(value);
        const rec_field *field = rec_find_field(&layout->fields, name);
        Py_ssize_t index = field->name ? (Py_ssize_t)field->index : -1;
        PyObject *found = index < 0 ? PyDict_GetItemWithError(layout->indexes, name) : NULL;
        if (found) index = PyLong_AsSsize_t(found);
        if (index < positional && !PyErr_Occurred())
            PyErr_Format(PyExc_TypeError,
                         index < 0 ? "%R has no field %R" : "%R was given two values for %R",
                         layout->class, name);
        bool done = index >= positional && set_field(self, index, value) == 0;
        Py_DECREF(name);
        Py_DECREF(value);
        if (!done) return false;
    }
    return true;
}

static bool set_fields(Proxy *self, PyObject *arguments, Py_ssize_t given, PyObject *keywords) {
    const Layout *layout = (Layout *)self->type;
    for (Py_ssize_t i = 0; i < given; i++)
        if (set_field(self, i, PyTuple_GetItem(arguments, i)) < 0) return false;
    for (Py_ssize_t i = given; i < Py_SIZE(layout->defaults); i++) {
        PyObject *value = PyTuple_GetItem(layout->defaults, i);
        if (value != Py_None && set_field(self, i, value) < 0) return false;
    }
    return !keywords || set_keywords(self, keywords, given);
}

static PyObject *record_new(PyTypeObject *class, PyObject *arguments, PyObject *keywords) {
    Layout *layout = PyType_GetModuleState(class);
    if (!layout) return NULL;
    Py_ssize_t given = Py_SIZE(arguments);
    if ((size_t)given > layout->type.field_count)
        return PyErr_Format(PyExc_TypeError, "%R has %zu fields, but was given %zd values", class,
                            layout->type.field_count, given);
    Heap *heap = layout->heap;
    if (!check_open(heap)) return NULL;
    void *record;
    for (bool has_tried = false; !(record = rec_new_record(&heap->records, &layout->type));)
        if (!recover(heap, &has_tried)) return NULL;
    PyObject *self = proxy_new(heap, &layout->type, record);
    if (self && !set_fields((Proxy *)self, arguments, given, keywords)) Py_CLEAR(self);
    return after_allocating(heap, self);
}

/* ---- A layout is the state of its class's module, which is how the stable ABI lets a class own
 * memory. The heap's list of classes is what breaks their cycle. ---- */

static int layout_traverse(PyObject *module, visitproc visit, void *arg) {
    Layout *layout = PyModule_GetState(module);
    Py_VISIT((PyObject *)layout->heap);
    Py_VISIT(layout->defaults);
    return 0;
}

static void layout_free(void *module) {
    Layout *layout = PyModule_GetState(module);
    for (size_t i = 0; i < layout->type.field_count; i++) Py_XDECREF(layout->boxes[i].object);
    PyMem_Free(layout->boxes);
    PyMem_Free(layout->fields.entries);
    PyMem_Free(layout->getsets);
    PyMem_Free(layout->kinds);
    Py_XDECREF(layout->indexes);
    Py_XDECREF(layout->defaults);
    Py_XDECREF((PyObject *)layout->heap);
}

static PyModuleDef layout_definition = {
    PyModuleDef_HEAD_INIT, .m_name = "tenure.layout", .m_size = sizeof(Layout),
    .m_traverse = layout_traverse, .m_free = layout_free};

static bool add_field(Layout *layout, Py_ssize_t index, PyObject *name, PyObject *type) {
    int kind = kind_of(type);
    if (kind < 0) return false;
    if (!PyUnicode_CheckExact(name)) return raise_type("a str for a field's name", name);
    Py_INCREF(name);
    PyUnicode_InternInPlace(&name);
    PyObject *number = PyLong_FromSsize_t(index);
    bool added = number && PyDict_SetItem(layout->indexes, name, number) == 0;
    const char *text = added ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    Py_XDECREF(number);
    Py_DECREF(name);
    *rec_find_field(&layout->fields, name) = (rec_field){name, (uint32_t)index, kind};
    layout->kinds[index] = (uint8_t)kind;
    layout->getsets[index] =
        (PyGetSetDef){text, descriptor_get, descriptor_set, NULL, &layout->kinds[index]};
    return text;
}

static bool fill_layout(Layout *layout, const char *name, PyObject *names, PyObject *types) {
    Py_ssize_t count = Py_SIZE(names);
    if (Py_SIZE(types) != count || Py_SIZE(layout->defaults) > count)
        return PyErr_Format(PyExc_ValueError, "each field needs one type and at most one default");
    size_t capacity = rec_fields_capacity(count);
    layout->fields = (rec_fields){PyMem_Calloc(capacity, sizeof(rec_field)), capacity - 1};
    layout->boxes = PyMem_Calloc(count + 1, sizeof *layout->boxes);
    layout->getsets = PyMem_Calloc(count + 1, sizeof *layout->getsets);
    layout->kinds = PyMem_Calloc(count + 1, 1);
    if (!layout->fields.entries || !layout->boxes || !layout->getsets || !layout->kinds)
        return PyErr_NoMemory();
    if (!(layout->indexes = PyDict_New())) return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!add_field(layout, i, PyTuple_GetItem(names, i), PyTuple_GetItem(types, i)))
            return false;
    if (!check_open(layout->heap)) return false;
    return rec_define(&layout->heap->records, &layout->type, name, layout->kinds, count) ||
           raise_memory(layout->heap);
}

static PyObject *new_class(PyObject *module, Layout *layout) {
    PyType_Slot slots[] = {
        {Py_tp_new, record_new},           {Py_tp_dealloc, proxy_dealloc},
        {Py_tp_getattro, record_getattro}, {Py_tp_setattro, record_setattro},
        {Py_tp_getset, layout->getsets},   {0}};
    PyType_Spec spec = {.name = "tenure.Record", .flags = Py_TPFLAGS_DEFAULT, .slots = slots};
    PyObject *class = PyType_FromModuleAndSpec(module, &spec, (PyObject *)RecordType);
    layout->class = (PyTypeObject *)class;
    if (class && PyList_Append(layout->heap->classes, class) < 0) Py_CLEAR(class);
    return class;
}

PyObject *define_record(Heap *heap, PyObject *arguments) {
    const char *name;
    PyObject *names, *types, *defaults;
    if (!PyArg_ParseTuple(arguments, "sO!O!O!", &name, &PyTuple_Type, &names, &PyTuple_Type, &types,
                          &PyTuple_Type, &defaults))
        return NULL;
    PyObject *module = PyModule_Create(&layout_definition);
    if (!module) return NULL;
    Layout *layout = PyModule_GetState(module);
    layout->heap = (Heap *)Py_NewRef((PyObject *)heap);
    layout->defaults = Py_NewRef(defaults);
    PyObject *class = fill_layout(layout, name, names, types) ? new_class(module, layout) : NULL;
    Py_DECREF(module);
    return class;
}

static PyObject *refuse_new(PyTypeObject *class, PyObject *Py_UNUSED(arguments),
                            PyObject *Py_UNUSED(keywords)) {
    return PyErr_Format(PyExc_TypeError, "%R belongs to no heap: decorate it with @heap.record",
                        class);
}

PyType_Spec record_spec = {
    .name = "tenure.Record",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){
        {Py_tp_doc, "The base of record classes. See Heap.record."},
        {Py_tp_new, refuse_new},
        {Py_tp_dealloc, proxy_dealloc},
        {0}},
};
