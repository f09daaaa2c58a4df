"""AMDGPU assembly of any producer, read into the program model without LLVM.

`layout` and `pieces` find the functions, `body` reads their lines (through `statements` and
`instructions`), and `flow` links their blocks. `listing` first turns a disassembly into assembly.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, groupby

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.program.assembly.functions import read_piece
from pycheck.program.assembly.layout import NeedsExpansionError
from pycheck.program.assembly.listing import find_listed_functions, is_listing, read_listed_piece
from pycheck.program.assembly.pieces import Piece, find_functions
from pycheck.program.model import Function, Program

__all__ = ["NeedsExpansionError", "Part", "read_assembly", "split_assembly"]

Part = Callable[[], list[Function]]
"""Reads some of a file's functions. It pickles, so another process can call it."""


def read_assembly(text: str, file: str, target: Target | None = None) -> Program:
    """The file's own target is used where it names one; a conflict is an InputError."""
    functions = [function for part in split_assembly(text, file, target) for function in part()]
    if not functions:
        raise InputError("holds no AMDGPU code", file)
    return Program(file, functions)


def split_assembly(
    text: str, file: str, target: Target | None = None, part_size: int = 1 << 20
) -> list[Part]:
    """Runs of whole functions, each of about `part_size` characters. No instruction is read yet."""
    find, read = (
        (find_listed_functions, read_listed_piece)
        if is_listing(text)
        else (find_functions, read_piece)
    )
    pieces = find(text, file, target)
    starts = accumulate((len(piece.text) for piece in pieces), initial=0)
    runs = groupby(zip(pieces, starts, strict=False), key=lambda pair: pair[1] // part_size)
    return [partial(_read_all, read, [piece for piece, _ in run]) for _, run in runs]


def _read_all(read: Callable[[Piece], list[Function]], pieces: Sequence[Piece]) -> list[Function]:
    return [function for piece in pieces for function in read(piece)]
