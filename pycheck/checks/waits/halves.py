"""What an instruction really reads and writes, down to the halves of a VGPR."""

import re
from functools import cache

from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import VGPR_UNITS, span
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction

_LOW = VGPR_UNITS // 3 & VGPR_UNITS
_HIGH = _LOW << 1
_WHOLE = -1
_DATA_ROLES = frozenset({"vdst", "vdata", "data0"})
_HALF_LOAD = re.compile(r"(BYTE|SHORT|[IU]8|U16)_D16$|FORMAT_D16_X$")
_HALF_STORE = re.compile(r"STORE_(BYTE|SHORT)$|WRITE_B(8|16)$")

NO_REGISTER = span(2 * 125, 1)
"""A unit of the null register, which no instruction touches."""


def whole_dwords(units: int) -> int:
    return units | (units & _LOW) << 1 | (units & _HIGH) >> 1


@cache
def data_half(opcode: Opcode, target: Target) -> int:
    """A mask for the part of its data register that a memory instruction moves."""
    if target.generation < 11 or "_t16" in opcode.name or "_TFE" in opcode.name:
        return _WHOLE
    if "_D16_HI" in opcode.base:
        return _HIGH
    return _LOW if _HALF_LOAD.search(opcode.base) or _HALF_STORE.search(opcode.base) else _WHOLE


def is_plain(opcode: Opcode, target: Target) -> bool:
    """Whether an instruction's `defs` and `uses` are exact as they stand."""
    return data_half(opcode, target) == _WHOLE and "TiedSourceNotRead" not in opcode.traits


def written(instruction: Instruction, target: Target) -> int:
    half = data_half(instruction.opcode, target)
    return instruction.defs if half == _WHOLE else _part(instruction.defs, half)


def read(instruction: Instruction, target: Target) -> int:
    opcode = instruction.opcode
    if is_plain(opcode, target):
        return instruction.uses
    half = data_half(opcode, target)
    units = opcode.implicit_units(target.wave_size)[1]
    for role in opcode.roles:
        if not role.is_def and not role.tied_to:
            own = instruction.units(role.name)
            units |= _part(own, half) if role.name in _DATA_ROLES else own
    return units


def _part(units: int, half: int) -> int:
    # An operand that names one half is exact already, whichever opcode goes with it.
    return units & half if units.bit_count() == 2 and units & VGPR_UNITS else units
