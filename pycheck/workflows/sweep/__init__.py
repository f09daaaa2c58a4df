"""Searching spaces of generated cases for bugs. A space is a module of `spaces/`."""

from pycheck.workflows.sweep.cases import Case, registers
from pycheck.workflows.sweep.space import Space, space

__all__ = ["Case", "Space", "registers", "space"]
