"""The tables that have a module of their own, by their names for --parts."""

from collections.abc import Callable

import bump_rows
import cpp_rows
import hotspot
import lua_module_rows
import lua_vm_rows
import python_rows
import start_up
import sweep
from targets import Outcome

# Each takes the runs and the scale. Those that measure a target return how it went.
COMPARISONS: dict[str, Callable[[int, float], list[Outcome] | None]] = {
    "bump": bump_rows.compare,
    "start-up": start_up.compare,
    "hotspot": hotspot.compare_suite,
    "sweep": sweep.compare,
    "g1": hotspot.compare_pauses,
    "cpp": cpp_rows.compare,
    "python": python_rows.compare,
    "lua-module": lua_module_rows.compare,
    "lua-vm": lua_vm_rows.compare,
}

CHECKS = [
    bump_rows.check,
    start_up.check,
    hotspot.check,
    sweep.check,
    cpp_rows.check,
    python_rows.check,
    lua_module_rows.check,
    lua_vm_rows.check,
]
