"""The tables of the C workloads: against the peers, and in Tenure's other modes."""

from collections.abc import Mapping
from dataclasses import dataclass

import report
from measure import Options, measure_row
from suite import BOEHM, LEAST_TWO_THREAD_WORK, MODES, TENURE, Peer, Row
from targets import Outcome, at_least, peer_outcomes

Results = Mapping[Row, report.Result]


@dataclass(frozen=True)
class Settings:
    runs: int
    scale: float
    options: Options
    peers: list[Peer]


def measure(row: Row, peers: list[Peer], settings: Settings) -> report.Result:
    samples = measure_row(row, peers, settings.runs, settings.scale, settings.options)
    return report.summarise_all(samples)


def compare_peers(
    title: str, rows: list[Row], unshown: list[Peer], settings: Settings
) -> Results:
    """Measures `unshown` in the same turns, and returns the rows that count."""
    shown = [TENURE, *settings.peers]
    table = report.Table(title, report.workload_columns(settings.peers))
    print(f"\n{report.legend(settings.peers)}\n\n{table.heading}", flush=True)
    counted = {}
    for row in rows:
        result = measure(row, shown if row.options else shown + unshown, settings)
        cells = report.workload_cells({peer: result[peer] for peer in shown})
        print(table.line(row.name, cells), flush=True)
        if not row.options:
            counted[row] = result
    if counted:
        print("", *(report.mean_line(counted, p) for p in settings.peers), sep="\n")
        if variants := [row.name for row in rows if row.options]:
            print(
                f"- Not counted, as they change Tenure's options: {', '.join(variants)}"
            )
    return counted


def compare_threads(results: Results, peers: list[Peer]) -> list[Outcome]:
    """The two rows do the same work, so its rate goes inversely with their times."""
    named = {row.name: result for row, result in results.items()}
    one, two = named.get("threads-1"), named.get("threads-2")
    if not (one and two):
        return []
    gains = {peer: one[peer].seconds / two[peer].seconds for peer in [TENURE, *peers]}
    listing = "; ".join(f"{peer.label} {gain:.2f}x" for peer, gain in gains.items())
    print(f"- Work per second on two threads, over that on one: {listing}")
    return [at_least("One thread", "work on two", gains[TENURE], LEAST_TWO_THREAD_WORK)]


def print_modes(results: Results) -> None:
    table = report.Table("Workload", report.mode_columns())
    print(f"\n{report.mode_legend()}\n\n{table.heading}")
    for row, result in results.items():
        print(table.line(row.name, report.mode_cells(result)))
    print("", *report.mode_conclusions(results), sep="\n")


def compare(rows: list[Row], parts: list[str], settings: Settings) -> list[Outcome]:
    """Prints those of the parts suite, no-tlab and modes that are asked for."""
    for_modes = [BOEHM, *MODES] if "modes" in parts else []
    tabled = [row for row in rows if ("no-tlab" if row.options else "suite") in parts]
    unshown = [peer for peer in for_modes if peer not in settings.peers]
    counted = compare_peers("Workload", tabled, unshown, settings) if tabled else {}
    outcomes: list[Outcome] = []
    if counted:
        for peer in settings.peers:
            outcomes += peer_outcomes(counted, peer)
        outcomes += compare_threads(counted, settings.peers)
    elif for_modes:
        counted = {r: measure(r, for_modes, settings) for r in rows if not r.options}
    if for_modes and counted:
        print_modes(counted)
    return outcomes
