"""Making unpacked tools use the libraries unpacked with them, the C library included.

A newer C library works only with its own loader, so each tool becomes a script that starts it
through that loader. Every path is relative, so the folder can be moved.
"""

import os
import shlex
from pathlib import Path

from pycheck.base.errors import PycheckError

_SCRIPT = """#!/bin/sh
self=$0
[ -L "$self" ] && self=$(readlink -f "$self")
real=${{self%/*}}/../real
{start} "$real"/{tool} "$@"
"""
_LIBRARY_FOLDERS = ("usr/lib/*-linux-gnu", "lib/*-linux-gnu", "usr/lib")


def add_launchers(bin: Path, root: Path) -> None:
    # LLVM's tools find their prefix one level above the running file, which is now the loader.
    real = bin.with_name("real")
    if bin == root or os.path.lexists(real):
        raise PycheckError("the packages are not laid out as an LLVM installation")
    bin.rename(real)
    bin.mkdir()
    tools = [tool for tool in real.iterdir() if tool.is_file()]
    start = _start_command(real, root)
    for tool in tools:
        launcher = bin / tool.name
        if _is_program(tool):
            launcher.write_text(_SCRIPT.format(start=start, tool=shlex.quote(tool.name)))
            launcher.chmod(0o755)
        else:
            launcher.symlink_to(f"../real/{tool.name}")


def _start_command(real: Path, root: Path) -> str:
    folders = [folder for pattern in _LIBRARY_FOLDERS for folder in sorted(root.glob(pattern))]
    relative = [os.path.relpath(folder, real) for folder in folders]
    path = shlex.quote(":".join(f"$ORIGIN/{folder}" for folder in relative))
    loaders = [loader for folder in folders for loader in folder.glob("ld*.so.[0-9]")]
    if not loaders:
        return f"LD_LIBRARY_PATH={path} exec"
    (real / ".loader").hardlink_to(loaders[0].resolve())
    return f'exec "$real/.loader" --library-path {path}'


def _is_program(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(4) == b"\x7fELF"
