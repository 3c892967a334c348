"""Turns samples into Markdown. Each figure is the median over the runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import geometric_mean, median

from feature_rows import Feature
from measure import Sample, Samples
from suite import BOEHM, MIB, MODES, TENURE, Peer, Row, Target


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


def summarise_all(samples: Samples) -> Result:
    return {peer: summarise(taken) for peer, taken in samples.items()}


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


def rss_cell(summaries: Iterable[Summary]) -> str:
    return " / ".join(f"{each.peak_rss_bytes / MIB:4.0f}" for each in summaries)


def workload_columns(peers: list[Peer]) -> list[str]:
    return [
        *time_columns(peers),
        "Peak RSS (MiB)".rjust(18),
        "Longest stall (ms)".rjust(21),
    ]


def workload_cells(result: Result) -> list[str]:
    return [
        *time_cells({peer: each.seconds for peer, each in result.items()}),
        rss_cell(result.values()),
        " / ".join(f"{each.longest_stall_ns / 1e6:5.1f}" for each in result.values()),
    ]


def legend(peers: list[Peer]) -> str:
    order = " / ".join(peer.label for peer in [TENURE, *peers])
    return f"Speed is the peer's time over Tenure's. RSS and stall are for {order}."


def verdict(goal: str, misses: list[str]) -> str:
    return f"  - {goal}: " + (f"MISSED ({', '.join(misses)})" if misses else "holds")


def mean_verdict(mean: float, least: float) -> str:
    return verdict(
        f"Mean at least {least:g}x", [f"{mean:.2f}x"] if mean < least else []
    )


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
    yield mean_verdict(mean, target.mean_speed)
    yield verdict(
        f"Every workload at least {target.least_speed:g}x",
        [f"{name} {x:.2f}x" for name, x in speeds.items() if x < target.least_speed],
    )
    yield verdict(
        f"Peak RSS at most {target.rss_factor:g}x {peer.label}'s "
        f"plus {target.rss_allowance_bytes // MIB} MiB",
        rss_misses(results, peer, target),
    )


def speed_over_boehm(result: Result, peer: Peer) -> float:
    return result[BOEHM].seconds / result[peer].seconds


def mode_columns() -> list[str]:
    pairs = [(f"{mode.label} (s)", "Speed".rjust(6)) for mode in MODES]
    return [
        f"{BOEHM.label} (s)",
        *(column for pair in pairs for column in pair),
        "Peak RSS (MiB)".rjust(18),
    ]


def mode_cells(result: Result) -> list[str]:
    cells = [f"{result[BOEHM].seconds:.3f}"]
    for mode in MODES:
        cells.append(f"{result[mode].seconds:.3f}")
        cells.append(f"{speed_over_boehm(result, mode):.2f}x")
    return [*cells, rss_cell(result[peer] for peer in [BOEHM, *MODES])]


def mode_legend() -> str:
    order = " / ".join(peer.label for peer in [BOEHM, *MODES])
    return (
        f"Speed is Boehm's time, on its defaults, over the mode's. RSS is for {order}."
    )


def mode_conclusions(results: Mapping[Row, Result]) -> Iterator[str]:
    for mode, least in MODES.items():
        mean = geometric_mean(speed_over_boehm(each, mode) for each in results.values())
        yield f"- {mode.label}: geometric mean **{mean:.2f}x** over {len(results)} rows"
        yield mean_verdict(mean, least)


FEATURE_LEGEND = (
    "Growth is the time over that at a tenth of the size: 10x is linear. "
    "RSS and growth are for Tenure / Boehm."
)
FEATURE_COLUMNS = [
    "Size".rjust(11),
    "Tenure (s)",
    "Boehm (s)",
    "Speed".rjust(7),
    "Peak RSS (MiB)",
    "Growth".rjust(15),
    "Boehm's counterpart".rjust(28),
]


def feature_cells(
    feature: Feature, size: int, result: Result, smaller: Result | None
) -> list[str]:
    """`smaller` is the result at the size before, if there is one."""
    comparison = ["", ""]
    if BOEHM in result:
        speed = speed_over_boehm(result, feature.tenure)
        comparison = [f"{result[BOEHM].seconds:.3f}", f"{speed:.2f}x"]
    growth = [
        f"{result[peer].seconds / before.seconds:5.1f}x"
        for peer, before in (smaller or {}).items()
    ]
    return [
        f"{size:,}",
        f"{result[feature.tenure].seconds:.3f}",
        *comparison,
        rss_cell(result.values()),
        " / ".join(growth),
        "" if smaller else feature.counterpart or "none",
    ]
