"""Clang's offload bundles, in which HIP ships one code object for each processor."""

import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from pycheck.base.errors import InputError
from pycheck.base.files import write_atomically
from pycheck.isa.targets import Target
from pycheck.llvm import objects
from pycheck.llvm.builds import Build

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"

_COUNT, _ENTRY = struct.Struct("<Q"), struct.Struct("<3Q")


def disassemble(path: Path, target: Target | None, get_build: Callable[[], Build]) -> list[str]:
    """A listing for each code object in it, or for each that is for the target."""
    entries = list(_entries(path))
    chosen = [code for processor, code in entries if not target or processor == target.processor]
    if entries and not chosen:
        held = ", ".join(dict.fromkeys(processor for processor, _ in entries))
        raise InputError(f"holds code for {held}, not {target}", path)
    listings = []
    with TemporaryDirectory() as folder:
        unpacked = Path(folder) / "code.o"
        for code in chosen:
            write_atomically(unpacked, code)
            try:
                listings.append(objects.disassemble(unpacked, target, get_build()))
            except InputError as error:
                raise InputError(error.message, path) from error
    return listings


def _entries(path: Path) -> Iterator[tuple[str, bytes]]:
    """After the magic and a count, each entry has an offset, a size and a counted name."""
    data, position = path.read_bytes(), len(MAGIC) + _COUNT.size
    cut_off = InputError("is an offload bundle that is cut off", path)
    try:
        for _ in range(_COUNT.unpack_from(data, len(MAGIC))[0]):
            offset, size, length = _ENTRY.unpack_from(data, position)
            position += _ENTRY.size + length
            if max(offset + size, position) > len(data):
                raise cut_off
            if processor := re.search(rb"gfx[\w-]+", data[position - length : position]):
                yield processor[0].decode(), data[offset : offset + size]
    except struct.error as error:
        raise cut_off from error
