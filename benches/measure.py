"""Runs the programs, and insists that they agree."""

import json
import os
import re
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from feature_rows import Feature
from suite import ROOT, TENURE, TUNING_PREFIXES, Peer, Row


class BenchError(Exception):
    """A program failed, or gave a different answer from another."""


class OutOfMemory(BenchError):
    """A program failed, and said that its heap was full."""


class TimedOut(BenchError):
    """A program was ended for taking too long."""


@dataclass(frozen=True)
class Sample:
    """One run. The time is the whole process's, start and exit included."""

    seconds: float
    checksum: str
    peak_rss_bytes: int
    longest_stall_ns: int
    workload_ns: int = 0
    """The time without the start and the exit, if the program gives it."""


Options = Mapping[str, str]
"""More options for Tenure, by `Peer.collector`: not all suit every collector."""


def execute(
    program: Path,
    arguments: list[str],
    variables: Mapping[str, str],
    timeout: float | None = None,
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
            [program, *arguments],
            env={**inherited, **variables},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        raise TimedOut(str(error)) from error
    except OSError as error:
        raise BenchError(f"{error}; `make bench` builds it") from error
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        settings = "".join(f"{name}='{value}' " for name, value in variables.items())
        is_full = re.search("out of memory|OutOfMemoryError", result.stderr)
        raise (OutOfMemory if is_full else BenchError)(
            f"{settings}{program} {' '.join(arguments)} ended with status "
            f"{result.returncode}\n{result.stderr}"
        )
    return seconds, result.stdout


def tenure_variables(peer: Peer, options: Options, own: str = "") -> dict[str, str]:
    words = [options.get(peer.collector, ""), peer.options, own]
    return {"TENURE_OPTIONS": " ".join(filter(None, words))}


def take_sample(
    name: str,
    peer: Peer,
    arguments: list[str],
    variables: Mapping[str, str],
    timeout: float | None = None,
) -> Sample:
    program = ROOT / f"build/bench/{name}-{peer.collector}"
    return sample_program(program, arguments, variables, timeout)


def sample_program(
    program: Path,
    arguments: list[str],
    variables: Mapping[str, str],
    timeout: float | None = None,
) -> Sample:
    seconds, output = execute(program, arguments, variables, timeout)
    # Any log that the options asked for comes first.
    return Sample(seconds, **json.loads(output.splitlines()[-1]))


def require_agreement(name: str, answers: Mapping[str, str]) -> None:
    if len(set(answers.values())) > 1:
        listing = "".join(f"\n  {who}: {answer!r}" for who, answer in answers.items())
        raise BenchError(f"{name}: the results differ{listing}")


Samples = dict[Peer, list[Sample]]


def require_one_checksum(name: str, samples: Samples) -> None:
    checksums = {
        f"{peer.label}, run {run}": sample.checksum
        for peer, taken in samples.items()
        for run, sample in enumerate(taken, 1)
    }
    require_agreement(name, checksums)


def measure_row(
    row: Row, peers: list[Peer], runs: int, scale: float, options: Options
) -> Samples:
    """Takes the collectors in turn, so that drift in the machine falls on all alike.

    TENURE must come before any peer that is given its heap.
    """
    samples: Samples = {peer: [] for peer in peers}
    for _ in range(runs):
        for peer, taken in samples.items():
            variables = tenure_variables(peer, options, row.options)
            if peer.heap_variable:
                # Peak RSS stands for the peak heap. It counts side tables and code too,
                # which errs in the peer's favour.
                variables[peer.heap_variable] = str(samples[TENURE][-1].peak_rss_bytes)
            taken.append(take_sample(row.workload, peer, [str(scale)], variables))
        require_one_checksum(row.name, samples)
    return samples


def measure_feature(
    feature: Feature, size: int, runs: int, options: Options
) -> Samples:
    samples: Samples = {peer: [] for peer in feature.peers()}
    arguments = [str(size / 1e6), feature.name]
    for _ in range(runs):
        for peer, taken in samples.items():
            variables = tenure_variables(peer, options, feature.options(size))
            taken.append(take_sample(feature.program, peer, arguments, variables))
        require_one_checksum(feature.name, samples)
    return samples


def time_scheme(
    program: Path, peers: list[Peer], runs: int, options: Options
) -> dict[Peer, list[float]]:
    times: dict[Peer, list[float]] = {peer: [] for peer in [TENURE, *peers]}
    for _ in range(runs):
        outputs = {}
        for peer, taken in times.items():
            interpreter = ROOT / f"build/bin/{peer.collector}-scheme"
            seconds, outputs[peer.label] = execute(
                interpreter, [str(program)], tenure_variables(peer, options)
            )
            taken.append(seconds)
        require_agreement(program.name, outputs)
    return times
