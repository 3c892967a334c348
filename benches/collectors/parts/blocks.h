/* Objects as untyped blocks: no headers, no barriers, and atomic blocks for plain data. The
 * includer defines allocate(self, bytes, is_plain), which never returns NULL. */

static inline void *allocate_array(mutator *self, size_t fixed_size, size_t element_size,
                                   size_t length, bool is_plain) {
    size_t *array = allocate(self, fixed_size + length * element_size, is_plain);
    *array = length;
    return array;
}

#define OBJECT_HEADER _Static_assert(true, "a declaration that takes no space")
#define ARRAY_HEADER size_t length

#define LAYOUT(type, ...) enum { type##_is_plain = false }
#define PLAIN_LAYOUT(type) enum { type##_is_plain = true }
#define ARRAY_LAYOUT(type) LAYOUT(type, 0)
#define PLAIN_ARRAY_LAYOUT(type) PLAIN_LAYOUT(type)

#define NEW(self, type) ((type *)allocate(self, sizeof(type), type##_is_plain))
#define NEW_ARRAY(self, type, length)                                                   \
    ((type *)allocate_array(self, offsetof(type, at), sizeof((type *)0)->at[0], length, \
                            type##_is_plain))
#define LENGTH(array) ((array)->length)
#define STORE(self, object, field, value) ((void)(self), (object)->field = (value))
