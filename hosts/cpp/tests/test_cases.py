"""Runs the programs that rules.mk builds from cases/."""

import unittest

from support import PLAIN, ROOT, STRESSED, VERIFIER, output_of

UNUSUAL = [
    f"{VERIFIER} -XX:GCStressInterval=1 -XX:MaxTenuringThreshold=0",
    f"{VERIFIER} -XX:PretenureSizeThreshold=8",
    f"{VERIFIER} -XX:-UseTLAB",
    f"{VERIFIER} -XX:+UseG1GC -XX:PretenureSizeThreshold=8",
]


class Cases(unittest.TestCase):
    def check(self, build, settings):
        for options in settings:
            with self.subTest(options):
                output = output_of(ROOT / f"build/cpp/cases-{build}", options=options)
                self.assertRegex(output, r"^[1-9]\d* cases passed\n$")

    def test_gcc(self):
        self.check("gcc", PLAIN + STRESSED + UNUSUAL)

    def test_clang(self):
        self.check("clang", PLAIN + STRESSED)

    def test_unoptimised_with_sanitizers(self):
        self.check("sanitized", [PLAIN[0], STRESSED[0]])
