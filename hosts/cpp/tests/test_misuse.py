"""The mistakes in misuse/ do not compile."""

import re
import unittest

from support import COMPILERS, FLAGS, TESTS, run


class Misuse(unittest.TestCase):
    def check(self, name, *command):
        source = TESTS / "misuse" / name
        errors = run(*command, "-std=c++17", *FLAGS, "-w", source).stderr
        for number, line in enumerate(source.read_text().splitlines(), 1):
            for text in re.findall(r"// error: (.*)", line):
                with self.subTest(f"{command[0]}: {line.strip()}"):
                    self.assertTrue(f"{name}:{number}:" in errors, "it compiled")
                    self.assertTrue(re.search(f"error: .*({text})", errors))

    def test_types(self):
        # Quoting the source would show the expected text.
        unlimited = (
            ["-fno-diagnostics-show-caret"],
            ["-fno-caret-diagnostics", "-ferror-limit=0"],
        )
        for compiler, flags in zip(COMPILERS, unlimited, strict=True):
            self.check("types.cpp", compiler, "-fsyntax-only", *flags)

    def test_variables(self):
        self.check("variables.cpp", "g++", "-S", "-o-")
