"""Holds the figures against the targets in suite.py."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import geometric_mean

import report
from suite import MIB, TENURE, Peer, Row


@dataclass(frozen=True)
class Outcome:
    against: str
    goal: str
    figure: str
    is_met: bool


def at_least(against: str, what: str, ratio: float, least: float) -> Outcome:
    goal = f"{what} at least {least:g}x"
    return Outcome(against, goal, f"{ratio:.2f}x", ratio >= least)


def speed_outcome(speeds: Mapping[str, float], peer: Peer, least: float) -> Outcome:
    """Names the workloads that miss, or else the slowest."""
    misses = [name for name, speed in speeds.items() if speed < least]
    named = misses or [min(speeds, key=speeds.__getitem__)]
    figure = ", ".join(f"{name} {speeds[name]:.2f}x" for name in named)
    return Outcome(
        peer.label, f"every workload at least {least:g}x", figure, not misses
    )


def rss_outcome(
    results: Mapping[Row, report.Result], peer: Peer, factor: float, allowance: int
) -> Outcome:
    """Names the workloads that miss, or else the one that comes nearest."""
    used = {row: each[TENURE].peak_rss_bytes for row, each in results.items()}
    limit = {
        row: each[peer].peak_rss_bytes * factor + allowance
        for row, each in results.items()
    }
    misses = [row for row in results if used[row] > limit[row]]
    figure = ", ".join(
        f"{row.name} {used[row] / MIB:.0f} of {limit[row] / MIB:.0f} MiB"
        for row in misses or [max(results, key=lambda row: used[row] / limit[row])]
    )
    goal = f"peak RSS at most {factor:g}x plus {allowance // MIB} MiB"
    return Outcome(peer.label, goal, figure, not misses)


def peer_outcomes(
    results: Mapping[Row, report.Result], peer: Peer
) -> Iterator[Outcome]:
    target = peer.target
    if target is None:
        return
    speeds = report.speeds(results, peer)
    mean = geometric_mean(speeds.values())
    yield at_least(peer.label, "geometric mean", mean, target.mean_speed)
    if target.least_speed:
        yield speed_outcome(speeds, peer, target.least_speed)
    if target.rss_factor:
        yield rss_outcome(results, peer, target.rss_factor, target.rss_allowance_bytes)


def print_table(outcomes: list[Outcome]) -> None:
    columns = ["Target".rjust(34), "Result", "Figure".rjust(30)]
    table = report.Table("Against", columns)
    print(f"\n{table.heading}")
    for each in outcomes:
        result = "met" if each.is_met else "MISSED"
        print(table.line(each.against, [each.goal, result, each.figure]))
