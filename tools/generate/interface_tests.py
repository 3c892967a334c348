"""The API page is current and the ABI is as recorded, and each of those checks can fail."""

import shutil
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from interface import ROOT, Refusal, page, record
from interface.measure import Interface

ABI, INLINE, OPTIONS = "include/tenure/abi.h", "include/tenure.h", "docs/options.md"
CONTRACT = "/* New.\n * Thread: any. Collects: never. Failure: none. */\n"
ENUMS = "/**\n * What `tn_collect` collects."

# A file, some text in it, what that becomes, and part of the fact that then fails.
BREAKS = {
    "export removed": (ABI, "tn_heap_trim(", "tn_heap_trim_(", "tn_heap_trim"),
    "parameter": (ABI, "double percent", "float percent", "tn_heap_pause_percentile"),
    "result": (ABI, "uint32_t tn_hash", "uint64_t tn_hash", "uint32_t tn_hash"),
    "inline signature": (INLINE, "uint8_t tag)", "int tag)", "tn_store_tagged"),
    "callback": (ABI, "bool young,", "", "tn_weak_fn"),
    "macro": (INLINE, "TN_LOCAL(mutator,", "TN_LOCAL(heap, mutator,", "TN_LOCAL"),
    "field inserted": (ABI, "uint64_t used;", "long a; uint64_t used;", "used at 0"),
    "field retyped": (ABI, "size_t alignment;", "double alignment;", "alignment at"),
    "fixed struct grown": (ABI, "uint32_t tag;", "uint32_t tag; int a;", "has 8 bytes"),
    "alignment": (ABI, "TN_ALIGNED_(8)", "", "tn_header is aligned to 8"),
    "mutator": (ABI, "size_t poll;", "size_t a; size_t poll;", "size_t poll at"),
    "klass": (ABI, "uint32_t inline_length;", "size_t inline_length;", "fixed_size at"),
    "enum": (ABI, "TN_OOM_NONE,", "TN_OOM_NONE, TN_OOM_NEW,", "TN_OOM_METASPACE = 3"),
    "constant": (INLINE, "TN_WATCHED 2", "TN_WATCHED 8", "TN_WATCHED = 2"),
    "header bit": (INLINE, "__ATOMIC_RELAXED) & 4", "__ATOMIC_RELAXED) & 8", "is_old"),
    "card size": (INLINE, "(at >> 9)", "(at >> 10)", "card bit 64"),
    "size classes": (INLINE, "(size + 7) / 16", "(size + 15) / 16", "blocks of 0 to 8"),
    "free links": (INLINE, "0 - *block", "~*block", "a block's link"),
    "local frames": (INLINE, "~size);", "0 - size);", "tn_local_push of 24"),
    "contract": (INLINE, "Collects: never", "Collects: may", "tn_store: never"),
    "flag": (OPTIONS, "-XX:SurvivorRatio", "-XX:EdenRatio", "SurvivorRatio"),
    "short flag": (OPTIONS, "-Xmn", "-Xmy", "flag -Xmn"),
}

ADDITIONS = [
    (ABI, ENUMS, f"{CONTRACT}int tn_new(void);\n\n/* New. */\n#define TN_A 1\n{ENUMS}"),
    (ABI, "} tn_stats;", "  uint64_t more;\n} tn_stats;"),
    (ABI, "} tn_mutator;", "  size_t load_mask;\n} tn_mutator;"),
    (ABI, "uint8_t reserved[6];", "bool more; uint8_t reserved[5];"),
    (ABI, "} tn_collection;", "  TN_COLLECT_MORE,\n} tn_collection;"),
    (ABI, "double percent", "double share"),
    (OPTIONS, "| `-XX:+UseG1GC`", "| `-XX:+UseZGC` | off | New. |\n| `-XX:+UseG1GC`"),
]


def read(*edits):
    """The interface and its facts, as they would be after the edits."""
    with TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ABI, INLINE, OPTIONS:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, root / name)
        for name, old, new in edits:
            text = (root / name).read_text()
            assert old in text, f"{name} no longer has {old!r}"
            (root / name).write_text(text.replace(old, new))
        interface = Interface.read(root / "include")
        return interface, record.facts(interface, (root / OPTIONS).read_text())


class Today(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.interface, cls.facts = read()
        cls.version = cls.interface.version

    def test_the_page_is_current(self):
        is_current = (ROOT / "docs/api.md").read_text() == page.render(self.interface)
        self.assertTrue(is_current, "docs/api.md is stale: run `make generate`")

    def test_every_record_holds(self):
        major, last = self.version
        for minor in range(last + 1):
            path = record.RECORDS / f"{major}.{minor}.txt"
            self.assertTrue(path.exists(), f"{path} is missing: run `make record-abi`")
        record.check(self.facts, self.version)

    def test_a_record_is_never_replaced(self):
        with TemporaryDirectory() as folder:
            path = record.write(["old"], self.version, Path(folder))
            with self.assertRaisesRegex(Refusal, "raise the version"):
                record.write(["new"], self.version, Path(folder))
            self.assertEqual(path.read_text(), "old\n")

    def test_the_rockspec_has_the_version(self):
        patch = self.interface.numbers["TN_VERSION_PATCH"]
        version = ".".join(map(str, [*self.version, patch]))
        rockspec = ROOT / f"hosts/lua-module/tenure-{version}-1.rockspec"
        self.assertIn(f'version = "{version}-1"', rockspec.read_text())


class Changes(unittest.TestCase):
    def test_each_kind_of_break_is_refused(self):
        for kind, (*edit, fact) in BREAKS.items():
            with self.subTest(kind):
                interface, facts = read(edit)
                with self.assertRaisesRegex(Refusal, f"(?s)would break.*{fact}"):
                    record.check(facts, interface.version)

    def test_additions_pass_but_need_a_place_on_the_page(self):
        interface, facts = read(*ADDITIONS)
        self.assertIn("export int tn_new(void)", facts)
        record.check(facts, interface.version)
        with self.assertRaisesRegex(Refusal, "list TN_A under exactly one topic"):
            page.render(interface)

    def test_a_function_needs_a_whole_contract(self):
        for comment in [
            "/* New. */\n",
            CONTRACT.replace("any", "some"),
            CONTRACT.replace(" Collects: never.", ""),
            CONTRACT.replace("none", "maybe"),
        ]:
            for code in [
                "int tn_new(void);",
                "static inline __attribute__((unused)) int tn_new(void) { return 0; }",
                "#define tn_new(x) x",
            ]:
                with self.assertRaisesRegex(Refusal, "tn_new has no contract"):
                    read((ABI, ENUMS, f"{comment}{code}\n\n{ENUMS}"))
