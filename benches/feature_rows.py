"""The rows of the feature table. Each names a function in a source in features/."""

from dataclasses import dataclass

from suite import BOEHM, MALLOC, MIB, TENURE, Peer


@dataclass(frozen=True)
class Feature:
    name: str
    source: str
    size: int
    """The larger of the two."""
    counterpart: str | None = None
    """What the program does on Boehm, if Boehm has anything of the kind."""
    tenure: Peer = TENURE
    heap_bytes_per_item: int | None = None
    """Limits the heap, for a feature that acts only when memory runs out."""

    @property
    def program(self) -> str:
        return f"feature-{self.source}"

    def peers(self) -> list[Peer]:
        return [self.tenure, BOEHM] if self.counterpart else [self.tenure]

    def sizes(self, scale: float) -> list[int]:
        smaller = max(1, round(self.size * scale / 10))
        return [smaller, 10 * smaller]

    def options(self, size: int) -> str:
        if self.heap_bytes_per_item is None:
            return ""
        return f"-Xmx{4 + size * self.heap_bytes_per_item // MIB}m"


FEATURES = [
    Feature("weak-references", "references", 1_000_000, "disappearing links"),
    Feature("weak-handles", "references", 1_000_000, "disappearing links"),
    Feature("soft-references", "references", 200_000, heap_bytes_per_item=384),
    Feature("phantom-queue", "references", 1_000_000, "long links, searched"),
    Feature("ephemeron-chain", "references", 300_000),
    Feature("weak-hook", "tables", 5_000_000, "GC_is_marked, after marking"),
    Feature("interning", "tables", 1_000_000, "a table of links"),
    Feature("finalizers", "finalizers", 2_000_000, "unordered, on demand"),
    Feature("cleaners", "finalizers", 2_000_000, "finalizers"),
    Feature("old-finalizable", "finalizers", 500_000, "unordered, on demand"),
    Feature("external-bytes", "finalizers", 4_000),
    Feature("pinning", "placement", 2_000_000, "a root; nothing moves"),
    Feature("immovable-klass", "placement", 2_000_000, "any object"),
    Feature("stack-allocation", "placement", 50_000_000, "a C local"),
    Feature("owned-klasses", "placement", 500_000),
    Feature("malloc-free", "blocks", 5_000_000, "GC_free", MALLOC),
    Feature("realloc", "blocks", 50_000_000, "GC_realloc", MALLOC),
    Feature("uncollectable", "blocks", 1_000_000, "GC_malloc_uncollectable", MALLOC),
    Feature("base-and-size", "blocks", 2_000_000, "GC_base, GC_size", MALLOC),
    Feature("parked-fibers", "fibers", 10_000, "stacks pushed as roots"),
    Feature("long-list", "shapes", 50_000_000, "the same"),
    Feature("huge-array", "shapes", 100_000_000, "the same"),
    Feature("many-threads", "shapes", 1_000, "the same"),
    Feature("many-handles", "shapes", 1_000_000),
    Feature("nearly-full", "shapes", 5_000_000, heap_bytes_per_item=64),
]
