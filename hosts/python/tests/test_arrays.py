import tenure
from fixtures import HeapTest, needs_collection


class Arrays(HeapTest):
    def test_each_kind(self):
        for kind, zero, values in [
            (int, 0, [-(2**63), 1, 2]),
            (float, 0.0, [0.5, -1.0, 2.0]),
            (str, "", ["a", "", "\udc80\0"]),
            (bytes, b"", [b"a", b"", b"\0"]),
            (self.Node, None, [self.Node(), None, self.heap.bytearray(1)]),
        ]:
            array, empty = self.heap.array(kind, iter(values)), self.heap.array(kind, 3)
            empty[-1] = values[0]
            self.shake()
            self.assertEqual(list(array), values)
            self.assertEqual(list(reversed(array)), values[::-1])
            self.assertEqual(array[:0:-1], values[:0:-1])
            self.assertEqual(list(empty), [zero, zero, values[0]])

    def test_misuse(self):
        array = self.heap.bytearray(b"ab")
        for index in (2, -3, 2**63, -(2**70)):
            self.assertRaises(IndexError, array.__getitem__, index)
            self.assertRaises(IndexError, array.__setitem__, index, 0)
        for value in (256, -1, 2**64):
            self.assertRaises(ValueError, array.__setitem__, 0, value)
        self.assertRaises(TypeError, array.__getitem__, "0")
        self.assertRaises(TypeError, array.__delitem__, 0)
        self.assertRaises(TypeError, array.__setitem__, slice(1), b"x")
        self.assertEqual(bytes(array), b"ab")
        self.assertRaises(TypeError, self.heap.array, list, 1)
        self.assertRaises(TypeError, self.heap.array, int, ["1"])
        self.assertRaises(ValueError, self.heap.array, int, -1)
        self.assertRaises(OverflowError, self.heap.array, int, 2**64)
        for length in (2**61, 2**63 - 1, 2**32):
            self.assertRaises(MemoryError, self.heap.array, int, length)
        self.assertRaises(BufferError, memoryview, self.heap.array(str, 1))


class Buffers(HeapTest):
    def test_a_view_pins_its_array(self):
        array = self.heap.bytearray(b"abcd")
        with memoryview(array) as view:
            self.shake()
            view[1:3] = b"XY"
            array[0] = ord("W")
            self.assertEqual((bytes(view), list(array)), (b"WXYd", list(b"WXYd")))
            self.assertEqual(bytes(self.heap.bytearray(view[::2])), b"WY")
            self.assertEqual(self.Node(data=array).data, b"WXYd")

    def test_numbers_have_their_formats(self):
        for kind, format in [(int, "q"), (float, "d")]:
            view = memoryview(self.heap.array(kind, [1, 2]))
            self.assertEqual((view.format, view.tolist()), (format, [1, 2]))

    @needs_collection
    def test_a_released_view_lets_go(self):
        view = memoryview(self.heap.bytearray(8))
        weak = self.heap.weak(view.obj)
        self.heap.collect()
        self.assertIsNotNone(weak())
        view.release()
        self.heap.collect()
        self.assertIsNone(weak())

    def test_a_view_outlasts_the_heap(self):
        array = self.heap.bytearray(b"abc")
        views = [memoryview(array), memoryview(array)]
        self.heap.close()
        views.pop().release()
        views[0][0] = ord("x")
        self.assertEqual(bytes(views[0]), b"xbc")
        self.assertRaises(tenure.ClosedError, memoryview, array)
