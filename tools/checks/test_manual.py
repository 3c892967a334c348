"""Compiles and runs each C block of the manual.

A block is a whole program. The comment after each `printf` or `puts` is a line of its output.
"""

import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?ms)^```(c|cpp)\n(.*?)^```$")
LOOKS_LIKE_C = re.compile(
    r"(?m)^.*(?:#include|\b(?:tn|TN)_\w+\(.*[;{] *$|(?:```|~~~) *(?i:c|h|cpp|c\+\+)\b).*"
)
OUTPUT = re.compile(r"\b(?:printf|puts)\([^;]*; /\* (.*?) \*/")
OPTIONS = ["", "-XX:GCStressInterval=10007 -XX:+VerifyBeforeGC"]


def programs(name, page):
    """A page's C blocks. It fails for any code that no test would run."""
    if stray := LOOKS_LIKE_C.search(BLOCK.sub("", page)):
        raise AssertionError(f"{name} has C outside a plain ```c block: {stray[0]}")
    blocks = BLOCK.findall(page)
    if name != "cpp.md" and any(language == "cpp" for language, _ in blocks):
        raise AssertionError(f"{name} has C++, which test-cpp runs only from cpp.md")
    return [source for language, source in blocks if language == "c"]


def output_of(*command, options=""):
    result = subprocess.run(
        command,
        env={**os.environ, "TENURE_OPTIONS": options},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    if result.returncode or result.stderr:
        raise AssertionError(f"status {result.returncode} {options}\n{result.stderr}")
    return result.stdout.splitlines()


def run(source):
    expected = OUTPUT.findall(source)
    if not expected:
        raise AssertionError("the example does not say what it prints")
    with TemporaryDirectory() as folder:
        file, program = Path(folder, "example.c"), Path(folder, "example")
        file.write_text(source)
        library = ROOT / "build/lib"
        output_of(
            *shlex.split(os.environ.get("CC", "cc")),
            *["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread"],
            *["-I", ROOT / "include", file, "-o", program],
            *["-L", library, "-ltenure", f"-Wl,-rpath,{library}"],
        )
        for options in OPTIONS:
            if (printed := output_of(program, options=options)) != expected:
                raise AssertionError(f"printed {printed}, not {expected} {options}")


class Manual(unittest.TestCase):
    def test_examples(self):
        count = 0
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
            for number, source in enumerate(programs(page.name, page.read_text()), 1):
                count += 1
                with self.subTest(page=page.name, example=number):
                    run(source)
        self.assertTrue(count)

    def test_no_block_escapes(self):
        for page in [
            "```C\nint a;\n```\n",
            "```c ignore\nint a;\n```\n",
            "~~~c\nint a;\n~~~\n",
            "- item\n  ```c\n  int a;\n  ```\n",
            "```text\ntn_detach(self);\n```\n",
            "    #include <tenure.h>\n",
            "```cpp\nint a;\n```\n",
        ]:
            with self.subTest(page), self.assertRaisesRegex(AssertionError, "has C"):
                programs("new.md", page)

    def test_a_wrong_example_fails(self):
        for body, fault in [
            ('puts("a");', "does not say"),
            ('puts("a"); /* b */', "printed"),
            ('puts("a"); /* a */ return 3;', "status 3"),
            ('int unused; puts("a"); /* a */', "unused"),
        ]:
            with self.subTest(body), self.assertRaisesRegex(AssertionError, fault):
                run(f"#include <stdio.h>\nint main(void) {{ {body} }}\n")


if __name__ == "__main__":
    unittest.main()
