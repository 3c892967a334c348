import multiprocessing
import threading
import warnings

from fixtures import HeapTest, scaled


class Fork(HeapTest):
    def in_child(self, function):
        child = multiprocessing.get_context("fork").Process(target=function)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child.start()
        child.join(300)
        child.kill()
        self.assertEqual(child.exitcode, 0)

    def test_a_child_has_its_own_copy(self):
        length = scaled(60_000) // 3
        head = self.chain(length)
        ballast = self.heap.array(self.Node, [head] * 500_000)
        self.heap.collect()  # Long enough to start the collector's threads.

        def child():
            self.shake()
            self.assert_chain(ballast[-1], length)
            head.next = self.chain(10)
            self.shake()
            self.assert_chain(head.next, 10)
            self.heap.close()

        self.in_child(child)
        self.shake()
        self.assert_chain(head, length)

    def test_forking_while_another_thread_uses_the_heap(self):
        head, done = self.chain(20), threading.Event()

        def churn():
            while not done.wait(0.001):
                self.chain(5)
                self.heap.collect()

        def child():
            self.shake()
            self.assert_chain(head, 20)

        thread = threading.Thread(target=churn)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(done.set)
        for _ in range(3):
            self.in_child(child)
