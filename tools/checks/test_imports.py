"""Each module of the library uses only those below it in the table of docs/architecture.md."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def order():
    page = (ROOT / "docs/architecture.md").read_text()
    section = page.split("\n## Modules\n")[1].split("\n## ")[0]
    return [*re.findall(r"(?m)^\| `(\w+)` \|", section), "error"]


def upward(path, source, modules):
    """The modules above its own that a file names. `path` is relative to src."""
    depth = len(path.parts) - (path.name == "mod.rs")
    root = rf"(?:\bcrate::|(?<!:)(?:super::){{{depth}}})"
    paths = re.findall(rf"{root}(\w+|\{{[^;]*\}}|\*)", re.sub("//.*", "", source))
    named = set(re.findall(r"[\w*]+", " ".join(paths)))
    return named & {"*", *modules[: modules.index(Path(path.parts[0]).stem)]}


class Imports(unittest.TestCase):
    def test_the_table_has_every_module(self):
        modules = {path.stem for path in (ROOT / "src").iterdir()} - {"lib"}
        self.assertEqual(modules, set(order()))

    def test_imports_go_down_only(self):
        for file in set((ROOT / "src").rglob("*.rs")) - {ROOT / "src/lib.rs"}:
            path = file.relative_to(ROOT / "src")
            self.assertFalse(upward(path, file.read_text(), order()), path)

    def test_each_way_up_is_seen(self):
        for path, source in [
            ("space/pool.rs", "use crate::heap::Heap;"),
            ("space/pool.rs", "use crate::{\n    os,\n    heap::Heap,\n};"),
            ("space/pool.rs", "fn f(_: &super::super::heap::Heap) {}"),
            ("space/mod.rs", "use super::heap;"),
        ]:
            self.assertEqual(upward(Path(path), source, order()), {"heap"}, source)


if __name__ == "__main__":
    unittest.main()
