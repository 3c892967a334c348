"""Time against the heap's limit, for Tenure, Boehm and the HotSpot on PATH."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace

import hotspot
import report
from measure import (
    BenchError,
    OutOfMemory,
    Sample,
    Samples,
    TimedOut,
    execute,
    require_one_checksum,
    take_sample,
)
from suite import BOEHM, G1, MIB, ROOT, TENURE, Peer

FACTORS = [1.3, 1.5, 2, 3, 5]
# With their scales. Two are halved to keep the sweep short.
WORKLOADS = {"binary-trees": 1, "splay": 0.5, "cache": 0.5}
TIMEOUT_SECONDS = 8
# Tenure's log rounds down to a MiB, and no JVM starts in less than a few.
LEAST_LIVE_MIB = 4

FIGURES = ROOT / "build/bench/heap-sweep.json"
PLOT = ROOT / "docs/heap-sweep.svg"
# It has matplotlib. `make tools` installs it.
PLOTTING_PYTHON = ROOT / "build/venv/bin/python"

METHOD = (
    "All get the same limit in bytes, a multiple of the live data on Tenure: -Xmx, or "
    "GC_MAXIMUM_HEAP_SIZE. Time is taken inside the process, as in the HotSpot table. Each "
    "cell is seconds / peak RSS in MiB, or how a run failed."
)

Point = report.Summary | str
"""The medians, or how a run failed."""


def run_once(
    workload: str, peer: Peer, scale: float, limit_mib: int, timeout: int | None
) -> Sample:
    if peer != BOEHM:
        options = [f"-Xmx{limit_mib}m"]
        return hotspot.run_once(workload, peer, scale, options, timeout=timeout)[0]
    variables = {"GC_MAXIMUM_HEAP_SIZE": str(limit_mib * MIB)}
    sample = take_sample(workload, peer, [str(scale)], variables, timeout)
    return replace(sample, seconds=sample.workload_ns / 1e9)


def measure(
    workload: str,
    peers: list[Peer],
    runs: int,
    scale: float,
    limit_mib: int,
    timeout: int | None,
) -> dict[Peer, Point]:
    """Takes the peers in turn. One that fails once has failed at this limit."""
    samples: Samples = {peer: [] for peer in peers}
    failures: dict[Peer, str] = {}
    for _ in range(runs):
        for peer in [peer for peer in peers if peer not in failures]:
            try:
                samples[peer].append(
                    run_once(workload, peer, scale, limit_mib, timeout)
                )
            except OutOfMemory:
                failures[peer] = "out of memory"
            except TimedOut:
                failures[peer] = f"over {timeout} s"
    require_one_checksum(workload, samples)
    return {p: failures.get(p) or report.summarise(samples[p]) for p in peers}


def cell(point: Point) -> str:
    if isinstance(point, str):
        return point
    return f"{point.seconds:.3f} / {report.rss_cell([point])}"


def panel(
    workload: str, live_mib: int, results: list[Mapping[Peer, Point]]
) -> dict[str, object]:
    """One workload's results, as plot_sweep.py reads them."""
    lines: dict[str, list[float | str]] = {peer.label: [] for peer in results[0]}
    for result in results:
        for peer, point in result.items():
            lines[peer.label].append(point if isinstance(point, str) else point.seconds)
    return {
        "title": f"{workload}, {live_mib} MiB live",
        "factors": FACTORS,
        "lines": lines,
    }


def compare(runs: int, scale: float) -> None:
    theirs = hotspot.hotspots(["Serial", "Parallel", "G1"], every_jdk=False)
    if not theirs:
        print(hotspot.NO_JAVA)
    peers = [TENURE, G1, BOEHM, *theirs]
    columns = ["Times live", "Limit (MiB)", *(peer.label.rjust(13) for peer in peers)]
    table = report.Table("Workload", columns)
    print(f"\n{METHOD}\n\n{table.heading}", flush=True)
    panels = []
    for workload, own_scale in WORKLOADS.items():
        size = own_scale * scale
        live = max(LEAST_LIVE_MIB, hotspot.live_mib(workload, size))
        results: list[Mapping[Peer, Point]] = []
        for factor in FACTORS:
            # HotSpot would round any other limit up to this, and so have more.
            limit = 2 * math.ceil(factor * live / 2)
            results.append(measure(workload, peers, runs, size, limit, TIMEOUT_SECONDS))
            cells = [f"{factor:g}", str(limit), *map(cell, results[-1].values())]
            print(table.line(workload if len(results) == 1 else "", cells), flush=True)
        panels.append(panel(workload, live, results))
    FIGURES.write_text(json.dumps(panels))
    # The manual's plot is for the usual size.
    plot = PLOT if scale == 1 else FIGURES.with_suffix(".svg")
    script = ROOT / "benches/plot_sweep.py"
    execute(PLOTTING_PYTHON, [str(script), str(FIGURES), str(plot)], {})
    print(f"\nThe plot is in {plot.relative_to(ROOT)}.")


def check() -> None:
    """Checks that a limit binds on each kind of peer, and is told from other failures."""
    peers = [TENURE, G1, BOEHM, *hotspot.hotspots(["Serial"], every_jdk=False)]
    for scale, should_fit in [(0.01, True), (1, False)]:
        for peer, point in measure("message-window", peers, 1, scale, 16, None).items():
            if isinstance(point, str) == should_fit:
                raise BenchError(f"{peer.label}, 16 MiB, scale {scale}: {cell(point)}")
