import gc
import sys
import weakref
from unittest.mock import patch

import tenure
from fixtures import COLLECTS, HeapTest, needs_collection, scaled


class Heaps(HeapTest):
    def test_refused_options(self):
        self.assertRaisesRegex(ValueError, "did you mean -Xm", tenure.Heap, "-Xmz1g")
        self.assertRaises(ValueError, tenure.Heap, "-Xmx1g\0")
        self.assertRaises(ValueError, tenure.Heap, "-XX:+ConservativeStacks")

    def test_statistics(self):
        before = self.heap.stats()
        self.heap.bytearray(1 << 20)
        self.heap.collect()
        after = self.heap.stats()
        self.assertEqual(after["max_capacity"], 256 << 20)
        self.assertGreaterEqual(after["allocated"], before["allocated"] + (1 << 20))
        self.assertEqual(after["full_collections"] > 0, COLLECTS)

    def test_running_out_of_memory(self):
        self.open("-Xmx4m")
        node, kept = self.Node(name="kept"), []
        with self.assertRaises(MemoryError):
            while True:
                kept.append(self.heap.bytearray(200_000))
        self.assertRaises(MemoryError, setattr, node, "name", "x" * 400_000)
        self.assertEqual(node.name, "kept")
        kept.clear()
        if COLLECTS:
            node.name = "x" * 400_000

    @needs_collection
    def test_finalizers_run_before_memory_runs_out(self):
        self.open("-Xmx8m")
        calls = []
        for _ in range(4):
            self.heap.finalize(self.heap.bytearray(5 << 20), lambda _: calls.append(1))
        self.Node(data=bytes(5 << 20))
        self.assertEqual(len(calls), 4)

    def test_an_unreachable_heap_is_finalized_and_freed(self):
        heap, calls = tenure.Heap(), []
        point = heap.define("Point", {"x": int})(7)
        heap.finalize(point, lambda point, heap=heap: calls.append(point.x))
        watcher = weakref.ref(heap)
        del heap
        gc.collect()
        self.assertEqual((point.x, calls), (7, []))
        del point
        gc.collect()
        self.assertEqual((watcher(), calls), (None, [7]))

    def test_nothing_leaks_on_the_python_side(self):
        def work():
            with tenure.Heap("-Xmx8m") as heap:
                node = heap.define("Node", {"a": str, "b": tenure.Object})(a="\ud800")
                node.b = heap.weak(heap.array(bytes, [b"one"]))
                heap.finalize(node, repr)
                heap.stats()
                self.assertRaises(TypeError, type(node), c=1)

        counts = []
        for _ in range(2):
            for _ in range(50):
                work()
            gc.collect()
            sys._clear_type_cache()
            counts.append(sys.getallocatedblocks())
        self.assertLess(counts[1] - counts[0], 25)


class Closing(HeapTest):
    def test_every_use_raises(self):
        heap, node = self.heap, self.Node()
        array, weak = heap.array(int, 2), heap.weak(node)
        iterator, members = iter(array), {node}
        next(iterator)
        heap.close()
        heap.close()
        for use in [
            lambda: node.id,
            lambda: setattr(node, "next", None),
            lambda: setattr(node, "name", "x"),
            lambda: array[0],
            lambda: array[-1],
            lambda: array[:],
            lambda: len(array),
            lambda: next(iterator),
            lambda: heap.array(int, 1),
            lambda: heap.bytearray(b""),
            lambda: heap.weak(node),
            lambda: heap.define("T", {}),
            lambda: heap.finalize(node, print),
            weak,
            self.Node,
            heap.collect,
            heap.stats,
        ]:
            self.assertRaises(tenure.ClosedError, use)
        self.assertTrue(heap.closed)
        self.assertIn(node, members)
        self.assertIn("closed", repr(node) + repr(array))


class Meddler:
    """A number whose conversion runs `action`."""

    def __init__(self, action):
        self.action = action

    def __index__(self):
        self.action()
        return 1


class Reentry(HeapTest):
    def uses(self, value):
        node, array = self.Node(), self.heap.array(int, [1, 1])
        return [
            lambda: setattr(node, "id", value) or node.id,
            lambda: setattr(node, "weight", value) or node.weight,
            lambda: self.Node(value, next=node).id,
            lambda: self.Node(id=value, name="x").id,
            lambda: array[value],
            lambda: array[value:][0],
            lambda: array.__setitem__(value, value) or array[1],
            lambda: len(self.heap.array(str, value)),
            lambda: self.heap.bytearray([value, value])[1],
        ]

    def test_a_conversion_may_collect(self):
        for index in range(9):
            self.assertEqual(self.uses(Meddler(self.shake))[index](), 1)

    def test_a_conversion_may_close_the_heap(self):
        for index in range(9):
            self.open()
            use = self.uses(Meddler(self.heap.close))[index]
            self.assertRaises(tenure.ClosedError, use)

    def test_pythons_collector_may_collect_in_any_call(self):
        class Litter:
            def __del__(_):
                self.heap.collect(young=True)
                self.Node(name="overwrites" * 9)

        self.addCleanup(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(1)
        for id in range(50):
            node = self.Node(id, name=f"\ud800{id}")
            litter = Litter()
            litter.cycle = litter
            del litter
            self.assertEqual(node.name, f"\ud800{id}")
        gc.collect()


@needs_collection
class Weakness(HeapTest):
    def test_a_weak_reference_lasts_as_long_as_its_object(self):
        owner = self.Node(next=self.Node(7))
        holder = self.Node(next=self.heap.weak(owner.next))
        self.shake()
        self.assertIs(holder.next(), owner.next)
        owner.next = None
        self.heap.collect()
        self.assertIsNone(holder.next())

    def test_a_finalizer_runs_once_and_may_keep_its_object(self):
        kept, node = [], self.chain(3)
        finalizer = self.heap.finalize(node, kept.append)
        self.shake()
        self.assertEqual(kept, [])
        del node
        self.shake()
        self.assert_chain(kept.pop(), 3)
        self.shake()
        self.assertEqual((kept, finalizer.cancel()), ([], False))

    def test_cancelling(self):
        node, calls = self.Node(), []
        first = self.heap.finalize(node, lambda _: calls.append(1))
        self.heap.finalize(node, lambda _: calls.append(2))
        self.assertTrue(first.cancel())
        del node
        self.heap.collect()
        self.assertEqual(calls, [2])

    def test_allocation_runs_finalizers(self):
        calls = []
        self.heap.finalize(self.Node(), calls.append)
        for _ in range(10_000):
            if not calls:
                self.heap.bytearray(100_000)
        self.assertEqual(len(calls), 1)

    def test_finalizers_that_allocate_and_collect_do_not_nest(self):
        ids = []

        def finalize(node):
            self.heap.collect(young=True)
            ids.append(self.Node(node.id).id)

        nodes = [self.Node(id) for id in range(scaled(1100))]
        for node in nodes:
            self.heap.finalize(node, finalize)
        del nodes, node
        self.heap.collect()
        self.assertEqual(sorted(ids), list(range(scaled(1100))))


class Teardown(HeapTest):
    def test_an_error_in_a_finalizer_is_reported_and_the_rest_run(self):
        node, calls, reports = self.Node(), [], []
        for function in (calls.append, lambda _: 1 / 0, calls.append):
            self.heap.finalize(node, function)
        with patch(
            "sys.unraisablehook", lambda report: reports.append(report.exc_type)
        ):
            self.heap.close()
        self.assertEqual((len(calls), reports), (2, [ZeroDivisionError]))

    def test_a_finalizer_may_close_the_heap(self):
        ids = []
        nodes = [self.Node(id) for id in range(5)]
        for node in nodes:
            self.heap.finalize(node, lambda n: (ids.append(n.id), self.heap.close()))
        del nodes, node
        self.heap.collect() if COLLECTS else self.heap.close()
        self.assertEqual((sorted(ids), self.heap.closed), (list(range(5)), True))

    def test_a_closing_heap_takes_no_more_finalizers(self):
        errors = []

        def again(node):
            try:
                self.heap.finalize(node, again)
            except tenure.ClosedError as error:
                errors.append(error)

        node = self.Node()
        self.heap.finalize(node, again)
        self.heap.close()
        self.assertEqual(len(errors), 1)

    def test_exit_with_daemon_threads_views_and_finalizers(self):
        program = """
            import threading, tenure
            heap = tenure.Heap("-Xmx1g")
            Node = heap.define("Node", {"id": int})
            kept, view = Node(7), memoryview(heap.bytearray(8))
            heap.finalize(kept, lambda node: print("finalized", node.id))
            started = threading.Barrier(3)

            def churn():
                started.wait()
                while True:
                    Node()
                    heap.collect(young=True)

            for _ in range(2):
                threading.Thread(target=churn, daemon=True).start()
            started.wait()
        """
        self.assertEqual(self.output_of(program), "finalized 7\n")
