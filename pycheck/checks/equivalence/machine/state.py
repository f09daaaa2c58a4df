"""A wave part of the way through one version, with what meanings need to read and change it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pycheck.checks.equivalence.machine.memory import Memory, Space
from pycheck.checks.equivalence.machine.registers import Location, Registers, dwords_in, is_vector
from pycheck.checks.equivalence.machine.version import Version
from pycheck.checks.equivalence.terms import (
    FALSE,
    TRUE,
    Term,
    assume,
    at_lane,
    concat,
    const,
    equal,
    extend,
    ite,
    lane_bit,
    lane_number,
    variable,
)
from pycheck.isa.registers import EXEC, EXEC_LO, MODE, SCC, VCC, VCC_LO, File, Register
from pycheck.program.model import Instruction, Kind, Operand


class UnsupportedError(Exception):
    """Something has no meaning here, so that nothing can be proved."""

    def __init__(self, message: str, instruction: Instruction | None = None) -> None:
        super().__init__(message)
        self.instruction = instruction


@dataclass
class Event:
    """Something that the world outside the wave sees. Both versions must do the same, in order."""

    name: str
    instruction: Instruction
    active: Term = TRUE
    """The lanes that take part."""
    values: dict[str, Term] = field(default_factory=dict)
    fenced: dict[Space, Memory] = field(default_factory=dict)
    """The stores that must be done by now."""
    registers: Registers | None = None
    """All registers, for an instruction that reads those that it lists."""
    can_be_merged: bool = False
    """Whether it is a plain store, which another instruction might do just as well."""


class Write(NamedTuple):
    """A line of the trace that a counterexample prints."""

    instruction: Instruction
    target: Register | tuple[Space, Term]
    value: Term
    active: Term


class Machine:
    instruction: Instruction
    """The one being executed."""

    def __init__(self, version: Version, registers: Registers, place: str, facts: Term) -> None:
        """`place` tells this run's inputs from those of other runs. `facts` hold on its path."""
        self.version, self.registers, self.place, self.facts = version, registers, place, facts
        self.target = version.function.target
        self.wave_size = self.target.wave_size
        self.exec_register, self.vcc = (EXEC, VCC) if self.wave_size == 64 else (EXEC_LO, VCC_LO)
        self.events: list[Event] = []
        self.trace: list[Write] = []
        self.frame_loads: defaultdict[Register | None, list[Write]] = defaultdict(list)
        """The loads from the function's own scratch, by destination, with the address as value."""
        self.seen_at: dict[Instruction | None, int] = {}
        """How long the trace was at each event and each of those loads."""
        self._uses: Counter[str] = Counter()
        self.memories = {space: Memory(self.new_name(space)) for space in Space}

    def new_name(self, kind: str) -> str:
        """The name of the next input of this kind, which is the same in both versions."""
        self._uses[kind] += 1
        count = self._uses[kind]
        return f"{kind}{f' #{count}' if count > 1 else ''}{self.place}"

    def new_input(self, kind: str, register: Register) -> Term:
        name, has_lanes = self.new_name(kind), is_vector(register)
        if register.bits <= 64:
            value = variable(name, 1 if register == SCC else register.bits, has_lanes)
            return extend(value, register.bits)
        parts = range(register.bits // 32)
        return concat(*(variable(f"{name}, dword {part}", 32, has_lanes) for part in parts))

    @property
    def exec(self) -> Term:
        return self.registers.read(self.exec_register)

    @property
    def active(self) -> Term:
        return lane_bit(self.exec)

    @property
    def is_idle(self) -> bool:
        """Whether the path is one on which no lane is active."""
        return self.active & self.facts is FALSE

    @property
    def scc(self) -> Term:
        return self.registers[SCC.dwords.start][0]

    @property
    def mode(self) -> Term:
        return self.registers[MODE.dwords.start]

    def operand(self, role: str) -> Operand:
        """Assembly leaves out an input that is tied to an output."""
        roles = self.instruction.roles
        if role not in roles:
            ties = {each.name: each.tied_to for each in self.instruction.opcode.roles}
            role = ties.get(role, "")
        if role not in roles:
            raise UnsupportedError(f"the operands of {self.instruction.opcode.name} are not known")
        return roles[role]

    def source(self, role: str, width: int, active: Term = TRUE) -> Term:
        return self.read(self.operand(role), width, active)

    def read(self, operand: Operand, width: int = 0, active: Term = TRUE) -> Term:
        """An operand's low bits, or all that its register has."""
        if register := operand.register:
            value = self._read_register(register, active)
            if "undef" in operand.flags and self.version.changed & register.units:
                value = self.version.left_open(value)
        elif operand.kind is Kind.IMMEDIATE:
            value = const(operand.value or 0, width or 64)
        elif operand.kind is Kind.FRAME_INDEX:
            value = self.object_address(operand)
        else:
            value = variable(operand.text, 64)
        return extend(value, width or value.width)

    def _read_register(self, register: Register, active: Term) -> Term:
        if not register.units:
            return const(0)
        if register.file is File.SPECIAL:
            match register.name:
                case "src_scc":
                    return extend(self.scc, 32)
                case "src_execz":
                    return extend(equal(self.exec, 0), 32)
                case "src_vccz":
                    return extend(equal(self.registers.read(self.vcc), 0), 32)
        return self.registers.read(register, active)

    def object_address(self, operand: Operand) -> Term:
        address = self.version.layout.address_of(self.version.function, operand.value or 0)
        if address is None:
            raise UnsupportedError(f"{operand.text} is not in the frame")
        return address

    def write(self, register: Register | None, value: Term, active: Term | None = None) -> None:
        """Writes as many bits as the value has. A vector register is written under EXEC."""
        if not register or not register.units:
            return
        value = extend(value, min(value.width, register.bits))
        if is_vector(register):
            active = active or self.active
        else:
            active, value = TRUE, self.in_first_lane(value)
        self.registers.write(register.first_unit, value, active)
        self.trace.append(Write(self.instruction, register, value, active))

    def clobber(self, register: Register, value: Term, active: Term | None = None) -> None:
        """Tests clobber whole ranges to use registers up, but cannot mean the frame's own."""
        reserved = dwords_in(self.version.reserved & register.units)
        kept: dict[Location, Term] = {dword: self.registers[dword] for dword in reserved}
        self.write(register, value, active)
        self.registers |= kept

    def as_promised(self, result: Term, sources: Sequence[Term]) -> Term:
        """An OR that is flagged `disjoint` has no defined result if its sources share a bit."""
        instruction = self.instruction
        if "disjoint" not in instruction.flags or not instruction.defs & self.version.changed:
            return result
        return ite(equal(sources[0] & sources[1], 0), result, self.version.left_open(result))

    def set_scc(self, bit: Term) -> None:
        self.write(SCC, extend(bit, 32))

    def in_first_lane(self, value: Term) -> Term:
        """A value that all active lanes share is read as if some lane were active."""
        if not value.is_varying:
            return value
        if not (shared := assume(self.active, value)).is_varying:
            return shared
        mask, first = self.exec, lane_number(self.wave_size).like(0)
        for lane in reversed(range(self.wave_size)):
            first = ite(mask[lane], first.like(lane), first)
        return at_lane(value, first)

    def record(self, event: Event, fences: Collection[Space] = ()) -> None:
        event.fenced = self.fence(fences)
        self.events.append(event)
        self.seen_at[event.instruction] = len(self.trace)

    def fence(self, spaces: Collection[Space]) -> dict[Space, Memory]:
        fenced = {space: self.memories[space] for space in spaces}
        self.memories |= {space: Memory(self.new_name(space)) for space in spaces}
        return fenced
