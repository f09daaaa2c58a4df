"""The MIR reader."""

from pycheck.program.mir.reader import read_mir

__all__ = ["read_mir"]
