"""Draws the figures that sweep.py saved: plot_sweep.py FIGURES.json PLOT.svg"""

import json
import sys
from pathlib import Path
from typing import TypedDict

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure


class Panel(TypedDict):
    title: str
    factors: list[float]
    lines: dict[str, list[float | str]]
    """For each peer and factor: seconds, or how the run failed."""


# In the order of sweep.py's peers. Okabe and Ito's colours, which the colour-blind tell apart.
STYLES = [
    ("#0072b2", "o", 2.6),
    ("#56b4e9", "o", 1.8),
    ("#555555", "s", 1.2),
    ("#e69f00", "^", 1.2),
    ("#d55e00", "v", 1.2),
    ("#cc79a7", "D", 1.2),
]


def draw(axes: Axes, panel: Panel) -> None:
    factors, lines = panel["factors"], panel["lines"]
    times = [
        each for line in lines.values() for each in line if not isinstance(each, str)
    ]
    slowest = max(times, default=1)
    failed: dict[float, list[str]] = {factor: [] for factor in factors}
    for (label, line), (colour, marker, width) in zip(lines.items(), STYLES):
        seconds = [float("nan") if isinstance(each, str) else each for each in line]
        axes.plot(
            factors,
            seconds,
            label=label,
            color=colour,
            marker=marker,
            markersize=4,
            linewidth=width,
            zorder=2 + width,
        )
        for factor, each in zip(factors, line):
            if isinstance(each, str):
                failed[factor].append(colour)
    for factor, colours in failed.items():
        for place, colour in enumerate(colours):
            height = slowest * (1.1 + 0.05 * place)
            axes.plot(
                factor, height, "x", color=colour, markersize=5, markeredgewidth=1.6
            )
    if any(failed.values()):
        axes.axhline(1.05 * slowest, color="#999999", linewidth=0.6, linestyle=":")
        axes.text(
            factors[-1],
            1.1 * slowest,
            "× out of memory or time",
            ha="right",
            va="center",
            color="#555555",
            fontsize=8,
        )
    axes.set_title(panel["title"])
    axes.set_xscale("log")
    axes.set_xticks(factors, [f"{factor:g}×" for factor in factors])
    axes.minorticks_off()
    axes.set_ylim(0, slowest * (1.12 + 0.05 * max(map(len, failed.values()))))
    axes.grid(axis="y", color="#e8e8e8")
    axes.spines[["top", "right"]].set_visible(False)


def main(figures: str, plot: str) -> None:
    # Text stays text, and neither a date nor random names go into the file.
    matplotlib.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "heap-sweep", "font.size": 9}
    )
    panels: list[Panel] = json.loads(Path(figures).read_text())
    figure = Figure(figsize=(9.6, 3.6), layout="constrained")
    for place, panel in enumerate(panels, 1):
        draw(figure.add_subplot(1, len(panels), place), panel)
    first = figure.axes[0]
    first.set_ylabel("Time in seconds (lower is better)")
    figure.supxlabel("Heap limit, as a multiple of the live data", fontsize=9)
    handles, labels = first.get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside upper center", ncols=len(labels), frameon=False
    )
    figure.savefig(plot, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
