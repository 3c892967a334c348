"""The table for Lua 5.4 on Tenure, against the same interpreter on its own collector."""

import json
from statistics import geometric_mean

import report
from measure import Sample, execute, require_agreement
from report import Summary
from suite import ROOT

FOLDER = ROOT / "benches/lua-vm"
PROGRAMS = ["trees", "closures", "strings", "tables", "json", "coroutines", "cache"]
TENURE = "Tenure"
STOCK_MODES = ["incremental", "generational"]
# Against stock Lua in whichever mode is faster on the program.
LEAST_MEAN, MOST_RSS, RSS_ALLOWANCE = 1.6, 1.5, 16 << 20

COLUMNS = [
    "Scale",
    "Tenure (s)",
    "Incremental (s)",
    "Generational (s)",
    "Speed vs better",
    "Peak RSS (MiB)",
    "Stock's GC share",
]


def arguments(name: str, scale: float, mode: str) -> list[str]:
    return [f"{FOLDER}/harness.lua", f"{FOLDER}/{name}.lua", str(scale), mode]


def take_sample(name: str, scale: float, peer: str) -> Sample:
    """Tenure runs in the mode that a new state has."""
    kind, mode = ("tenure", STOCK_MODES[0]) if peer == TENURE else ("stock", peer)
    seconds, output = execute(
        ROOT / f"build/bin/{kind}-lua", arguments(name, scale, mode), {}
    )
    return Sample(seconds, **json.loads(output))


def collector_share(name: str, scale: float, mode: str) -> float:
    """The share of stock Lua's time that goes to collecting, allocating and freeing."""
    sampled = ROOT / "build/bench/sampled-lua"
    return float(execute(sampled, arguments(name, scale, mode), {})[1].splitlines()[-1])


def measure(name: str, runs: int, scale: float) -> dict[str, Summary]:
    samples: dict[str, list[Sample]] = {peer: [] for peer in [TENURE, *STOCK_MODES]}
    for _ in range(runs):
        for peer, taken in samples.items():
            taken.append(take_sample(name, scale, peer))
        require_agreement(
            name, {peer: taken[-1].checksum for peer, taken in samples.items()}
        )
    return {peer: report.summarise(taken) for peer, taken in samples.items()}


def compare_at(table: report.Table, runs: int, scale: float) -> list[str]:
    """Prints a line for each program, and returns the verdicts."""
    speeds, too_large = {}, []
    for name in PROGRAMS:
        result = measure(name, runs, scale)
        _, better = min((result[mode].seconds, mode) for mode in STOCK_MODES)
        ours, stock = result[TENURE], result[better]
        speeds[name] = stock.seconds / ours.seconds
        if ours.peak_rss_bytes > MOST_RSS * stock.peak_rss_bytes + RSS_ALLOWANCE:
            too_large.append(name)
        row = [
            f"{scale:g}",
            *(f"{each.seconds:.3f}" for each in result.values()),
            f"{speeds[name]:.2f}x",
            report.rss_cell([ours, stock]),
            f"{collector_share(name, scale, better):.0%}",
        ]
        print(table.line(name, row), flush=True)
    mean = geometric_mean(speeds.values())
    slower = [f"{name} {speed:.2f}x" for name, speed in speeds.items() if speed < 1]
    return [
        f"- At scale {scale:g}, geometric mean {mean:.2f}x",
        report.mean_verdict(mean, LEAST_MEAN),
        report.verdict("None slower", slower),
        report.verdict(
            f"Peak RSS at most {MOST_RSS:g}x plus {RSS_ALLOWANCE >> 20} MiB", too_large
        ),
    ]


def compare(runs: int, scale: float) -> None:
    table = report.Table("Lua 5.4", COLUMNS)
    print(
        "\nSpeed and GC share are for stock Lua's better mode, and RSS is for Tenure / that mode."
        f"\n\n{table.heading}",
        flush=True,
    )
    verdicts = [compare_at(table, runs, size) for size in (scale / 10, scale)]
    print("", *verdicts[0], *verdicts[1], sep="\n")


def check() -> None:
    for name in PROGRAMS:
        measure(name, 1, 0.02)
    assert 0 <= collector_share(PROGRAMS[0], 0.02, STOCK_MODES[0]) <= 1
