"""The register file, dword by dword. A vector register holds one term for all its lanes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from pycheck.checks.equivalence.terms import TRUE, Term, assume, concat, ite, replace
from pycheck.isa.registers import FIRST_VIRTUAL, File, Register, describe, span, unit_numbers

PHYSICAL_UNITS = span(0, 2 * FIRST_VIRTUAL)


class Slot(NamedTuple):
    """A dword of stack that only the compiler uses, so that it behaves like a register."""

    owner: str
    offset: int
    is_vector: bool = True

    def __str__(self) -> str:
        return f"{self.owner}+{self.offset}"


Location = int | Slot


def is_vector(register: Register) -> bool:
    return register.file is File.VGPR or register.file is File.AGPR


def dwords_in(units: int) -> list[int]:
    return list(dict.fromkeys(unit // 2 for unit in unit_numbers(units)))


@cache
def dword_name(dword: int) -> str:
    return describe(span(2 * dword, 2))


class Registers(dict[Location, Term]):
    """Holds what has been written; `initial` gives the rest."""

    def __init__(self, initial: Callable[[Location], Term]) -> None:
        self.initial = initial

    def __missing__(self, location: Location) -> Term:
        return self.initial(location)

    def copy(self) -> Registers:
        other = Registers(self.initial)
        other.update(self)
        return other

    def read(self, register: Register, active: Term = TRUE) -> Term:
        """A term that is right in the active lanes."""
        dwords = [assume(active, self[dword]) for dword in register.dwords]
        whole = dwords[0] if len(dwords) == 1 else concat(*dwords)
        low = 16 * (register.first_unit % 2)
        return whole[low : low + register.bits] if register.bits < whole.width else whole

    def write(self, first_unit: int, value: Term, active: Term = TRUE) -> None:
        dword, half = divmod(first_unit, 2)
        for low in range(0, value.width, 32):
            self.put(dword + low // 32, 16 * half, value[low : low + 32], active)

    def put(self, location: Location, low: int, value: Term, active: Term) -> None:
        if value.width < 32:
            value = replace(assume(active, self[location]), low, value)
        self[location] = value if active is TRUE else ite(active, value, self[location])
