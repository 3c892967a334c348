"""Usage: workloads.py tenure|native WORKLOAD SIZE. Prints one sample, as JSON."""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import graph
import tenure


@graph.heap.record
class Cell(tenure.Record):
    id: int
    weight: float
    next: "Cell | None"


class SlotsCell:
    __slots__ = ("id", "next", "weight")

    def __init__(self, id: int, weight: float, next: "SlotsCell | None") -> None:
        self.id = id
        self.weight = weight
        self.next = next


Make = Callable[..., Any]


def allocate(make: Make, size: int, _: Any) -> int:
    for id in range(size):
        cell = make(id, 0.5, None)
    return int(cell.id)


def chain(make: Make, size: int) -> Any:
    head = None
    for id in range(size):
        head = make(id, id * 0.5, head)
    return head


def build(make: Make, size: int, cell: Any) -> int:
    cell.next = chain(make, size)
    return int(cell.next.id)


def read(_: Make, size: int, cell: Any) -> int:
    total = 0
    for _step in range(size):
        total += cell.id + cell.id + cell.id + cell.id
    return total


def write(_: Make, size: int, cell: Any) -> int:
    for id in range(size):
        cell.id = id
        cell.weight = 0.5
        cell.next = cell
        cell.next = None
    return int(cell.id)


def walk(_: Make, _size: int, cell: Any) -> int:
    total = 0
    while cell is not None:
        total += cell.id
        cell = cell.next
    return total


def main() -> None:
    is_tenure, name, size = sys.argv[1] == "tenure", sys.argv[2], int(sys.argv[3])
    if name == "collect":
        _, seconds, _, checksum = (graph.in_tenure if is_tenure else graph.in_slots)(
            size
        )
    else:
        workloads = {f.__name__: f for f in (allocate, build, read, write, walk)}
        make: Make = Cell if is_tenure else SlotsCell
        cell = chain(make, size) if name == "walk" else make(1000, 0.5, None)
        start = time.perf_counter()
        checksum = workloads[name](make, size, cell)
        seconds = time.perf_counter() - start
    sample = {"seconds": seconds, "checksum": checksum, "peak": graph.peak_bytes()}
    print(json.dumps(sample), flush=True)
    os._exit(0)  # Freeing the objects would take longer than the workload.


if __name__ == "__main__":
    main()
