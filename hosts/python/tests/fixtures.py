"""What the tests share. $TENURE_OPTIONS chooses the collector."""

import os
import subprocess
import sys
import textwrap
import unittest

import tenure

OPTIONS = os.environ.get("TENURE_OPTIONS", "")
STRESSED = "Stress" in OPTIONS
COLLECTS = "Epsilon" not in OPTIONS
needs_collection = unittest.skipUnless(COLLECTS, "Epsilon frees nothing")
FIELDS = {"id": int, "weight": float, "name": str, "data": bytes, "next": tenure.Object}


def scaled(count):
    """Under stress, time grows with the square of what is alive."""
    return max(count // 100, 20) if STRESSED else count


class HeapTest(unittest.TestCase):
    def setUp(self):
        self.open()

    def open(self, options="-Xmx256m"):
        self.heap = tenure.Heap(options)
        self.addCleanup(self.heap.close)
        self.Node = self.heap.define("Node", FIELDS)

    def shake(self):
        """Moves what can move, and overwrites where it was."""
        for young in (True, False):
            self.heap.collect(young=young)
            self.heap.array(int, [-1] * 2000)

    def chain(self, length):
        head = None
        for id in range(length):
            head = self.Node(id, name=str(id), next=head)
        return head

    def assert_chain(self, head, length):
        for id in reversed(range(length)):
            self.assertEqual((head.id, head.name), (id, str(id)))
            head = head.next
        self.assertIsNone(head)

    def output_of(self, program):
        command = [sys.executable, "-X", "dev", "-c", textwrap.dedent(program)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout
