"""What it costs to start a collector and allocate one object, in a fresh process."""

import json
from collections import defaultdict
from statistics import median

import report
from measure import BenchError, execute
from suite import BOEHM, KIB, MOST_START_UP_BYTES, ROOT, TENURE, Peer
from targets import Outcome

PROCESSES_PER_RUN = 100

METHOD = (
    "Tenure creates a heap and a klass, attaches, allocates one object, detaches and frees "
    "the heap. Boehm runs GC_INIT and allocates one object. Memory is what that adds before "
    "the free, the library's code included; the anonymous part leaves the code out. The whole "
    "process also counts exec, loading the library and exit."
)
# By the figure's name: its column, and its unit.
COLUMNS = {
    "start_ns": ("Time (us)", 1e3),
    "process_ns": ("Whole process (us)", 1e3),
    "resident_bytes": ("Resident (KiB)", KIB),
    "anonymous_bytes": ("Anonymous (KiB)", KIB),
}


def probe(peer: Peer) -> dict[str, float]:
    """Reading the memory takes time, so it has a process of its own."""
    program = ROOT / f"build/bench/start-up-{peer.collector}"
    seconds, timing = execute(program, ["time"], {})
    _, memory = execute(program, ["memory"], {})
    return {"process_ns": seconds * 1e9, **json.loads(timing), **json.loads(memory)}


def measure(processes: int) -> dict[Peer, dict[str, float]]:
    taken: dict[Peer, list[dict[str, float]]] = defaultdict(list)
    for _ in range(processes):
        for peer in (TENURE, BOEHM):
            taken[peer].append(probe(peer))
    return {
        peer: {name: median(each[name] for each in probes) for name in COLUMNS}
        for peer, probes in taken.items()
    }


def compare(runs: int, _scale: float) -> list[Outcome]:
    processes = runs * PROCESSES_PER_RUN
    result = measure(processes)
    table = report.Table("Start-up", [column for column, _ in COLUMNS.values()])
    print(f"\n{METHOD} Medians of {processes} processes.\n\n{table.heading}")
    for peer, figures in result.items():
        cells = [f"{figures[name] / unit:.0f}" for name, (_, unit) in COLUMNS.items()]
        print(table.line(peer.label, cells))
    speed = result[BOEHM]["start_ns"] / result[TENURE]["start_ns"]
    resident = result[TENURE]["resident_bytes"]
    return [
        Outcome("Start-up", "faster than Boehm's", f"{speed:.2f}x", speed > 1),
        Outcome(
            "Start-up",
            f"under {MOST_START_UP_BYTES // KIB} KiB resident",
            f"{resident / KIB:.0f} KiB",
            resident < MOST_START_UP_BYTES,
        ),
    ]


def check() -> None:
    for peer, figures in measure(1).items():
        if not 0 < figures["anonymous_bytes"] <= figures["resident_bytes"]:
            raise BenchError(f"start-up on {peer.label}: impossible figures, {figures}")
