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
from suite import BOEHM, CMS, G1, MALLOC, MODES, TENURE, all_rows

SCALE = 0.01
# The verifier's time would count toward the overhead limit.
VERIFIER = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC -XX:-UseGCOverheadLimit"
# The small young generation makes even a tiny run collect many times.
VERIFYING = {TENURE.collector: f"{VERIFIER} -Xmn1m", MALLOC.collector: VERIFIER}


def require_same(name: str, plain: Samples, verified: Samples) -> None:
    both = {peer: taken + verified.get(peer, []) for peer, taken in plain.items()}
    require_one_checksum(f"{name}, with the verifier in run 2", both)


def main() -> None:
    rows = all_rows()
    for row in rows:
        ours = [TENURE] if row.options else [TENURE, CMS, G1, *MODES]
        require_same(
            row.name,
            measure_row(row, [*ours, BOEHM], 1, SCALE, {}),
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
        "on Tenure and under the verifier"
    )
    for check in CHECKS:
        check()


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
