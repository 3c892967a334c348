"""The Lua module beside Lua's tables."""

from pathlib import Path

from module_rows import Language
from suite import ROOT, Peer

LUA = Language(
    "Lua module",
    Path("lua5.4"),
    ROOT / "benches/modules/workloads.lua",
    {"LUA_CPATH_5_4": f"{ROOT}/build/lua/?.so"},
    Peer("Tables", "native"),
)


def compare(runs: int, scale: float) -> None:
    print("\nThe Lua module's times are processor time, summed over threads.")
    LUA.compare(runs, scale)


def check() -> None:
    LUA.check()
