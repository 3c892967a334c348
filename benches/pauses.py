"""The table of pauses: a large heap on the concurrent collector, at two sizes."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import report
from measure import Samples, require_one_checksum, take_sample
from suite import BOEHM, CMS, TENURE, Peer

WORKLOAD = "cache"
PEERS = [BOEHM, TENURE, CMS]
# Of Boehm's figures, and of CMS's own at a tenth of the size.
MOST_STALL, LEAST_SPEED, MOST_RSS, MOST_STALL_GROWTH = 1 / 8, 2, 2, 2

# A log's times are rounded to this.
CLOCK_MS = 1

PAUSE_COLUMNS = [
    "Peak RSS (MiB)",
    "Longest stall (ms)",
    "Pause median / p99 / max (ms)",
    "Full collections",
]
COLUMNS = ["Scale", "Time (s)", "Speed vs Boehm", *PAUSE_COLUMNS]


def stops(log: str) -> list[float]:
    """Milliseconds. A cycle's pause that follows another at once is part of its stop."""
    found: list[float] = []
    last_end = -math.inf
    pattern = r"\[([\d.]+)s\].* Pause (.*) \d+M->.* ([\d.]+)ms"
    for uptime, kind, milliseconds in re.findall(pattern, log):
        end, length = 1000 * float(uptime), float(milliseconds)
        follows = end - length <= last_end + CLOCK_MS
        if follows and kind.startswith(("Initial Mark", "Remark", "Cleanup")):
            found[-1] += length
        else:
            found.append(length)
        last_end = end
    return sorted(found)


def measure(runs: int, scale: float) -> tuple[report.Result, dict[Peer, str]]:
    """Returns the summaries, and each of Tenure's logs joined over the runs."""
    samples: Samples = {peer: [] for peer in PEERS}
    logs = dict.fromkeys(PEERS, "")
    with TemporaryDirectory() as folder:
        log = Path(folder, "gc.log")
        for _ in range(runs):
            for peer in PEERS:
                log.write_text("")
                variables = {"TENURE_OPTIONS": f"{peer.options} '-Xlog:gc:file={log}'"}
                samples[peer].append(
                    take_sample(WORKLOAD, peer, [str(scale)], variables)
                )
                logs[peer] += log.read_text()
    require_one_checksum(WORKLOAD, samples)
    return report.summarise_all(samples), logs


def pause_cells(summary: report.Summary, log: str, runs: int) -> list[str]:
    pauses = stops(log)
    spread = (
        [median(pauses), pauses[math.ceil(len(pauses) * 0.99) - 1], pauses[-1]]
        if pauses
        else []
    )
    return [
        report.rss_cell([summary]),
        f"{summary.longest_stall_ns / 1e6:.1f}",
        " / ".join(f"{each:.1f}" for each in spread),
        f"{log.count('Pause Full') / runs:g}" if log else "",
    ]


def cells(result: report.Result, peer: Peer, log: str, runs: int) -> list[str]:
    return [
        f"{result[peer].seconds:.3f}",
        f"{report.speed_over_boehm(result, peer):.2f}x",
        *pause_cells(result[peer], log, runs),
    ]


def verdicts(
    small: report.Result, large: report.Result, fallbacks: int
) -> Iterator[str]:
    stall = small[CMS].longest_stall_ns / small[BOEHM].longest_stall_ns
    speed = report.speed_over_boehm(small, CMS)
    rss = small[CMS].peak_rss_bytes / small[BOEHM].peak_rss_bytes
    growth = large[CMS].longest_stall_ns / small[CMS].longest_stall_ns
    for goal, holds, figure in [
        (
            f"Stall at most 1/{1 / MOST_STALL:g} of Boehm's",
            stall <= MOST_STALL,
            f"1/{1 / stall:.1f}",
        ),
        (f"Speed at least {LEAST_SPEED}x", speed >= LEAST_SPEED, f"{speed:.2f}x"),
        (f"Peak RSS at most {MOST_RSS}x", rss <= MOST_RSS, f"{rss:.2f}x"),
        ("No full collection", fallbacks == 0, str(fallbacks)),
        (
            f"Stall grows at most {MOST_STALL_GROWTH}x at ten times the size",
            growth <= MOST_STALL_GROWTH,
            f"{growth:.1f}x",
        ),
    ]:
        yield report.verdict(goal, [] if holds else [figure])


def compare(runs: int, scale: float) -> None:
    table = report.Table(f"The {WORKLOAD} workload", COLUMNS)
    print(f"\nThe larger size is run once.\n\n{table.heading}", flush=True)
    results, fallbacks = [], 0
    for size, count in [(scale, runs), (10 * scale, 1)]:
        result, logs = measure(count, size)
        for peer in PEERS:
            row = [f"{size:g}", *cells(result, peer, logs[peer], count)]
            print(table.line(peer.label, row), flush=True)
        results.append(result)
        fallbacks += logs[CMS].count("Pause Full")
    print(
        "\n- CMS against Boehm", *verdicts(results[0], results[1], fallbacks), sep="\n"
    )
