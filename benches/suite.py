"""What is measured: the rows, the peers and the targets."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KIB, MIB = 1 << 10, 1 << 20


@dataclass(frozen=True)
class Target:
    """How Tenure should compare with a peer."""

    mean_speed: float
    least_speed: float | None = None
    """On every workload."""
    rss_factor: float | None = None
    rss_allowance_bytes: int = 0


@dataclass(frozen=True)
class Peer:
    """A collector, set up one way."""

    label: str
    collector: str
    """Names its header in collectors/, and so its programs."""
    heap_variable: str | None = None
    """The environment variable through which it is given Tenure's peak heap."""
    target: Target | None = None
    options: str = ""
    """For Tenure."""


@dataclass(frozen=True)
class Row:
    """A workload, and any Tenure options that keep the row out of the means."""

    name: str
    workload: str
    options: str = ""


TENURE = Peer("Tenure", "tenure")
BOEHM = Peer("Boehm", "boehm", target=Target(4.7, 1.5, 1.5, 16 * MIB))
SAME_HEAP = Peer("Boehm, same heap", "boehm", "GC_INITIAL_HEAP_SIZE", Target(3.5))
MIMALLOC = Peer("mimalloc", "mimalloc", target=Target(1))
# By their names for --peers.
PEERS = {"boehm": BOEHM, "same-heap": SAME_HEAP, "mimalloc": MIMALLOC}

# The targets that are not a peer's.
LEAST_SPEED_VS_HOTSPOT = 2
MOST_TIME_VS_BUMP = 1.3
LEAST_TWO_THREAD_WORK = 1.8
MOST_START_UP_BYTES = 512 * KIB

NO_MOVING = Peer("-MoveObjects", "tenure", options="-XX:-MoveObjects")
CMS = Peer("CMS", "tenure", options="-XX:+UseConcMarkSweepGC")
G1 = Peer("Tenure G1", "tenure", options="-XX:+UseG1GC")
MALLOC = Peer("tn_malloc", "tenure-malloc")
# Other ways to use Tenure, each with the mean speed over Boehm's that it should reach.
MODES = {NO_MOVING: 2.5, MALLOC: 1.5}

# Not inherited, so that a collector's defaults really are its defaults.
TUNING_PREFIXES = ("TENURE_", "GC_", "MIMALLOC_", "JAVA_TOOL_", "JDK_JAVA_", "_JAVA_")

VARIANTS = [
    Row(f"threads-{count}-no-tlab", f"threads-{count}", "-XX:-UseTLAB")
    for count in (1, 2, 100)
]


def all_rows() -> list[Row]:
    """A row for each source in workloads/, in natural order, then the variants."""
    names = [source.stem for source in (ROOT / "benches/workloads").glob("*.c")]
    names.sort(key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(9), name))
    return [Row(name, name) for name in names] + VARIANTS


def held_out_rows() -> list[Row]:
    """Workloads that the collector is not tuned on. They count toward no target."""
    sources = sorted((ROOT / "benches/held-out").glob("*.c"))
    return [Row(source.stem, f"held-out-{source.stem}") for source in sources]


def scheme_programs() -> list[Path]:
    return sorted((ROOT / "examples-c/scheme/programs").glob("*.scm"))
