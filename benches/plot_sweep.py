"""Draws the figures that sweep.py saved: plot_sweep.py FIGURES.json PLOT.svg"""

import json
import math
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
    ("#333333", "s", 1.2),
    ("#e69f00", "^", 1.2),
    ("#d55e00", "v", 1.2),
    ("#cc79a7", "D", 1.2),
]
GREY = "#555555"


def draw_failures(axes: Axes, panel: Panel, slowest: float) -> None:
    """Stacks a cross for each, in a band above the times."""
    top = floor = 1.06 * slowest
    for place, factor in enumerate(panel["factors"]):
        height = floor
        for line, (colour, _, _) in zip(panel["lines"].values(), STYLES):
            if isinstance(line[place], str):
                height += 0.05 * slowest
                axes.plot(factor, height, "x", color=colour, ms=5, mew=1.6)
                top = max(top, height + 0.05 * slowest)
    axes.set_ylim(0, floor)
    if top > floor:
        axes.set_yticks([tick for tick in axes.get_yticks() if tick < floor])
        axes.set_ylim(0, top)
        axes.axhspan(floor, top, color="#f2f2f2", linewidth=0)
        note, right = "out of memory or time", panel["factors"][-1]
        axes.text(right, (floor + top) / 2, note, ha="right", va="center", color=GREY)


def draw(axes: Axes, panel: Panel) -> None:
    factors, times = panel["factors"], []
    for (label, line), (colour, marker, width) in zip(panel["lines"].items(), STYLES):
        seconds = [math.nan if isinstance(each, str) else each for each in line]
        axes.plot(
            factors,
            seconds,
            f"{marker}-",
            label=label,
            color=colour,
            ms=4,
            lw=width,
            zorder=2 + width,
        )
        times += [each for each in seconds if not math.isnan(each)]
    draw_failures(axes, panel, max(times, default=1))
    axes.set_title(panel["title"])
    axes.set_xscale("log")
    axes.set_xticks(factors, [f"{factor:g}" for factor in factors])
    axes.minorticks_off()
    axes.grid(axis="y", color="#e8e8e8")
    axes.spines[["top", "right"]].set_visible(False)


def main(figures: str, plot: str) -> None:
    # Text stays text, and neither a date nor random names go into the file.
    matplotlib.rcParams.update(
        {
            "svg.fonttype": "none",
            "svg.hashsalt": "heap-sweep",
            "font.size": 9,
            "font.sans-serif": ["DejaVu Sans"],
        }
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
