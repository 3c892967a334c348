"""Builds one random graph in Tenure and in __slots__ objects, and compares the two.

Usage: python graph.py [NODES]
"""

import gc
import random
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import tenure

heap = tenure.Heap()


@heap.record
class Node(tenure.Record):
    id: int
    x: float
    y: float
    left: "Node | None" = None
    right: "Node | None" = None


class SlotsNode:
    __slots__ = ("id", "left", "right", "x", "y")

    def __init__(self, id: int, x: float, y: float) -> None:
        self.id, self.x, self.y = id, x, y
        self.left = self.right = None


class Result(NamedTuple):
    build_seconds: float
    pause_seconds: float
    peak_bytes: int
    checksum: int


def peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024


def run(nodes: Any, make: Callable[..., Any], collect: Callable[[], object]) -> Result:
    chance, count, start = random.Random(1).random, len(nodes), time.perf_counter()
    for id in range(count):
        nodes[id] = make(id, chance(), chance())
    for node in nodes:
        node.left = nodes[int(chance() * count)]
        node.right = nodes[int(chance() * count)]
    built = time.perf_counter()
    collect()
    collected = time.perf_counter()

    node, checksum = nodes[0], 0
    for _ in range(100_000):
        node = node.left if node.x + chance() < node.y + 0.5 else node.right
        checksum += node.id
    return Result(built - start, collected - built, peak_bytes(), checksum)


def in_tenure(count: int) -> Result:
    return run(heap.array(Node, count), Node, heap.collect)


def in_slots(count: int) -> Result:
    return run([None] * count, SlotsNode, gc.collect)


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000
    print(f"{count:,} nodes")
    results = []
    for name, side in [("Tenure", in_tenure), ("__slots__", in_slots)]:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_process:
            result = fresh_process.submit(side, count).result()
        results.append(result)
        print(
            f"{name:<9}  built in {result.build_seconds:5.1f} s,"
            f" peak memory {result.peak_bytes >> 20:5} MiB,"
            f" full collection {result.pause_seconds * 1000:5.0f} ms"
        )
    ours, theirs = results
    if ours.checksum != theirs.checksum:
        sys.exit("The graphs differ.")
    print(
        f"The graphs agree. Tenure took {ours.peak_bytes / theirs.peak_bytes:.0%} of the"
        f" memory, and collected {theirs.pause_seconds / ours.pause_seconds:.1f}x as fast."
    )


if __name__ == "__main__":
    main()
