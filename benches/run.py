#!/usr/bin/env python3
"""Times Tenure against its peers, and prints Markdown.

Fails if a program fails or two disagree. A missed target is only reported.
"""

import argparse
import sys
from pathlib import Path
from statistics import median

import pauses
import report
from feature_rows import FEATURES, Feature
from measure import BenchError, Options, measure_feature, measure_row, time_scheme
from parts import COMPARISONS
from suite import (
    BOEHM,
    MALLOC,
    MODES,
    PEERS,
    TENURE,
    Peer,
    Row,
    all_rows,
    scheme_programs,
)

PARTS = ["suite", "modes", "pauses", "features", "scheme", *COMPARISONS]


def parse_arguments() -> argparse.Namespace:
    names = [row.name for row in all_rows()] + [path.name for path in scheme_programs()]
    names += [feature.name for feature in FEATURES]
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--runs", type=int, default=5, help="of each program (default 5)"
    )
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=PARTS,
        default=PARTS,
        help="the tables to print (default all); modes is the suite without moving, "
        "and on tn_malloc",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=names,
        default=names,
        metavar="NAME",
        help=f"leaves out {', '.join(COMPARISONS)}, and all rows but some of: "
        f"{', '.join(names)}",
    )
    parser.add_argument(
        "--scale",
        type=float,
        default=1.0,
        help="multiplies the C workloads' live data and work (default 1)",
    )
    parser.add_argument("--options", default="", help="for Tenure: '-XX:+UseSerialGC'")
    parser.add_argument(
        "--malloc-options",
        default="",
        help="for the programs on tn_malloc, which do not get --options",
    )
    parser.add_argument(
        "--no-same-heap",
        action="store_true",
        help="skip the peers that are given Tenure's peak heap",
    )
    # Apart from its flag, argparse would take a value like -Xmx1g for another flag.
    words = iter(sys.argv[1:])
    arguments = parser.parse_args(
        [
            f"{word}={next(words, '')}"
            if word in ("--options", "--malloc-options")
            else word
            for word in words
        ]
    )
    arguments.is_selective = arguments.only is not names
    if arguments.runs < 1 or not arguments.scale > 0:
        parser.error("--runs and --scale must be above 0")
    return arguments


def options_of(arguments: argparse.Namespace) -> Options:
    return {
        TENURE.collector: arguments.options,
        MALLOC.collector: arguments.malloc_options,
    }


def measure(
    row: Row, peers: list[Peer], arguments: argparse.Namespace
) -> report.Result:
    options = options_of(arguments)
    samples = measure_row(row, peers, arguments.runs, arguments.scale, options)
    return report.summarise_all(samples)


def compare_peers(
    rows: list[Row], modes: list[Peer], arguments: argparse.Namespace
) -> dict[Row, report.Result]:
    """Measures `modes` in the same turns, and returns the rows that count."""
    peers = [p for p in PEERS if not (p.heap_variable and arguments.no_same_heap)]
    shown = [TENURE, *peers]
    table = report.Table("Workload", report.workload_columns(peers))
    print(f"\n{report.legend(peers)}\n\n{table.heading}", flush=True)
    counted: dict[Row, report.Result] = {}
    for row in rows:
        result = measure(row, shown if row.options else shown + modes, arguments)
        cells = report.workload_cells({peer: result[peer] for peer in shown})
        print(table.line(row.name, cells), flush=True)
        if not row.options:
            counted[row] = result
    if not counted:
        return counted
    print()
    for peer in peers:
        print(*report.conclusions(counted, peer), sep="\n")
    if variants := [row.name for row in rows if row.options]:
        print(f"- Not counted, as they change Tenure's options: {', '.join(variants)}")
    return counted


def print_modes(results: dict[Row, report.Result]) -> None:
    table = report.Table("Workload", report.mode_columns())
    print(f"\n{report.mode_legend()}\n\n{table.heading}")
    for row, result in results.items():
        print(table.line(row.name, report.mode_cells(result)))
    print("", *report.mode_conclusions(results), sep="\n")


def compare_workloads(rows: list[Row], arguments: argparse.Namespace) -> None:
    modes = list(MODES) if "modes" in arguments.parts else []
    if "suite" in arguments.parts:
        counted = compare_peers(rows, modes, arguments)
    else:
        peers = [BOEHM, *modes]
        counted = {r: measure(r, peers, arguments) for r in rows if not r.options}
    if not counted:
        return
    if modes:
        print_modes(counted)
    is_partial = any(not row.options and row not in counted for row in all_rows())
    if is_partial or any(options_of(arguments).values()) or arguments.scale != 1:
        print("- The targets are for the whole suite, at scale 1, on default options.")


def compare_features(features: list[Feature], arguments: argparse.Namespace) -> None:
    table = report.Table("Feature", report.FEATURE_COLUMNS)
    print(f"\n{report.FEATURE_LEGEND}\n\n{table.heading}", flush=True)
    for feature in features:
        smaller = None
        for size in feature.sizes(arguments.scale):
            result = report.summarise_all(
                measure_feature(feature, size, arguments.runs, options_of(arguments))
            )
            cells = report.feature_cells(feature, size, result, smaller)
            print(table.line("" if smaller else feature.name, cells), flush=True)
            smaller = result


def compare_scheme(programs: list[Path], arguments: argparse.Namespace) -> None:
    table = report.Table("Scheme program", report.time_columns([BOEHM]))
    print(f"\n{table.heading}", flush=True)
    for program in programs:
        times = time_scheme(program, [BOEHM], arguments.runs, options_of(arguments))
        medians = {peer: median(taken) for peer, taken in times.items()}
        print(table.line(program.name, report.time_cells(medians)), flush=True)


def main() -> None:
    arguments = parse_arguments()
    print(
        f"Medians of {arguments.runs} interleaved runs at scale {arguments.scale:g}, "
        f"with Tenure on {arguments.options or 'its defaults'}."
    )
    rows = [row for row in all_rows() if row.name in arguments.only]
    features = [feature for feature in FEATURES if feature.name in arguments.only]
    programs = [path for path in scheme_programs() if path.name in arguments.only]
    if rows and ("suite" in arguments.parts or "modes" in arguments.parts):
        compare_workloads(rows, arguments)
    if pauses.WORKLOAD in arguments.only and "pauses" in arguments.parts:
        pauses.compare(arguments.runs, arguments.scale)
    if features and "features" in arguments.parts:
        compare_features(features, arguments)
    if programs and "scheme" in arguments.parts:
        compare_scheme(programs, arguments)
    for name, compare in COMPARISONS.items():
        if name in arguments.parts and not arguments.is_selective:
            compare(arguments.runs, arguments.scale)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
