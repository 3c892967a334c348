"""Compares the compiled fast paths in instructions/, C++ against C."""

import platform
import re
import unittest

from support import COMPILERS, FLAGS, TESTS, output_of

FUNCTIONS = {
    "allocate",
    "construct",
    "read_field",
    "store_field",
    "read_element",
    "store_element",
    "poll",
}
# What only arranges registers or computes an address. It differs with the code around it.
SHUFFLE = re.compile(r"(push|pop|lea|add|sub)q (?!.*\(.*\)$)|leaq|movq %\w+, %\w+$")


def compile_functions(compiler, standard, source):
    command = [compiler, f"-std={standard}", *FLAGS, "-S", "-o-"]
    assembly = output_of(*command, TESTS / "instructions" / source)
    bodies = re.findall(
        r"^([a-z_]+):(.*?)\.cfi_endproc", assembly, re.DOTALL | re.MULTILINE
    )
    return {
        name: [
            " ".join(line.split())
            for line in re.findall(r"^\t([a-z][^#\n]*)", body, re.MULTILINE)
        ]
        for name, body in bodies
        if name in FUNCTIONS
    }


def fast_path(instructions):
    """Both compilers lay out the likely path first."""
    end = next(at for at, each in enumerate(instructions) if each.startswith("ret"))
    return instructions[: end + 1]


def is_thread_local_load(instruction):
    return instruction.startswith("movq %fs:")


def work(instructions):
    """The loads, stores, tests and branches, in order, whatever their registers and offsets."""
    return [
        re.sub(
            r"-?\d*\(.*?\)", "memory", re.sub(r"%\w+|\.L\w+|\S+@PLT|_Z\w+", "_", each)
        )
        for each in instructions
        if not SHUFFLE.match(each) and not is_thread_local_load(each)
    ]


@unittest.skipUnless(platform.machine() == "x86_64", "it reads x86-64 assembly")
class Instructions(unittest.TestCase):
    def compare(self, c, cpp):
        self.assertEqual(work(cpp), work(c))
        self.assertLessEqual(
            sum(map(is_thread_local_load, cpp)), sum(map(is_thread_local_load, c))
        )
        # `allocate` may copy its result into the register that returns it.
        self.assertLessEqual(len(cpp), len(c) + 2)

    def test_same_as_c(self):
        for cpp_compiler, c_compiler in COMPILERS.items():
            c = compile_functions(c_compiler, "c11", "paths.c")
            cpp = compile_functions(cpp_compiler, "c++17", "paths.cpp")
            for name in FUNCTIONS:
                with self.subTest(f"{cpp_compiler}: {name}"):
                    self.compare(fast_path(c[name]), fast_path(cpp[name]))
                    if name.startswith("store"):
                        self.compare(c[name], cpp[name])  # Into an old object, too.
