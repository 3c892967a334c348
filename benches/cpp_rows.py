"""The table for the C++ interface, beside the C one and the standard smart pointers."""

import report
from measure import Samples, require_one_checksum, take_sample
from suite import Peer

CPP = Peer("Tenure C++", "tenure-cpp")
C = Peer("Tenure C", "tenure-c")
PEERS = [CPP, C, Peer("new/delete", "new-delete"), Peer("shared_ptr", "shared-ptr")]
# Each names a function in cpp/rows.cpp, and has the larger of its two sizes.
ROWS = {"allocation": 30_000_000, "field-access": 200_000_000, "collection": 3_000_000}
VERIFYING = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC -Xmn1m"

COLUMNS = [
    "Size".rjust(11),
    *(f"{peer.label} (s)" for peer in PEERS),
    *(f"Speed vs {peer.label}" for peer in PEERS[1:]),
    "Peak RSS (MiB)".rjust(25),
]


def measure(name: str, size: int, runs: int, options: str = "") -> Samples:
    samples: Samples = {peer: [] for peer in PEERS}
    arguments = [str(size / 1e6), name]
    for _ in range(runs):
        for peer, taken in samples.items():
            taken.append(
                take_sample("cpp", peer, arguments, {"TENURE_OPTIONS": options})
            )
    require_one_checksum(f"C++ {name}", samples)
    return samples


def cells(result: report.Result) -> list[str]:
    return [
        *(f"{result[peer].seconds:.3f}" for peer in PEERS),
        *(f"{result[peer].seconds / result[CPP].seconds:.2f}x" for peer in PEERS[1:]),
        report.rss_cell(result.values()),
    ]


def compare(runs: int, scale: float) -> None:
    table = report.Table("From C++", COLUMNS)
    print(
        "\nSize counts nodes allocated, nodes visited, and nodes alive. Speed is the peer's "
        f"time over that of {CPP.label}. RSS is in the order of the times.\n\n{table.heading}",
        flush=True,
    )
    for name, larger in ROWS.items():
        smaller = max(1, round(larger * scale / 10))
        for size in (smaller, 10 * smaller):
            result = report.summarise_all(measure(name, size, runs))
            print(table.line(name, [f"{size:,}", *cells(result)]), flush=True)


def check() -> None:
    for name in ROWS:
        measure(name, 50_000, 1, VERIFYING)
