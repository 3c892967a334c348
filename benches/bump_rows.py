"""Short-lived lists on Tenure, against the floor: a pointer that is only bumped."""

from statistics import median

import report
from measure import Samples, measure_row
from suite import MOST_TIME_VS_BUMP, TENURE, Peer, Row
from targets import Outcome

BUMP = Peer("Bump pointer", "bump")
PEERS = [TENURE, BUMP, Peer("With a header", "bump-header")]
# A run is over in a tenth of a second, so more of them cost little and steady the median.
TURNS_PER_RUN = 5

METHOD = (
    "The bump pointer wraps round 4 MiB that is already mapped, the size of Tenure's first "
    "eden. With a header it also writes 8 bytes before each object, as Tenure does. Time is "
    "taken inside the process."
)


def measure(runs: int, scale: float) -> Samples:
    return measure_row(Row("lists", "lists"), PEERS, runs, scale, {})


def compare(runs: int, scale: float) -> list[Outcome]:
    samples = measure(runs * TURNS_PER_RUN, scale)
    seconds = {
        peer: median(sample.workload_ns for sample in taken) / 1e9
        for peer, taken in samples.items()
    }
    columns = ["Time (s)", "Tenure's time over it", "Peak RSS (MiB)"]
    table = report.Table("The lists workload", columns)
    print(f"\n{METHOD} Medians of {runs * TURNS_PER_RUN} runs.\n\n{table.heading}")
    for peer, taken in samples.items():
        cells = [f"{seconds[peer]:.3f}", f"{seconds[TENURE] / seconds[peer]:.2f}x"]
        print(
            table.line(peer.label, [*cells, report.rss_cell([report.summarise(taken)])])
        )
    ratio = seconds[TENURE] / seconds[BUMP]
    goal = f"time on lists within {MOST_TIME_VS_BUMP:g}x"
    return [Outcome(BUMP.label, goal, f"{ratio:.2f}x", ratio <= MOST_TIME_VS_BUMP)]


def check() -> None:
    """Enough lists to wrap round a few times."""
    measure(1, 0.02)
