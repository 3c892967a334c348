"""Fills in api.md.in, where a line `@ name name` stands for those declarations."""

import re
from collections import Counter
from pathlib import Path

from . import Refusal
from .headers import Item, Kind
from .measure import GROWING, Interface

TEMPLATE = Path(__file__).with_name("api.md.in")
PLACES = re.compile(r"(?m)^@ (.*)$")


def table(columns: list[str], rows: list[list[str]]) -> str:
    head = f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|\n"
    return head + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def entry(item: Item, numbers: dict[str, int]) -> str:
    name, parts = item.name, [f"### `{item.name}`"]
    if item.kind in (Kind.FUNCTION, Kind.INLINE, Kind.MACRO, Kind.CALLBACK):
        note = {Kind.INLINE: ", inline", Kind.MACRO: ", a macro"}.get(item.kind, "")
        parts.append(f"`{item.declaration}`{note}")
    parts.append(item.text)
    if item.kind is Kind.CONSTANT:
        parts[-1] += f" It is {numbers[name]}."
    if item.kind is Kind.ENUM:
        rows = [[f"`{m.name}`", str(numbers[m.name]), m.text] for m in item.members]
        parts.append(table(["Name", "Value", "Meaning"], rows))
    if item.kind is Kind.STRUCT:
        rows = [
            [str(numbers[f"{name}.{m.name}"]), f"`{m.declaration}`", m.text]
            for m in item.members
        ]
        future = "may grow" if name in GROWING else "never changes"
        parts[-1] += f" It has {numbers[f'{name} size']} bytes, and {future}."
        parts.append(table(["Offset", "Field", "Meaning"], rows))
    if terms := item.contract:
        parts.append(
            f"**Thread:** {terms.thread}. **Collects:** {terms.collects}."
            f" **Failure:** {terms.failure}."
        )
    return "\n\n".join(parts)


def render(interface: Interface) -> str:
    template, items = TEMPLATE.read_text(), interface.items
    placed = Counter(" ".join(PLACES.findall(template)).split())
    for name in sorted({*placed, *items}):
        if name not in items:
            raise Refusal(f"{TEMPLATE.name} lists {name}, which no header declares")
        if placed[name] != 1:
            raise Refusal(f"list {name} under exactly one topic of {TEMPLATE.name}")

    def entries(line: re.Match[str]) -> str:
        names = line[1].split()
        return "\n" + "\n\n".join(entry(items[n], interface.numbers) for n in names)

    return PLACES.sub(entries, template)
