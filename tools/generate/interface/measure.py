"""Asks the C compiler for the headers' numbers, and for what their inline paths do."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from . import Refusal, headers
from .headers import Item, Kind

# The structs that may gain fields at their ends.
GROWING = {
    "tn_klass_desc",
    "tn_encoding",
    "tn_stats",
    "tn_event",
    "tn_mutator",
    "tn_klass",
}


def expressions(item: Item) -> Iterator[tuple[str, str]]:
    """Each of an item's numbers: its key in `Interface.numbers`, and its C."""
    if item.kind is Kind.CONSTANT:
        yield item.name, item.name
    elif item.members:
        yield f"{item.name} size", f"sizeof({item.name})"
        yield f"{item.name} alignment", f"_Alignof({item.name})"
    for member in item.members:
        if item.kind is Kind.ENUM:
            yield member.name, member.name
        else:
            yield f"{item.name}.{member.name}", f"offsetof({item.name}, {member.name})"


def program(items: list[Item], numbers: dict[str, str]) -> str:
    """The half of the probe that follows from the declarations."""
    lines = ["#include <stdio.h>", "#include <tenure.h>", "extern const char *called;"]
    for item in items:
        if item.kind is Kind.FUNCTION and item.name.endswith("_slow"):
            has_result = not item.declaration.startswith(f"void {item.name}")
            body = "called = __func__;" + " return 0;" * has_result
            lines.append(f"{item.declaration} {{ {body} }}")
    lines.append("void print_numbers(void) {")
    lines += [f'printf("%lld\\n", (long long)({each}));' for each in numbers.values()]
    return "\n".join([*lines, "}\n"])


def output_of(*command: str | Path) -> list[str]:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise Refusal(f"the probe of the headers failed:\n{result.stderr}")
    return result.stdout.splitlines()


@dataclass(frozen=True)
class Interface:
    items: dict[str, Item]
    numbers: dict[str, int]
    # What inline_paths.c saw.
    inline_facts: list[str]

    @property
    def version(self) -> tuple[int, int]:
        return self.numbers["TN_VERSION_MAJOR"], self.numbers["TN_VERSION_MINOR"]

    @staticmethod
    def read(include: Path) -> "Interface":
        items = headers.read(include)
        wanted = dict(pair for item in items.values() for pair in expressions(item))
        with TemporaryDirectory() as folder:
            source, probe = Path(folder, "numbers.c"), Path(folder, "probe")
            source.write_text(program(list(items.values()), wanted))
            compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11"]
            flags = ["-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter"]
            paths = Path(__file__).with_name("inline_paths.c")
            output_of(*compiler, *flags, "-I", include, source, paths, "-o", probe)
            lines = output_of(probe)
        numbers = {key: int(line) for key, line in zip(wanted, lines)}
        return Interface(items, numbers, lines[len(wanted) :])
