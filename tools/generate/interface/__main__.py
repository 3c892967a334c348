"""`page` writes docs/api.md, and `record` records this version's ABI."""

import sys

from . import ROOT, Refusal, page, record
from .measure import Interface

try:
    interface = Interface.read(ROOT / "include")
    facts = record.facts(interface, (ROOT / "docs/options.md").read_text())
    record.check(facts, interface.version)
    match sys.argv[1:]:
        case ["page"]:
            (ROOT / "docs/api.md").write_text(page.render(interface))
        case ["record"]:
            print(f"Wrote {record.write(facts, interface.version)}")
        case _:
            sys.exit(__doc__)
except Refusal as refusal:
    sys.exit(str(refusal))
