"""AMDGPU assembly of any producer, read into the program model without LLVM.

`layout` finds the functions, `body` reads their lines (`statements`, `instructions`), and `flow`
links their blocks. To share a file among processes, give each some of `split_assembly`'s pieces
to `read_piece`.
"""

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.program.assembly.functions import read_piece
from pycheck.program.assembly.layout import NeedsExpansionError, Piece, find_functions
from pycheck.program.model import Program

__all__ = ["NeedsExpansionError", "Piece", "read_assembly", "read_piece", "split_assembly"]


def read_assembly(text: str, file: str, target: Target | None = None) -> Program:
    """The file's own target is used where it names one; a conflict is an InputError."""
    functions = [f for piece in split_assembly(text, file, target) for f in read_piece(piece)]
    if not functions:
        raise InputError("holds no code", file)
    return Program(file, functions)


def split_assembly(text: str, file: str, target: Target | None = None) -> list[Piece]:
    return find_functions(text, file, target)
