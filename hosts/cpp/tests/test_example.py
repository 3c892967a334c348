"""The example interpreter."""

import unittest
from tempfile import NamedTemporaryFile

from support import PLAIN, ROOT, STRESSED, output_of, run

INTERPRETER = ROOT / "build/bin/tenure-lambda"
ERRORS = {
    "(+ 1": "unexpected end of input",
    ")": "unexpected )",
    "(if 1 2 3 4)": "unexpected 4",
    "x": "x is not defined",
    "(1 2)": "expected a function",
    "(head 1)": "expected a pair",
    "((fn (a) a))": "wrong number of arguments",
    "9" * 20: "is too large",
    "(* 9999999999 9999999999)": "is too large",
    "(" * 100_000: "nested more than",
    "(let f (fn () (f)) (f))": "nested more than",
    "(let t (fn (n) (if (< n 30) (cons (t (+ n 1)) (t (+ n 1))) nil)) (t 0))": "-Xmx",
}


class Example(unittest.TestCase):
    def test_demo(self):
        demo = ROOT / "hosts/cpp/example/demo.lambda"
        for options in PLAIN + STRESSED:
            with self.subTest(options):
                self.assertEqual(
                    output_of(INTERPRETER, demo, options=options),
                    "(1 4 9 16 25 36 49)\n511\n(42 . <function>)\n",
                )

    def test_errors(self):
        for source, message in ERRORS.items():
            with self.subTest(source[:40]), NamedTemporaryFile("w") as file:
                print(source, file=file, flush=True)
                result = run(INTERPRETER, file.name, options="-Xmx4m")
                self.assertEqual(result.returncode, 1)
                self.assertIn(message, result.stderr)

    def test_unreadable_file(self):
        for path in (ROOT, ROOT / "missing"):
            self.assertIn("cannot read", run(INTERPRETER, path).stderr)
