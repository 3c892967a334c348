"""Runs each program in docs/cpp.md. Its `// prints:` comments are its output."""

import re
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from support import FLAGS, LIBRARIES, PLAIN, ROOT, STRESSED, output_of


class Docs(unittest.TestCase):
    def test_examples(self):
        page = (ROOT / "docs/cpp.md").read_text()
        sources = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)
        self.assertTrue(sources)
        for number, source in enumerate(sources, 1):
            with self.subTest(example=number), TemporaryDirectory() as folder:
                file, program = Path(folder, "example.cpp"), Path(folder, "example")
                file.write_text(source)
                output_of(
                    "g++",
                    "-std=c++17",
                    *FLAGS,
                    "-pthread",
                    file,
                    *LIBRARIES,
                    "-o",
                    program,
                )
                expected = re.findall(r"// prints: (.*)", source)
                self.assertTrue(expected)
                for options in PLAIN + STRESSED:
                    output = output_of(program, options=options)
                    self.assertEqual(output.splitlines(), expected, options)
