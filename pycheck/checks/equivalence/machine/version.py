"""One of the two versions of a function, ready to be run: its code and its starting state."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pycheck.checks.equivalence.machine import abi
from pycheck.checks.equivalence.machine.frames import Layout
from pycheck.checks.equivalence.machine.registers import Location, Slot, dword_name, is_vector
from pycheck.checks.equivalence.terms import Term, const, extend, replace, undefined, variable
from pycheck.isa.registers import (
    EXEC,
    FIRST_VGPR,
    FIRST_VIRTUAL,
    MODE,
    SCC,
    VCC,
    Register,
    numbered,
)
from pycheck.program.model import Block, Function, Instruction, Kind

Code = Mapping[Block, list[Instruction]]

INDEXING_BIT = 27
_DENORMAL_FIELD = 4
_DENORMAL_KEYS = tuple(
    f"{types}-{way}-denormals" for types in ("fp32", "fp64-fp16") for way in ("input", "output")
)
_PRIVATE_ADDRESS_SPACE = 5


@dataclass
class Version:
    function: Function
    code: Code
    """Each block's instructions, less pads and waits."""
    layout: Layout
    is_first: bool
    """Only the first version can leave a value undefined; the second does what hardware does."""
    at_entry: bool = True
    """False for a piece from the middle of the function, which may start in any state."""
    known: dict[Location, Term] = field(default_factory=dict)
    """The starting values, as far as they have been set or asked for."""
    scratch: dict[int, Term] = field(default_factory=dict)
    """The dwords that locate the wave's scratch, as a kernel's prologue leaves them."""
    unpaired: set[str] = field(default_factory=set)
    """The registers whose IMPLICIT_DEFs have no twin in the other version."""
    changed: int = -1
    """The units that an instruction names which is in only one of the versions."""
    reserved: int = 0
    """The units that locate the frame."""
    mentioned: int = 0
    """The units that either version writes."""

    def initial(self, location: Location) -> Term:
        term = self.known.get(location)
        if term is None:
            term = self.known[location] = self._unknown(location)
        return term

    def _unknown(self, location: Location) -> Term:
        if isinstance(location, Slot):
            return self.left_open(variable(str(location), 32, location.is_vector))
        if location >= FIRST_VIRTUAL:
            register = self._virtual_dwords.get(location)
            if not register:
                return const(0)
            part = f".sub{location - register.dwords.start}" if register.bits > 32 else ""
            value = variable(f"{register}{part}", 32, is_vector(register))
            is_defined_later = self.at_entry and self.written & self.changed & register.units
            return self.left_open(value) if is_defined_later else value
        for pair in (EXEC, VCC) if self.function.target.wave_size == 64 else ():
            if location in pair.dwords:
                return variable(pair.name, 64)[32 * (location - pair.dwords.start) :][:32]
        if location in SCC.dwords:
            return extend(variable(SCC.name, 1), 32)
        if location in MODE.dwords:
            return self._mode()
        return variable(dword_name(location), 32, location >= FIRST_VGPR)

    def _mode(self) -> Term:
        mode = replace(variable(MODE.name), INDEXING_BIT, const(0, 1))
        if not self.at_entry and self.written & MODE.units:
            return mode
        kept = abi.information(self.function).get("mode") or {}
        denormals = sum(bool(kept.get(key, True)) << bit for bit, key in enumerate(_DENORMAL_KEYS))
        return replace(mode, _DENORMAL_FIELD, const(denormals, len(_DENORMAL_KEYS)))

    def left_open(self, witness: Term) -> Term:
        return undefined(witness) if self.is_first else witness

    def holds_lanes(self, location: Location) -> bool:
        if isinstance(location, Slot):
            return location.is_vector
        register = self._virtual_dwords.get(location)
        return is_vector(register) if register else location >= FIRST_VGPR

    @cached_property
    def size(self) -> int:
        return sum(len(instructions) + 1 for instructions in self.code.values())

    @cached_property
    def written(self) -> int:
        units = 0
        for instruction in self.function.instructions():
            units |= instruction.defs
        return units

    @cached_property
    def results(self) -> int:
        """The units that the code writes and then never reads, as if for whatever comes next."""
        units = 0
        for instruction in self.function.instructions():
            dead = sum({each.units for each in instruction.operands if "dead" in each.flags})
            units = (units & ~instruction.uses | instruction.defs) & ~dead
        return units

    @cached_property
    def implicit_defs(self) -> Counter[str]:
        return Counter(
            str(instruction.register("dst"))
            for instruction in self.function.instructions()
            if instruction.opcode.name == "IMPLICIT_DEF"
        )

    @cached_property
    def _virtual_dwords(self) -> dict[int, Register]:
        registers = self.function.virtual_registers.values()
        return {dword: register for register in registers for dword in register.dwords}

    @cached_property
    def descriptors(self) -> set[Register | None]:
        """The registers through which buffer instructions reach the stack."""
        function = self.function
        found = {
            instruction.register("srsrc")
            for instruction in function.instructions()
            if "MUBUF" in instruction.opcode.traits and _names_the_stack(instruction)
        }
        if function.form == "assembly" and function.is_entry is False:
            found.add(numbered("s", 0, 4) if abi.stack_scale(function.target) > 1 else None)
        return {*found, function.frame.scratch_descriptor} - {None}


def _names_the_stack(instruction: Instruction) -> bool:
    return any(operand.kind is Kind.FRAME_INDEX for operand in instruction.operands) or any(
        access.address_space == _PRIVATE_ADDRESS_SPACE for access in instruction.memory
    )
