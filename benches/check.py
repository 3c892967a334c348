#!/usr/bin/env python3
"""Checks that a tiny run of each row has one checksum everywhere. Times nothing."""

import sys

from measure import BenchError, require_agreement, run_workload, tenure_variables
from suite import BOEHM, TENURE, all_rows

SCALE = 0.01
# The small young generation makes even a tiny run collect many times.
VERIFIER = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC -Xmn1m"
SETUPS = [(BOEHM, ""), (TENURE, ""), (TENURE, VERIFIER)]


def main() -> None:
    rows = all_rows()
    for row in rows:
        checksums = {}
        for peer, options in SETUPS:
            sample = run_workload(
                row, peer, SCALE, tenure_variables(options, row.options)
            )
            checksums[f"{peer.label} {options}".strip()] = sample.checksum
        require_agreement(row.name, checksums)
    print(f"benches: {len(rows)} rows agree on Boehm, on Tenure and under the verifier")


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
