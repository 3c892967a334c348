"""Prints a linker script that gathers the library's functions in a callgrind profile."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What changes from one build to the next, in Rust's two manglings, such as hashes.
UNSTABLE = re.compile(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]+_|\.llvm\..*")
SCRIPT = """\
/* Made by `make start-up-order`. The code that starts and ends a heap lies together, so that it
 * takes few page faults. A name that is out of date costs one more, and does no other harm. */
SECTIONS {{
  .text.start_up : {{
{patterns}
  }}
}} INSERT BEFORE .text;"""


def functions(profile: str) -> Iterator[str]:
    library = ""
    for line in profile.splitlines():
        key, _, value = line.partition("=")
        if key == "ob":
            library = value
        elif key == "fn" and "libtenure" in library and not value.startswith("0x"):
            # The depth of a recursive call follows the quote.
            yield value.partition("'")[0]


def main() -> None:
    profile = Path(sys.argv[1]).read_text()
    names = sorted({UNSTABLE.sub("*", name) for name in functions(profile)})
    if not names:
        sys.exit("the profile has no function of libtenure")
    patterns = "\n".join(f"    *(.text*.{name})" for name in names)
    print(SCRIPT.format(patterns=patterns))


if __name__ == "__main__":
    main()
