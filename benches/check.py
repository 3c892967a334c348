#!/usr/bin/env python3
"""Checks that a tiny run of each row has one checksum everywhere. Times nothing."""

import sys

from feature_rows import FEATURES
from measure import (
    BenchError,
    Samples,
    measure_feature,
    measure_row,
    require_one_checksum,
)
from parts import CHECKS
from suite import (
    BOEHM,
    CMS,
    G1,
    MALLOC,
    MIMALLOC,
    MODES,
    NO_MOVING,
    TENURE,
    Peer,
    all_rows,
    held_out_rows,
)

SCALE = 0.01
VERIFIER = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC"
# The small young generation makes even a tiny run collect many times.
VERIFYING = {TENURE.collector: f"{VERIFIER} -Xmn1m", MALLOC.collector: VERIFIER}
# The sanitizer fails a run that leaks, or that uses what it has freed.
BY_HAND = [MIMALLOC, Peer("malloc, sanitized", "sanitized")]


def require_same(name: str, plain: Samples, verified: Samples) -> None:
    both = {peer: taken + verified.get(peer, []) for peer, taken in plain.items()}
    require_one_checksum(f"{name}, with the verifier in run 2", both)


def main() -> None:
    rows = all_rows() + held_out_rows()
    for row in rows:
        ours, theirs = [TENURE], [BOEHM]
        if not row.options:
            ours += (
                [CMS, G1, NO_MOVING] if row in held_out_rows() else [CMS, G1, *MODES]
            )
            theirs += BY_HAND
        require_same(
            row.name,
            measure_row(row, ours + theirs, 1, SCALE, {}),
            measure_row(row, ours, 1, SCALE, VERIFYING),
        )
    for feature in FEATURES:
        size = max(feature.sizes(SCALE))
        require_same(
            feature.name,
            measure_feature(feature, size, 1, {}),
            measure_feature(feature, size, 1, VERIFYING),
        )
    print(
        f"benches: {len(rows)} rows and {len(FEATURES)} features agree on Boehm, "
        "on Tenure and under the verifier, and the rows by hand without a leak"
    )
    for check in CHECKS:
        check()


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
