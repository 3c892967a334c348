"""Turns samples into Markdown. Each figure is the median over the runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import geometric_mean, median

from measure import Sample
from suite import MIB, TENURE, Peer, Row, Target


@dataclass(frozen=True)
class Summary:
    seconds: float
    peak_rss_bytes: float
    longest_stall_ns: float


Result = Mapping[Peer, Summary]


def summarise(samples: list[Sample]) -> Summary:
    return Summary(
        median(sample.seconds for sample in samples),
        median(sample.peak_rss_bytes for sample in samples),
        median(sample.longest_stall_ns for sample in samples),
    )


def table_line(name: str, cells: Iterable[str]) -> str:
    return f"| {name:<20} | {' | '.join(cells)} |"


class Table:
    """Has fixed widths, so that each line can be printed as soon as it is measured."""

    def __init__(self, title: str, columns: list[str]) -> None:
        self.widths = [len(column) for column in columns]
        rule = table_line("-" * 20, ("-" * (width - 1) + ":" for width in self.widths))
        self.heading = f"{table_line(title, columns)}\n{rule}"

    def line(self, name: str, cells: list[str]) -> str:
        return table_line(name, map(str.rjust, cells, self.widths))


def time_columns(peers: list[Peer]) -> list[str]:
    times = [f"{peer.label} (s)" for peer in [TENURE, *peers]]
    return times + [f"Speed vs {peer.label}" for peer in peers]


def time_cells(seconds: Mapping[Peer, float]) -> list[str]:
    speeds = [seconds[peer] / seconds[TENURE] for peer in seconds if peer != TENURE]
    times = [f"{each:.3f}" for each in seconds.values()]
    return times + [f"{each:.2f}x" for each in speeds]


def workload_columns(peers: list[Peer]) -> list[str]:
    return [
        *time_columns(peers),
        "Peak RSS (MiB)".rjust(18),
        "Longest stall (ms)".rjust(21),
    ]


def workload_cells(result: Result) -> list[str]:
    return [
        *time_cells({peer: each.seconds for peer, each in result.items()}),
        " / ".join(f"{each.peak_rss_bytes / MIB:4.0f}" for each in result.values()),
        " / ".join(f"{each.longest_stall_ns / 1e6:5.1f}" for each in result.values()),
    ]


def legend(peers: list[Peer]) -> str:
    order = " / ".join(peer.label for peer in [TENURE, *peers])
    return f"Speed is the peer's time over Tenure's. RSS and stall are for {order}."


def verdict(goal: str, misses: list[str]) -> str:
    return f"  - {goal}: " + (f"MISSED ({', '.join(misses)})" if misses else "holds")


def rss_misses(results: Mapping[Row, Result], peer: Peer, target: Target) -> list[str]:
    misses = []
    for row, result in results.items():
        used = result[TENURE].peak_rss_bytes
        limit = result[peer].peak_rss_bytes * target.rss_factor
        limit += target.rss_allowance_bytes
        if used > limit:
            misses.append(f"{row.name} {used / MIB:.0f} > {limit / MIB:.0f} MiB")
    return misses


def conclusions(results: Mapping[Row, Result], peer: Peer) -> Iterator[str]:
    """The geometric mean against one peer, and whether its target holds."""
    speeds = {
        row.name: result[peer].seconds / result[TENURE].seconds
        for row, result in results.items()
    }
    mean = geometric_mean(speeds.values())
    yield f"- Speed vs {peer.label}: geometric mean **{mean:.2f}x** over {len(speeds)} rows"
    target = peer.target
    if target is None:
        return
    yield verdict(
        f"Mean at least {target.mean_speed:g}x",
        [f"{mean:.2f}x"] if mean < target.mean_speed else [],
    )
    yield verdict(
        f"Every workload at least {target.least_speed:g}x",
        [f"{name} {x:.2f}x" for name, x in speeds.items() if x < target.least_speed],
    )
    yield verdict(
        f"Peak RSS at most {target.rss_factor:g}x {peer.label}'s "
        f"plus {target.rss_allowance_bytes // MIB} MiB",
        rss_misses(results, peer, target),
    )
