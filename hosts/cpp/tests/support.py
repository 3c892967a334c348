"""Where things are, and the options that everything runs under."""

import os
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parents[2]
COMPILERS = {"g++": "gcc", "clang++": "clang"}
FLAGS = ["-O2", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
LIBRARIES = [f"-L{ROOT}/build/lib", "-ltenure", f"-Wl,-rpath,{ROOT}/build/lib"]

COLLECTING = [
    f"-XX:+Use{name}GC"
    for name in ("Parallel", "Serial", "ConcMarkSweep", "G1", "MarkSweep")
]
VERIFIER = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC"
PLAIN = [*COLLECTING, "-XX:+UseEpsilonGC"]
STRESSED = [f"{each} {VERIFIER} -XX:GCStressInterval=7" for each in COLLECTING]


def run(*command, options=""):
    return subprocess.run(
        command,
        env={**os.environ, "TENURE_OPTIONS": options, "LC_ALL": "C"},
        capture_output=True,
        text=True,
        check=False,
        timeout=600,
    )


def output_of(*command, options=""):
    result = run(*command, options=options)
    assert result.returncode == 0, (
        f"status {result.returncode}\n{result.stderr[-3000:]}"
    )
    return result.stdout
