"""Where a folder keeps its LLVM tools."""

import shutil
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.llvm.process import run_tool

# A bin folder itself, a build or install folder, a monorepo's usual build, and ROCm's layouts.
_BIN_FOLDERS = (".", "bin", "build/bin", "lib/llvm/bin", "llvm/bin")


def find_bin(folder: Path) -> Path | None:
    """The folder that holds `llc`, given a bin, build or install folder, or `llc` itself."""
    folder = folder.absolute()
    places = [folder.parent] if folder.name == "llc" else []
    places += [folder / place for place in _BIN_FOLDERS]
    return next((place for place in places if shutil.which(place / "llc")), None)


def require_bin(folder: Path) -> Path:
    if found := find_bin(folder):
        return found
    raise PycheckError(f"{folder} is not an LLVM bin, build or install folder: it has no llc")


def search_bin(tree: Path) -> Path:
    """The folder of the real `llc` in unpacked files, wherever they have put it."""
    found = sorted({path.resolve() for path in tree.rglob("llc") if shutil.which(path)})
    if not found:
        raise PycheckError("the files hold no llc")
    return found[0].parent


def publish_bin(bin: Path, draft: Path) -> None:
    """Checks that the tools start on this machine, and links them as `tools` in the draft."""
    answer = run_tool([bin / "llc", "--version"], timeout=60)
    if answer.status != 0:
        raise PycheckError(f"its llc does not start on this machine: {answer.stderr.strip()}")
    (draft / "tools").symlink_to(bin.relative_to(draft.resolve()))


def published_bin(folder: Path) -> Path:
    return (folder / "tools").resolve()
