import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import tenure
from fixtures import HeapTest, scaled


class Threads(HeapTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)

    def test_threads_share_objects(self):
        heads, length = self.heap.array(self.Node, 8), scaled(2000)

        def build(index):
            heads[index] = self.chain(length)
            self.heap.collect(young=index % 2)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(build, range(8)))
        for head in heads:
            self.assert_chain(head, length)

    def test_threads_come_and_go(self):
        def step(function, *arguments):
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(function, *arguments).result()

        step(self.open)
        head = step(self.chain, 10)
        step(self.shake)
        self.shake()
        step(self.assert_chain, head, 10)
        step(self.heap.close)
        self.assertTrue(self.heap.closed)

    def test_collecting_while_a_thread_reads_into_an_array(self):
        (reader, writer), started = os.pipe(), threading.Event()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)

        def read():
            view = memoryview(self.heap.bytearray(5))
            started.set()
            os.readv(reader, [view])
            return view.obj

        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(read)
            started.wait()
            self.shake()
            os.write(writer, b"hello")
        self.assertEqual(bytes(result.result()), b"hello")

    def test_closing_under_running_threads(self):
        started = threading.Barrier(5)

        def churn():
            started.wait()
            while True:
                self.chain(5)
                self.heap.collect(young=True)

        with ThreadPoolExecutor(4) as pool:
            results = [pool.submit(churn) for _ in range(4)]
            started.wait()
            self.chain(20)
            self.heap.close()
        for result in results:
            self.assertIsInstance(result.exception(), tenure.ClosedError)
