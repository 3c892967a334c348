"""The public declarations of the C headers, with their comments and contracts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from . import Refusal

THREAD = "(?:any|attached|running|(?:trace )?callback|(?:scanning|weak|event) hook)"
CONTRACT = re.compile(
    rf"(?P<text>.+) Thread: (?P<thread>{THREAD}(?:(?:,| or) {THREAD})*)\."
    r" Collects: (?P<collects>never|may)\."
    r" Failure: (?P<failure>none|unchecked|(?:NULL|false|0|zeros|no effect|aborts)(?:, .+)?)\."
)
COMMENT = r"/\*(?:(?!\*/).)*\*/"
# One piece of a header: a preprocessor line, a definition or a declaration, under its comment.
PIECE = re.compile(
    rf"\s*(?:(?P<comment>{COMMENT})\n)?(?P<code>#(?:\\\n|[^\n])*|(?=\w)[^;{{]*(?:;|\{{))"
    rf"|\s*{COMMENT}",
    re.DOTALL,
)
INLINE = re.compile(r"TN_INLINE |static inline __attribute__\(\(unused\)\) ")


class Kind(Enum):
    FUNCTION = "function"
    INLINE = "inline"
    MACRO = "macro"
    CONSTANT = "constant"
    # A macro that is neither a number nor like a function.
    KEYWORD = "keyword"
    CALLBACK = "callback"
    ENUM = "enum"
    STRUCT = "struct"
    OPAQUE = "opaque"


FORMS = [
    (Kind.MACRO, r"#define (?P<shown>(?P<name>\w+)\([^)]*\)).*"),
    (Kind.CONSTANT, r"#define (?P<shown>(?P<name>\w+)) [\d(].*"),
    (Kind.KEYWORD, r"#define (?P<shown>(?P<name>\w+)) .*"),
    (Kind.ENUM, r"typedef [^{]*\{.*\} (?P<shown>(?P<name>\w+));"),
    (Kind.CALLBACK, r"typedef (?P<shown>[^(]*\(\*(?P<name>\w+)\)\(.*\));"),
    (Kind.OPAQUE, r"typedef .* (?P<shown>(?P<name>\w+));"),
    (Kind.FUNCTION, r"(?P<shown>[\w *]+?(?P<name>\w+)\([^()]*\));"),
    (Kind.INLINE, r"(?P<shown>[\w *]+?(?P<name>\w+)\([^()]*\)) \{.*"),
]


@dataclass(frozen=True)
class Contract:
    thread: str
    collects: str
    failure: str


@dataclass(frozen=True)
class Member:
    """A struct's field, or an enum's value."""

    name: str
    declaration: str
    text: str


@dataclass
class Item:
    kind: Kind
    name: str
    declaration: str
    text: str
    contract: Contract | None = None
    members: list[Member] = field(default_factory=list)


def prose(comment: str | None) -> str:
    return " ".join(re.sub(r"(?m)^/\*+|^ *\*(?!/)|\*/$", "", comment or "").split())


def tidy(code: str) -> str:
    """On one line, with each type under its typedef's name."""
    return re.sub(r"\b(?:struct|enum) ", "", " ".join(code.split()))


def pieces(header: str) -> Iterator[tuple[str, str]]:
    """Each piece's prose and code."""
    header = re.sub(r"(?s)#ifdef __cplusplus.*?#endif[^\n]*", "", header).rstrip()
    at = 0
    while at < len(header):
        piece = PIECE.match(header, at)
        if not piece:
            raise Refusal(f"cannot read the header from {header[at : at + 80]!r}")
        at = piece.end()
        if code := piece["code"]:
            if code.endswith("{") and not code.startswith("#"):
                # A body ends on its own line, or with a brace in the first column.
                end = re.compile(r"[^\n]*\}$|.*?^\}[^\n]*", re.DOTALL | re.MULTILINE)
                body = end.match(header, at)
                assert body, code
                code, at = code + body[0], body.end()
            yield prose(piece["comment"]), code


def members(code: str) -> list[Member]:
    body = code[code.index("{") + 1 : code.rindex("}")]
    return [
        Member(re.findall(r"(\w+)(?:\[\d+\]| =.*)?$", line)[0], tidy(line), prose(text))
        for text, line in re.findall(rf"(?s)\s*({COMMENT})?\s*([^,;]+)[,;]", body)
    ]


def item(text: str, code: str) -> Item | None:
    """None for what is private, which ends in an underscore."""
    if code.startswith("#") and not re.match(r"#define \w+[ (]", code):
        return None
    line = tidy(code if code.startswith("#") else INLINE.sub("", code))
    forms = ((kind, re.fullmatch(form, line)) for kind, form in FORMS)
    kind, form = next((each for each in forms if each[1]), (Kind.OPAQUE, None))
    if not form:
        raise Refusal(f"cannot read the declaration {line!r}")
    found = Item(kind, form["name"], form["shown"], text)
    if found.name.endswith("_"):
        return None
    if not text:
        raise Refusal(f"{found.name} has no comment")
    if kind is Kind.ENUM:
        found.kind = Kind.STRUCT if code.startswith("typedef struct") else kind
        found.members = members(code)
    if kind in (Kind.FUNCTION, Kind.INLINE, Kind.MACRO):
        parts = CONTRACT.fullmatch(text)
        if not parts:
            raise Refusal(
                f"{found.name} has no contract: end its comment with a line such as"
                ' "Thread: running. Collects: may. Failure: NULL, on exhaustion."'
            )
        found.text = parts["text"]
        found.contract = Contract(parts["thread"], parts["collects"], parts["failure"])
    return found


def read(include: Path) -> dict[str, Item]:
    headers = [(include / name).read_text() for name in ("tenure/abi.h", "tenure.h")]
    found = (item(*piece) for header in headers for piece in pieces(header))
    return {each.name: each for each in found if each}
