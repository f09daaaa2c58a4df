"""Knowing a program by its content, and remembering facts about it between runs."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from pycheck.base.config import user_cache
from pycheck.base.errors import PycheckError
from pycheck.base.files import write_atomically
from pycheck.llvm.process import run_tool


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def facts_folder() -> Path:
    return user_cache() / "facts-1"


def remember[Fact](
    key: str,
    kind: type[Fact],
    find_out: Callable[[], Fact],
    holds: Callable[[Fact], bool] = lambda _: True,
) -> Fact:
    """The fact stored under `key` if it still `holds`, else a fresh one, stored if possible."""
    path = facts_folder() / key
    with suppress(OSError, msgspec.DecodeError):
        fact = msgspec.json.decode(path.read_bytes(), type=kind)
        if holds(fact):
            return fact
    fact = find_out()
    with suppress(PycheckError, UnicodeError):
        write_atomically(path, msgspec.json.encode(fact))
    return fact


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def program_fingerprint(program: Path, library_path: str = "") -> str | None:
    """A hash of a program and the shared libraries that it loads under that LD_LIBRARY_PATH.

    None for a script, which could start anything.
    """
    with program.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            return None
    program = program.resolve()
    stamps = remember(
        digest("libraries", str(program), library_path),
        dict[str, str],
        lambda: {path: _stamp(path) for path in _loaded_files(program, library_path)},
        holds=lambda stamps: all(_stamp(path) == stamp for path, stamp in stamps.items()),
    )
    if not stamps:
        return None
    return digest(*(_content(Path(path), stamp) for path, stamp in stamps.items()))


def _content(path: Path, stamp: str) -> str:
    if not path.is_file():
        return ""
    return remember(digest("content", stamp), str, lambda: file_digest(path))


def _stamp(path: str) -> str:
    """Changes whenever the file does: unlike the time of modification, ctime cannot be set."""
    try:
        status = Path(path).stat()
    except OSError:
        return "missing"
    return f"{status.st_dev}:{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


def _loaded_files(program: Path, library_path: str) -> list[str]:
    """The program, its libraries, and the places where a new library would take their place."""
    listing = run_tool(["ldd", program], timeout=60, env={"LD_LIBRARY_PATH": library_path})
    if "not found" in listing.stdout:
        raise PycheckError(f"{program} lacks shared libraries:\n{listing.stdout.rstrip()}")
    libraries = re.findall(r"^\s*(?:\S+ => )?(/.*) \(0x", listing.stdout, re.MULTILINE)
    folders = [program.parents[1] / "lib", *map(Path, filter(None, library_path.split(":")))]
    rivals = [str(folder / Path(library).name) for folder in folders for library in libraries]
    return [str(program), *libraries, *rivals]
