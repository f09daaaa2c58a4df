"""The programs that a source build needs, found before any work starts."""

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.llvm.process import run_tool

_CLANG_SUFFIXES = ("", *(f"-{major}" for major in range(30, 13, -1)))


@dataclass(frozen=True)
class Toolchain:
    cxx: str
    ccache: str | None

    @cached_property
    def banner(self) -> str:
        return run_tool([self.cxx, "--version"], timeout=60).stdout

    @property
    def is_clang(self) -> bool:
        return "clang" in self.banner

    @property
    def cc(self) -> str | None:
        """The C compiler that goes with `cxx`."""
        folder, name = os.path.split(self.cxx)
        name = name.replace("clang++", "clang").replace("g++", "gcc").replace("c++", "cc")
        return shutil.which(Path(folder, name))

    @cached_property
    def has_lld(self) -> bool:
        """Asked of the compiler, which also looks beside itself."""
        return run_tool([self.cxx, "-fuse-ld=lld", "-Wl,--version"], timeout=60).status == 0


def find_toolchain(*also: str) -> Toolchain:
    """Prefers $CXX, then Clang. Names every missing program at once."""
    named = os.environ.get("CXX")
    compilers = [named] if named else [*(f"clang++{s}" for s in _CLANG_SUFFIXES), "g++", "c++"]
    cxx = next(filter(None, map(shutil.which, compilers)), None)
    missing = [program for program in ("git", *also) if not shutil.which(program)]
    if cxx is None:
        missing.append(named or "a C++ compiler")
    if missing or cxx is None:
        raise PycheckError(
            f"building LLVM needs {', '.join(missing)}, not found on the PATH. On Debian or"
            " Ubuntu: apt-get install git cmake ninja-build clang lld ccache"
        )
    return Toolchain(cxx, shutil.which("ccache"))
