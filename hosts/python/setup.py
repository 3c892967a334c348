"""Builds the extension, with libtenure.a linked in. It needs the whole repository."""

import os
import subprocess
import tomllib
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
RECORDS = ROOT / "hosts/records"


def static_library():
    """$TENURE_STATIC_LIBRARY names one that is already built."""
    if built := os.environ.get("TENURE_STATIC_LIBRARY"):
        return built
    command = ["cargo", "build", "--release", "--locked", "--target-dir", "target"]
    subprocess.run(command, cwd=ROOT, check=True)
    return str(ROOT / "target/release/libtenure.a")


class BuildWithCargo(build_ext):
    def build_extension(self, extension):
        self.force = True
        extension.sources += sorted(map(str, RECORDS.glob("*.c")))
        extension.extra_objects = [static_library()]
        super().build_extension(extension)


manifest = tomllib.loads((ROOT / "Cargo.toml").read_text())
setup(
    version=manifest["workspace"]["package"]["version"],
    ext_modules=[
        Extension(
            "tenure._tenure",
            sorted(f"src/{source.name}" for source in HERE.glob("src/*.c")),
            include_dirs=[str(ROOT / "include"), str(RECORDS)],
            extra_compile_args=["-std=c11", "-fvisibility=hidden", "-fno-plt", "-flto"],
            extra_link_args=[
                "-flto",
                "-Wl,--exclude-libs,ALL,--gc-sections,--strip-debug",
            ],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithCargo},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
