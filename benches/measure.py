"""Runs the programs, and insists that they agree."""

import json
import os
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from suite import ROOT, TENURE, TUNING_PREFIXES, Peer, Row


class BenchError(Exception):
    """A program failed, or gave a different answer from another."""


@dataclass(frozen=True)
class Sample:
    """One run. The time is the whole process's, start and exit included."""

    seconds: float
    checksum: str
    peak_rss_bytes: int
    longest_stall_ns: int


def execute(
    program: Path, argument: str, variables: Mapping[str, str]
) -> tuple[float, str]:
    """Returns the elapsed seconds and the standard output."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(TUNING_PREFIXES)
    }
    start = time.perf_counter()
    try:
        result = subprocess.run(
            [program, argument],
            env={**inherited, **variables},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise BenchError(f"{error}; `make bench` builds it") from error
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        settings = "".join(f"{name}='{value}' " for name, value in variables.items())
        raise BenchError(
            f"{settings}{program} {argument} ended with status {result.returncode}\n"
            f"{result.stderr}"
        )
    return seconds, result.stdout


def tenure_variables(*options: str) -> dict[str, str]:
    return {"TENURE_OPTIONS": " ".join(options).strip()}


def run_workload(
    row: Row, peer: Peer, scale: float, variables: Mapping[str, str]
) -> Sample:
    program = ROOT / f"build/bench/{row.workload}-{peer.collector}"
    seconds, output = execute(program, str(scale), variables)
    # Any log that the options asked for comes first.
    return Sample(seconds, **json.loads(output.splitlines()[-1]))


def require_agreement(name: str, answers: Mapping[str, str]) -> None:
    if len(set(answers.values())) > 1:
        listing = "".join(f"\n  {who}: {answer!r}" for who, answer in answers.items())
        raise BenchError(f"{name}: the results differ{listing}")


def measure_row(
    row: Row, peers: list[Peer], runs: int, scale: float, options: str
) -> dict[Peer, list[Sample]]:
    """Takes the collectors in turn, so that drift in the machine falls on all alike."""
    samples: dict[Peer, list[Sample]] = {peer: [] for peer in [TENURE, *peers]}
    for _ in range(runs):
        ours = run_workload(row, TENURE, scale, tenure_variables(options, row.options))
        samples[TENURE].append(ours)
        for peer in peers:
            # Peak RSS stands for the peak heap. It counts side tables and code too,
            # which errs in the peer's favour.
            heap = str(ours.peak_rss_bytes)
            variables = {peer.heap_variable: heap} if peer.heap_variable else {}
            samples[peer].append(run_workload(row, peer, scale, variables))
        checksums = {peer.label: taken[-1].checksum for peer, taken in samples.items()}
        require_agreement(row.name, checksums)
    return samples


def time_scheme(
    program: Path, peers: list[Peer], runs: int, options: str
) -> dict[Peer, list[float]]:
    times: dict[Peer, list[float]] = {peer: [] for peer in [TENURE, *peers]}
    for _ in range(runs):
        outputs = {}
        for peer, taken in times.items():
            interpreter = ROOT / f"build/bin/{peer.collector}-scheme"
            seconds, outputs[peer.label] = execute(
                interpreter, str(program), tenure_variables(options)
            )
            taken.append(seconds)
        require_agreement(program.name, outputs)
    return times
