"""The tables that have a module of their own, by their names for --parts."""

from collections.abc import Callable

import cpp_rows
import hotspot
import lua_module_rows
import lua_vm_rows
import python_rows

COMPARISONS: dict[str, Callable[[int, float], None]] = {
    "hotspot": hotspot.compare_suite,
    "g1": hotspot.compare_pauses,
    "cpp": cpp_rows.compare,
    "python": python_rows.compare,
    "lua-module": lua_module_rows.compare,
    "lua-vm": lua_vm_rows.compare,
}

CHECKS = [
    hotspot.check,
    cpp_rows.check,
    python_rows.check,
    lua_module_rows.check,
    lua_vm_rows.check,
]
