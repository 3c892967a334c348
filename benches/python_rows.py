"""The Python module beside __slots__ objects."""

import sys
from pathlib import Path

import report
from module_rows import Language
from suite import ROOT, TENURE, Peer

SLOTS = Peer("__slots__", "native")
PYTHON = Language(
    "Python",
    Path(sys.executable),
    ROOT / "benches/modules/workloads.py",
    {"PYTHONPATH": f"{ROOT}/build/python:{ROOT}/hosts/python/examples"},
    SLOTS,
)
GRAPH_NODES = 10_000_000
MOST_MEMORY, LEAST_SPEED = 1 / 3, 5


def compare(runs: int, scale: float) -> None:
    PYTHON.compare(runs, scale)
    graph = PYTHON.print_row("collect", max(1, round(GRAPH_NODES * scale)), 1)
    memory = graph[TENURE].peak_rss_bytes / graph[SLOTS].peak_rss_bytes
    speed = graph[SLOTS].seconds / graph[TENURE].seconds
    print(
        "\n- The last row, which is run once, against __slots__",
        report.verdict(
            "A third of the memory or less",
            [] if memory <= MOST_MEMORY else [f"{memory:.0%}"],
        ),
        report.verdict(
            f"A full collection {LEAST_SPEED}x as fast as gc.collect()",
            [] if speed >= LEAST_SPEED else [f"{speed:.1f}x"],
        ),
        sep="\n",
    )


def check() -> None:
    PYTHON.check()
