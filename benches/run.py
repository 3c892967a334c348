#!/usr/bin/env python3
"""Times Tenure against its peers, and prints Markdown.

Fails if a program fails or two disagree. A missed target is only reported.
"""

import argparse
import sys
from pathlib import Path
from statistics import median

import report
from measure import BenchError, measure_row, time_scheme
from suite import BOEHM, PEERS, Row, all_rows, scheme_programs


def parse_arguments() -> argparse.Namespace:
    names = [row.name for row in all_rows()] + [path.name for path in scheme_programs()]
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--runs", type=int, default=5, help="of each program (default 5)"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=names,
        default=names,
        metavar="NAME",
        help=f"some of: {', '.join(names)}",
    )
    parser.add_argument(
        "--scale",
        type=float,
        default=1.0,
        help="multiplies the C workloads' live data and work (default 1)",
    )
    parser.add_argument("--options", default="", help="for Tenure: '-XX:+UseSerialGC'")
    parser.add_argument(
        "--no-same-heap",
        action="store_true",
        help="skip the peers that are given Tenure's peak heap",
    )
    # Apart from its flag, argparse would take a value like -Xmx1g for another flag.
    words = iter(sys.argv[1:])
    arguments = parser.parse_args(
        [f"{word}={next(words, '')}" if word == "--options" else word for word in words]
    )
    if arguments.runs < 1 or not arguments.scale > 0:
        parser.error("--runs and --scale must be above 0")
    return arguments


def compare_workloads(rows: list[Row], arguments: argparse.Namespace) -> None:
    peers = [p for p in PEERS if not (p.heap_variable and arguments.no_same_heap)]
    table = report.Table("Workload", report.workload_columns(peers))
    print(f"\n{report.legend(peers)}\n\n{table.heading}", flush=True)
    counted: dict[Row, report.Result] = {}
    for row in rows:
        samples = measure_row(
            row, peers, arguments.runs, arguments.scale, arguments.options
        )
        result = {peer: report.summarise(taken) for peer, taken in samples.items()}
        print(table.line(row.name, report.workload_cells(result)), flush=True)
        if not row.options:
            counted[row] = result
    if not counted:
        return
    print()
    for peer in peers:
        print(*report.conclusions(counted, peer), sep="\n")
    if variants := [row.name for row in rows if row.options]:
        print(f"- Not counted, as they change Tenure's options: {', '.join(variants)}")
    is_partial = any(not row.options and row not in counted for row in all_rows())
    if is_partial or arguments.options or arguments.scale != 1:
        print("- The targets are for the whole suite, at scale 1, on default options.")


def compare_scheme(programs: list[Path], arguments: argparse.Namespace) -> None:
    table = report.Table("Scheme program", report.time_columns([BOEHM]))
    print(f"\n{table.heading}", flush=True)
    for program in programs:
        times = time_scheme(program, [BOEHM], arguments.runs, arguments.options)
        medians = {peer: median(taken) for peer, taken in times.items()}
        print(table.line(program.name, report.time_cells(medians)), flush=True)


def main() -> None:
    arguments = parse_arguments()
    print(
        f"Medians of {arguments.runs} interleaved runs at scale {arguments.scale:g}, "
        f"with Tenure on {arguments.options or 'its defaults'}."
    )
    if rows := [row for row in all_rows() if row.name in arguments.only]:
        compare_workloads(rows, arguments)
    if programs := [path for path in scheme_programs() if path.name in arguments.only]:
        compare_scheme(programs, arguments)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
