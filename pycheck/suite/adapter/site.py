"""A site configuration for an LLVM tree that was never configured for the build in hand.

`lit.cfg.py` needs the values that CMake puts into `lit.site.cfg.py.in`. The tree's own template
is filled in from what the build says of itself, so any version of the tree gets the names it needs.
"""

import platform
import re
import sys
from pathlib import Path

from pycheck.base.files import read_text
from pycheck.llvm.builds import Build

TEMPLATE = "lit.site.cfg.py.in"

# LLVM's target folders, by the start of the names under which `llc` lists their architectures.
_TARGETS = {
    **{name.lower(): name for name in ("AArch64", "ARC", "AVR", "BPF", "CSKY", "Hexagon")},
    **{name.lower(): name for name in ("Lanai", "LoongArch", "M68k", "Mips", "MSP430", "NVPTX")},
    **{name.lower(): name for name in ("RISCV", "Sparc", "SPIRV", "SystemZ", "VE", "X86")},
    **{"amdg": "AMDGPU", "dxil": "DirectX", "ppc": "PowerPC", "thumb": "ARM"},
    **{"wasm": "WebAssembly", "xcore": "XCore", "xtensa": "Xtensa"},
}
# `lit.cfg.py` gives up without these, but pycheck has its own for a build that lacks them.
_REQUIRED_TOOLS = ("FileCheck", "not", "count", "split-file", "llvm-config")


def targets_of(build: Build) -> list[str]:
    listed = build.architectures
    return sorted({t for start, t in _TARGETS.items() if any(a.startswith(start) for a in listed)})


def write_site_config(test_root: Path, build: Build, folder: Path) -> Path:
    """Lays out in `folder` as much of a build folder as loading `lit.cfg.py` takes."""
    _link_tools(build, folder / "bin")
    values = _cmake_values(test_root, build, folder)

    def fill(match: re.Match[str]) -> str:
        bare, name = match.groups()
        if bare:
            return f"= {values.get(name, 0)}"
        return repr(values.get(name, ""))[1:-1].replace('"', '\\"')

    template = read_text(test_root / TEMPLATE).replace('r"@', '"@')
    site = folder / "lit.site.cfg.py"
    site.write_text("import os\npath = str\n" + re.sub(r"(= )?@(\w+)@", fill, template))
    return site


def _cmake_values(test_root: Path, build: Build, folder: Path) -> dict[str, str]:
    triple, libraries = build.default_triple, str(build.bin.parent / "lib")
    return {
        "LLVM_SOURCE_DIR": str(test_root.parent),
        "LLVM_BINARY_DIR": str(build.bin.parent),
        "LLVM_TOOLS_DIR": str(folder / "bin"),
        "LLVM_LIBS_DIR": libraries,
        "SHLIBDIR": libraries,
        "SHLIBEXT": ".so",
        "LLVM_PLUGIN_EXT": ".so",
        "LLVM_HOST_TRIPLE": triple,
        "LLVM_TARGET_TRIPLE": triple,
        "HOST_OS": platform.system(),
        "HOST_ARCH": platform.machine(),
        "TARGETS_TO_BUILD": " ".join(targets_of(build)),
        "Python3_EXECUTABLE": sys.executable,
        "ENABLE_ASSERTIONS": str(int(build.assertions)),
        "LLVM_ENABLE_THREADS": "1",
        "LLVM_VERSION_MAJOR": str(build.version.major),
        "LLVM_VERSION_MINOR": str(build.version.minor),
    }


def _link_tools(build: Build, folder: Path) -> None:
    """Loading runs two of the tools. Stand-ins answer for them, which is also quicker."""
    folder.mkdir()
    mode = "Debug" if "DEBUG build" in build.probe("--version").stdout else "Release"
    for name in (*_REQUIRED_TOOLS, "llvm-readobj"):
        answer = f"printf '{'ON' if build.assertions else 'OFF'}\\n{mode}\\n'"
        (folder / name).write_text(f"#!/bin/sh\n{answer if name == 'llvm-config' else ''}\n")
        (folder / name).chmod(0o755)
    for tool in build.bin.iterdir():
        if not (folder / tool.name).exists():
            (folder / tool.name).symlink_to(tool)
