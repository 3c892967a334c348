"""What the tables for the Python and Lua modules share."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import report
from measure import Sample, Samples, execute, require_one_checksum
from suite import TENURE, Peer

# The larger size of each function in modules/workloads.*.
SIZES = {
    "allocate": 3_000_000,
    "build": 2_000_000,
    "read": 3_000_000,
    "write": 3_000_000,
    "walk": 2_000_000,
    "collect": 1_000_000,
}
VERIFYING = {"TENURE_OPTIONS": "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC -Xmn1m"}


@dataclass(frozen=True)
class Language:
    name: str
    interpreter: Path
    program: Path
    variables: Mapping[str, str]
    native: Peer

    def sample(
        self, peer: Peer, workload: str, size: int, more: Mapping[str, str]
    ) -> Sample:
        arguments = [str(self.program), peer.collector, workload, str(size)]
        _, output = execute(self.interpreter, arguments, {**self.variables, **more})
        taken = json.loads(output)
        return Sample(taken["seconds"], str(taken["checksum"]), taken["peak"], 0)

    def measure(
        self, workload: str, size: int, runs: int, more: Mapping[str, str]
    ) -> report.Result:
        samples: Samples = {TENURE: [], self.native: []}
        for _ in range(runs):
            for peer, taken in samples.items():
                taken.append(self.sample(peer, workload, size, more))
        require_one_checksum(f"{self.name}, {workload}", samples)
        return report.summarise_all(samples)

    def table(self) -> report.Table:
        times = report.time_columns([self.native])
        return report.Table(self.name, ["Size".rjust(10), *times, "Peak RSS (MiB)"])

    def print_row(self, workload: str, size: int, runs: int) -> report.Result:
        result = self.measure(workload, size, runs, {})
        times = report.time_cells({peer: each.seconds for peer, each in result.items()})
        cells = [f"{size:,}", *times, report.rss_cell(result.values())]
        print(self.table().line(workload, cells), flush=True)
        return result

    def compare(self, runs: int, scale: float) -> None:
        print(f"\n{self.table().heading}", flush=True)
        for workload, size in SIZES.items():
            smaller = max(1, round(size * scale / 10))
            self.print_row(workload, smaller, runs)
            self.print_row(workload, 10 * smaller, runs)

    def check(self) -> None:
        for workload in SIZES:
            self.measure(workload, 50_000, 1, VERIFYING)
