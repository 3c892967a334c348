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
import targets
import workload_rows
from feature_rows import FEATURES, Feature
from measure import BenchError, measure_feature, time_scheme
from parts import COMPARISONS
from suite import BOEHM, MALLOC, PEERS, TENURE, all_rows, held_out_rows, scheme_programs
from workload_rows import Settings

PARTS = ["suite", "no-tlab", "modes", "held-out", "pauses", "features", "scheme"]
PARTS += COMPARISONS


def parse_arguments() -> argparse.Namespace:
    names = [row.name for row in all_rows() + held_out_rows()]
    names += [path.name for path in scheme_programs()]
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
        help="the tables to print (default all); no-tlab is the threads rows without "
        "allocation buffers; modes is the suite without moving, and on tn_malloc",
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
        "--peers",
        nargs="*",
        choices=PEERS,
        default=PEERS,
        help="for the suite and the held-out workloads (default all)",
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


def settings_of(arguments: argparse.Namespace) -> Settings:
    options = {
        TENURE.collector: arguments.options,
        MALLOC.collector: arguments.malloc_options,
    }
    peers = [peer for name, peer in PEERS.items() if name in arguments.peers]
    return Settings(arguments.runs, arguments.scale, options, peers)


def compare_features(features: list[Feature], settings: Settings) -> None:
    table = report.Table("Feature", report.FEATURE_COLUMNS)
    print(f"\n{report.FEATURE_LEGEND}\n\n{table.heading}", flush=True)
    for feature in features:
        smaller = None
        for size in feature.sizes(settings.scale):
            result = report.summarise_all(
                measure_feature(feature, size, settings.runs, settings.options)
            )
            cells = report.feature_cells(feature, size, result, smaller)
            print(table.line("" if smaller else feature.name, cells), flush=True)
            smaller = result


def compare_scheme(programs: list[Path], settings: Settings) -> None:
    table = report.Table("Scheme program", report.time_columns([BOEHM]))
    print(f"\n{table.heading}", flush=True)
    for program in programs:
        times = time_scheme(program, [BOEHM], settings.runs, settings.options)
        medians = {peer: median(taken) for peer, taken in times.items()}
        print(table.line(program.name, report.time_cells(medians)), flush=True)


def main() -> None:
    arguments = parse_arguments()
    print(
        f"Medians of {arguments.runs} interleaved runs at scale {arguments.scale:g}, "
        f"with Tenure on {arguments.options or 'its defaults'}."
    )
    settings, parts, only = settings_of(arguments), arguments.parts, arguments.only
    rows = [row for row in all_rows() if row.name in only]
    held_out = [row for row in held_out_rows() if row.name in only]
    features = [feature for feature in FEATURES if feature.name in only]
    programs = [path for path in scheme_programs() if path.name in only]
    outcomes = workload_rows.compare(rows, parts, settings)
    if held_out and "held-out" in parts:
        workload_rows.compare_peers("Held-out workload", held_out, [], settings)
    if pauses.WORKLOAD in only and "pauses" in parts:
        pauses.compare(settings.runs, settings.scale)
    if features and "features" in parts:
        compare_features(features, settings)
    if programs and "scheme" in parts:
        compare_scheme(programs, settings)
    for name, compare in COMPARISONS.items():
        if name in parts and not arguments.is_selective:
            outcomes += compare(settings.runs, settings.scale) or []
    if outcomes:
        targets.print_table(outcomes)
        if (
            arguments.is_selective
            or any(settings.options.values())
            or settings.scale != 1
        ):
            print(
                "\nThe targets are for the whole suite, at scale 1, on default options."
            )


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
