"""Tenure against HotSpot, which runs the same workloads as written in java/.

Uses the `java` on PATH, and the JDKs whose folders $BENCH_JDKS lists, as in PATH.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import pauses
import report
from measure import (
    BenchError,
    Sample,
    Samples,
    execute,
    require_one_checksum,
    sample_program,
    take_sample,
)
from suite import G1, LEAST_SPEED_VS_HOTSPOT, MIB, ROOT, TENURE, Peer, all_rows
from targets import Outcome, at_least

HEAP_FACTOR, LEAST_HEAP_MIB = 3, 128
MOST_G1_SLOWDOWN = 1.25

PAUSE_WORKLOADS = ["cache", "message-window"]
GOAL_MS, LEAST_WITHIN_GOAL = 5, 0.99
# Of HotSpot G1's figures.
MOST_STALL, LEAST_SPEED = 1 / 2, 2

METHOD = (
    "Time is taken inside the process on both sides, which leaves out the JVM's start. "
    "HotSpot first has a small untimed run, for its compilers. Both "
    f"ask for transparent huge pages, and get the same -Xmx: {HEAP_FACTOR} times the "
    f"live data on Tenure, and at least {LEAST_HEAP_MIB} MiB. HotSpot's references are "
    "compressed to 4 bytes, and its RSS includes the JVM."
)
NO_JAVA = "\nNo `java` is on PATH, so HotSpot is left out."


@dataclass(frozen=True)
class HotSpot(Peer):
    """Its `collector` is the path of a `java`."""


def hotspots(collectors: list[str], every_jdk: bool = True) -> list[Peer]:
    """A peer for each collector of each JDK, or only of the one on PATH."""
    listed = os.environ.get("BENCH_JDKS", "") if every_jdk else ""
    homes = filter(None, listed.split(os.pathsep))
    found: list[Peer] = []
    for java in [shutil.which("java"), *(f"{home}/bin/java" for home in homes)]:
        if java is None:
            continue
        if not os.access(java, os.X_OK):
            raise BenchError(f"$BENCH_JDKS names a folder that has no {java}")
        version = execute(Path(java), ["--version"], {})[1].split()[1].split(".")[0]
        found += [
            HotSpot(f"HotSpot {version} {name}", java, options=f"-XX:+Use{name}GC")
            for name in collectors
        ]
    return found


def workloads() -> list[str]:
    return [row.workload for row in all_rows() if not row.options]


def run_once(
    workload: str,
    peer: Peer,
    scale: float,
    options: list[str],
    logged: bool = False,
    timeout: float | None = None,
) -> tuple[Sample, str]:
    """Returns a sample whose time is the workload's alone, and the log if asked for."""
    with TemporaryDirectory() as folder:
        log = Path(folder, "gc.log")
        log.touch()
        if isinstance(peer, HotSpot):
            arguments = [peer.options, *options, "-XX:+UseTransparentHugePages"]
            if logged:
                arguments.append(f"-Xlog:gc:file={log}::filecount=0")
            arguments += ["-cp", str(ROOT / "build/bench/java"), "Harness"]
            arguments += [workload, str(scale), str(log)]
            sample = sample_program(Path(peer.collector), arguments, {}, timeout)
        else:
            words = [peer.options, *options]
            if logged:
                words.append(f"'-Xlog:gc:file={log}'")
            variables = {"TENURE_OPTIONS": " ".join(words)}
            sample = take_sample(workload, peer, [str(scale)], variables, timeout)
        return replace(sample, seconds=sample.workload_ns / 1e9), log.read_text()


def live_mib(workload: str, scale: float) -> int:
    """The most that a collection leaves, where each is full and they come often."""
    options = ["-XX:+UseMarkSweepGC", "-XX:MinHeapFreeRatio=10", "-XX:GCTimeRatio=0"]
    _, log = run_once(workload, TENURE, scale, options, logged=True)
    return max(map(int, re.findall(r"->(\d+)M", log)), default=0)


def heap_mib(live: int) -> int:
    return max(LEAST_HEAP_MIB, HEAP_FACTOR * live)


def measure(
    workload: str,
    peers: list[Peer],
    runs: int,
    scale: float,
    options: list[str],
    logged: bool = False,
) -> tuple[report.Result, dict[Peer, str]]:
    """Takes the peers in turn. Returns their summaries, and their logs over all runs."""
    samples: Samples = {peer: [] for peer in peers}
    logs = dict.fromkeys(peers, "")
    for _ in range(runs):
        for peer in peers:
            sample, log = run_once(workload, peer, scale, options, logged)
            samples[peer].append(sample)
            logs[peer] += log
        require_one_checksum(workload, samples)
    return report.summarise_all(samples), logs


def mean_speed(results: Mapping[str, report.Result], ours: Peer, theirs: Peer) -> float:
    return geometric_mean(
        each[theirs].seconds / each[ours].seconds for each in results.values()
    )


def suite_conclusions(
    results: Mapping[str, report.Result], peers: list[Peer]
) -> Iterator[str]:
    speed = partial(mean_speed, results)
    for peer in peers:
        yield (
            f"- Speed vs {peer.label}, geometric mean: **{speed(TENURE, peer):.2f}x** "
            f"by default, **{speed(G1, peer):.2f}x** with G1"
        )
    slowdown = speed(TENURE, G1)
    yield f"- G1 takes **{slowdown:.2f}x** the default collector's time"
    yield report.verdict(
        f"Within {MOST_G1_SLOWDOWN - 1:.0%} of the default collector",
        [f"{slowdown:.2f}x"] if slowdown > MOST_G1_SLOWDOWN else [],
    )


def compare_suite(runs: int, scale: float) -> list[Outcome]:
    theirs = hotspots(["Serial", "Parallel", "G1"])
    if not theirs:
        print(NO_JAVA)
        return []
    peers = [TENURE, G1, *theirs]
    columns = ["-Xmx (MiB)", *(peer.label.rjust(13) for peer in peers)]
    table = report.Table("Workload", columns)
    legend = "Each cell is seconds / peak RSS in MiB."
    print(f"\n{METHOD} {legend}\n\n{table.heading}", flush=True)
    results = {}
    for workload in workloads():
        heap = heap_mib(live_mib(workload, scale))
        results[workload], _ = measure(workload, peers, runs, scale, [f"-Xmx{heap}m"])
        cells = [
            f"{each.seconds:.3f} / {each.peak_rss_bytes / MIB:4.0f}"
            for each in results[workload].values()
        ]
        print(table.line(workload, [str(heap), *cells]), flush=True)
    print("", *suite_conclusions(results, theirs), sep="\n")
    return [
        at_least(
            peer.label,
            "geometric mean",
            mean_speed(results, TENURE, peer),
            LEAST_SPEED_VS_HOTSPOT,
        )
        for peer in theirs
    ]


def share_within_goal(log: str) -> float:
    stops = pauses.stops(log)
    return sum(stop <= GOAL_MS for stop in stops) / len(stops) if stops else 1


def pause_verdicts(
    result: report.Result, log: str, theirs: list[Peer]
) -> Iterator[str]:
    share = share_within_goal(log)
    yield report.verdict(
        f"{LEAST_WITHIN_GOAL:.0%} of pauses within {GOAL_MS} ms",
        [f"{share:.1%}"] if share < LEAST_WITHIN_GOAL else [],
    )
    for peer in theirs:
        stall = result[G1].longest_stall_ns / result[peer].longest_stall_ns
        speed = result[peer].seconds / result[G1].seconds
        yield report.verdict(
            f"Longest stall at most {MOST_STALL:g}x {peer.label}'s",
            [f"{stall:.2f}x"] if stall > MOST_STALL else [],
        )
        yield report.verdict(
            f"Speed at least {LEAST_SPEED}x {peer.label}'s",
            [f"{speed:.2f}x"] if speed < LEAST_SPEED else [],
        )


def compare_pauses(runs: int, scale: float) -> None:
    theirs = hotspots(["G1"])
    if not theirs:
        print(NO_JAVA)
        return
    columns = [
        "Collector".rjust(13),
        "Scale",
        "-Xmx (MiB)",
        "Time (s)",
        "Tenure's speed",
        f"Within {GOAL_MS} ms",
        *pauses.PAUSE_COLUMNS,
    ]
    table = report.Table("Workload", columns)
    legend = f"Both have -XX:MaxGCPauseMillis={GOAL_MS}. The larger size is run once."
    print(f"\n{METHOD} {legend}\n\n{table.heading}", flush=True)
    conclusions = []
    for workload in PAUSE_WORKLOADS:
        live = live_mib(workload, scale)
        for times, count in [(1, runs), (10, 1)]:
            size, heap = times * scale, heap_mib(times * live)
            options = [f"-Xmx{heap}m", f"-XX:MaxGCPauseMillis={GOAL_MS}"]
            result, logs = measure(
                workload, [G1, *theirs], count, size, options, logged=True
            )
            for peer, summary in result.items():
                cells = [
                    peer.label,
                    f"{size:g}",
                    str(heap),
                    f"{summary.seconds:.3f}",
                    f"{summary.seconds / result[G1].seconds:.2f}x",
                    f"{share_within_goal(logs[peer]):.1%}",
                    *pauses.pause_cells(summary, logs[peer], count),
                ]
                print(table.line(workload if peer == G1 else "", cells), flush=True)
            conclusions.append(f"- {G1.label} on {workload} at scale {size:g}")
            conclusions += pause_verdicts(result, logs[G1], theirs)
    print("", *conclusions, sep="\n")


def check() -> None:
    """Checks that a tiny run of each workload has one checksum in Java and in C."""
    theirs = hotspots(["Serial"])
    if not theirs:
        print(NO_JAVA)
        return
    for workload in workloads():
        measure(workload, [TENURE, *theirs], 1, 0.01, [f"-Xmx{LEAST_HEAP_MIB}m"])
    print(f"benches: {len(workloads())} workloads agree in Java and in C")
