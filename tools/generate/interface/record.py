"""The ABI as a list of facts. Every fact in a version's record must hold in each later version."""

import re
from collections.abc import Iterator
from pathlib import Path

from . import ROOT, Refusal
from .headers import Item, Kind
from .measure import GROWING, Interface

RECORDS = ROOT / "tools/generate/records"
# These are meant to change.
NOT_FROZEN = {"TN_VERSION", "TN_VERSION_MINOR", "TN_VERSION_PATCH", "reserved"}
# So that a contract may come to allow more.
INCLUDED = {
    "any": ["any", "attached", "running"],
    "attached": ["attached", "running"],
    "callback": [
        "callback",
        "trace callback",
        "scanning hook",
        "weak hook",
        "event hook",
    ],
}
FLAG = r"(?m)^\| `(-XX:[^`]+)`|`(-X[a-z]+|-verbose:gc)\b"


def item_facts(item: Item, interface: Interface) -> Iterator[str]:
    name, numbers = item.name, interface.numbers
    match item.kind:
        case Kind.FUNCTION | Kind.INLINE | Kind.CALLBACK:
            # An inline function is exported too, unless all that it does is to pass a size.
            is_export = f"{name}_sized" not in interface.items
            kind = "export" if is_export else "wrapper"
            unnamed = re.sub(r" ?(?<=[ *])\w+(?=,|\)$)", "", item.declaration)
            yield f"{'callback' if item.kind is Kind.CALLBACK else kind} {unnamed}"
        case Kind.MACRO:
            yield "macro " + re.sub(r"\w+(?=[,)])", "_", item.declaration)
        case Kind.CONSTANT:
            yield f"constant {name} = {numbers[name]}"
        case Kind.KEYWORD | Kind.OPAQUE:
            yield f"name {name}"
        case Kind.ENUM:
            yield f"enum {name} has {numbers[f'{name} size']} bytes"
            for value in item.members:
                yield f"enum {name}: {value.name} = {numbers[value.name]}"
        case Kind.STRUCT:
            yield f"struct {name} is aligned to {numbers[f'{name} alignment']}"
            if name not in GROWING:
                yield f"struct {name} has {numbers[f'{name} size']} bytes"
            for field in item.members:
                if field.name not in NOT_FROZEN:
                    offset = numbers[f"{name}.{field.name}"]
                    yield f"struct {name}: {field.declaration} at {offset}"
    # A host may rely on all that a contract allows.
    if item.contract:
        for thread in re.split(", | or ", item.contract.thread):
            for each in INCLUDED.get(thread, [thread]):
                yield f"contract {name}: thread {each}"
        if item.contract.collects == "never":
            yield f"contract {name}: never collects"


def facts(interface: Interface, options_page: str) -> list[str]:
    items = sorted(interface.items.values(), key=lambda item: item.name)
    frozen = [item for item in items if item.name not in NOT_FROZEN]
    flags = {long or short for long, short in re.findall(FLAG, options_page)}
    return [
        *(fact for item in frozen for fact in item_facts(item, interface)),
        *(f"inline {fact}" for fact in interface.inline_facts),
        *(f"flag {flag}" for flag in sorted(flags)),
    ]


def check(facts: list[str], version: tuple[int, int], records: Path = RECORDS) -> None:
    for record in sorted(records.glob(f"{version[0]}.*.txt")):
        broken = [line for line in record.read_text().splitlines() if line not in facts]
        if broken:
            raise Refusal(
                f"Hosts built for {record.stem} would break. This is no longer true:\n  "
                + "\n  ".join(broken)
            )


def write(facts: list[str], version: tuple[int, int], records: Path = RECORDS) -> Path:
    record = records / f"{version[0]}.{version[1]}.txt"
    if record.exists():
        raise Refusal(f"{record} exists: raise the version to record additions")
    records.mkdir(exist_ok=True)
    record.write_text("".join(f"{fact}\n" for fact in facts))
    return record
