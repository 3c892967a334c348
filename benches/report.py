"""Turns samples into Markdown. Each figure is the median over the runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import geometric_mean, median

from feature_rows import Feature
from measure import Sample, Samples
from suite import BOEHM, MIB, MODES, TENURE, Peer, Row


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
        "Peak RSS (MiB)".rjust(7 * len(peers) + 4),
        "Longest stall (ms)".rjust(8 * len(peers) + 5),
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


def speeds(results: Mapping[Row, Result], peer: Peer) -> dict[str, float]:
    return {
        row.name: result[peer].seconds / result[TENURE].seconds
        for row, result in results.items()
    }


def mean_line(results: Mapping[Row, Result], peer: Peer) -> str:
    mean = geometric_mean(speeds(results, peer).values())
    return f"- Speed vs {peer.label}: geometric mean **{mean:.2f}x** over {len(results)} rows"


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
