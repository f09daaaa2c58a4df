"""The registers that an observer, a callee or a caller can see, and what each must hold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import or_

from pycheck.checks.equivalence import rules
from pycheck.checks.equivalence.machine import abi, frames
from pycheck.checks.equivalence.machine.registers import (
    PHYSICAL_UNITS,
    Registers,
    dword_name,
    dwords_in,
    is_vector,
)
from pycheck.checks.equivalence.machine.state import Event, UnsupportedError
from pycheck.checks.equivalence.machine.version import Version
from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.pair import Pair
from pycheck.checks.equivalence.proof.paths import CODE_END, PROGRAM_END, RETURN, TAIL_CALL
from pycheck.checks.equivalence.terms import FALSE, TRUE, Term, below, ite, lane_bit
from pycheck.isa.registers import (
    EXEC,
    SCC,
    VECTOR_UNITS,
)
from pycheck.program.mir.registers import physical_register
from pycheck.program.model import Instruction, Operand

_ARGUMENTS = abi.VECTOR_ARGUMENTS.units | abi.SCALAR_ARGUMENTS.units


def register_claims(pair: Pair, first: Event, second: Event) -> Iterator[Claim]:
    view = _View(pair, first, second)
    observed = _observed_units(pair, first)
    yield from view.virtual_claims()
    if first.name in (RETURN, TAIL_CALL):
        yield from view.caller_claims(observed)
    else:
        yield from unit_claims(view.old, view.new, observed, view.blank)
    if first.name == "a call" and pair.lowers_frame and frames.has_calls(pair.after.function):
        yield view.room_claim()


def unit_claims(old: Registers, new: Registers, units: int, blank: Claim) -> Iterator[Claim]:
    """That these units are equal. `blank.what` says where."""
    for dword in dwords_in(units):
        before, after = old[dword], new[dword]
        if before is not after:
            halves = units >> 2 * dword & 3
            name = dword_name(dword) + ("", ".l", ".h", "")[halves]
            bits = {1: slice(16), 2: slice(16, 32), 3: slice(32)}[halves]
            yield replace(
                blank,
                what=f"{name} {blank.what}",
                before=before[bits],
                after=after[bits],
                units=halves << 2 * dword,
            )


def _listed(instruction: Instruction) -> list[Operand]:
    explicit = set(map(id, instruction.roles.values()))
    return [
        operand
        for operand in instruction.operands
        if operand.register and not operand.flags & {"def", "undef"} and id(operand) not in explicit
    ]


def _observed_units(pair: Pair, event: Event) -> int:
    before, after = pair.before, pair.after
    units = 0
    for operand in _listed(event.instruction):
        units |= operand.units
    is_assembly = before.function.form == "assembly"
    if event.name == CODE_END and not event.instruction.operands:
        if is_assembly:
            units |= before.mentioned
        else:
            units |= before.results & (after.results & ~SCC.units if pair.passes else -1)
    elif event.name == RETURN and is_assembly:
        units |= abi.VECTOR_ARGUMENTS.units | abi.SCALAR_ARGUMENTS.units & before.results
    elif event.name in ("a call", TAIL_CALL) and is_assembly:
        units |= _ARGUMENTS
    if event.name == "a call":
        units |= frames.stack_pointer_of(after.function).units
    descriptor = before.function.frame.scratch_descriptor
    if descriptor and descriptor != after.function.frame.scratch_descriptor:
        units &= ~descriptor.units
    if temporary := abi.information(after.function).get("vgprForAGPRCopy"):
        units &= ~physical_register(temporary.removeprefix("$")).units
    return units & PHYSICAL_UNITS


class _View:
    """The registers of both versions at one event."""

    def __init__(self, pair: Pair, first: Event, second: Event) -> None:
        assert first.registers is not None and second.registers is not None
        self.pair, self.first, self.second = pair, first, second
        self.old, self.new = first.registers, second.registers
        place = first.name if first.name != PROGRAM_END else first.instruction.opcode.base
        sites = (first.instruction, second.instruction)
        self.blank = Claim(rules.REGISTER, f"at {place}", TRUE, TRUE, sites=sites)

    def virtual_claims(self) -> Iterator[Claim]:
        """A pass may rename a virtual register, so those are matched by their place in the list."""
        others = [each for each in self.second.instruction.operands if _is_use(each)]
        for index, operand in enumerate(filter(_is_use, self.first.instruction.operands)):
            register = operand.register
            if (
                not register
                or not register.is_virtual
                or operand not in _listed(self.first.instruction)
            ):
                continue
            twin = others[index].register if index < len(others) else None
            if not twin or twin.bits != register.bits:
                raise UnsupportedError(f"nothing stands for {register}", self.second.instruction)
            before, after = self.old.read(register), self.new.read(twin)
            where = self._active if self.first.name == "S_NOP" and is_vector(register) else TRUE
            for low in range(0, register.bits, 32):
                part = f".sub{low // 32}" if register.bits > 32 else ""
                yield replace(
                    self.blank,
                    what=f"{register}{part} {self.blank.what}",
                    before=before[low : low + 32],
                    after=after[low : low + 32],
                    where=where,
                    units=register.units | twin.units,
                )

    @property
    def _active(self) -> Term:
        """A virtual VGPR is a thread's own value, so only the threads that come by read it."""
        return lane_bit(self.old.read(self.pair.entry_machine().exec_register))

    def caller_claims(self, results: int) -> Iterator[Claim]:
        """A register that the first version has yet to save may keep either value."""
        pair, entry = self.pair, Registers(self.pair.after.initial)
        function = pair.after.function
        was_active = pair.entry_machine().active
        has_caller = not (function.is_entry or abi.is_chain(function))
        pointers = sum(each.units for each in pair.repointed) if has_caller else 0
        kept = abi.callee_saved(function) | _scratch_locators(pair.after)
        saved = kept & pair.before.mentioned & ~results & ~pointers
        if not pair.lowers_frame:
            saved &= ~_whole_wave_units(pair.after)  # a later prologue will save them
        blank = replace(self.blank, rule=rules.FRAME if pair.lowers_frame else rules.REGISTER)
        for claim in unit_claims(self.old, self.new, results & ~pointers, self.blank):
            if pair.lowers_frame and claim.units & VECTOR_UNITS:
                claim.alternative = ite(was_active, claim.before, _value_in(entry, claim))
            yield claim
        lanes = [(saved, TRUE), (self._touched_when_inactive() & ~results & ~saved, ~was_active)]
        for units, where in lanes:
            for claim in unit_claims(self.old, self.new, units, replace(blank, where=where)):
                yield replace(claim, alternative=_value_in(entry, claim))
        restored = [(pointers, TRUE)]
        if pair.saves_registers and not abi.is_chain(function):
            is_active = lane_bit(self.second.values["exec"])
            restored += [(saved & VECTOR_UNITS, was_active & is_active)]
            restored += [(_whole_wave_units(pair.before), ~was_active)]
        for units, where in restored:
            promise = replace(blank, rule=rules.FRAME, where=where, before_is="at the entry")
            yield from unit_claims(entry, self.new, units, promise)

    def _touched_when_inactive(self) -> int:
        """Only code that changes EXEC can spoil the lanes that belong to the caller."""
        before, after = (
            sum(bool(each.defs & EXEC.units) for each in version.function.instructions())
            for version in (self.pair.before, self.pair.after)
        )
        return self.pair.after.mentioned & VECTOR_UNITS if after > before else 0

    def room_claim(self) -> Claim:
        function = self.pair.after.function
        pointer = frames.stack_pointer_of(function)
        end = self.pair.after.layout.base + function.frame.stack_size
        scale = abi.stack_scale(function.target)
        value = self.pair.before.initial(pointer.dwords.start)
        is_wrong = below(value, end * scale) if function.frame.stack_size else FALSE
        what = f"at a call, {pointer} points into the frame"
        return replace(
            self.blank,
            rule=rules.FRAME,
            what=what,
            before=FALSE,
            after=is_wrong,
            units=pointer.units,
            has_values=False,
        )


def _scratch_locators(version: Version) -> int:
    """The caller goes on using these."""
    if not abi.callee_saved(version.function):
        return 0
    descriptors = version.descriptors if abi.stack_scale(version.function.target) > 1 else ()
    return reduce(or_, (each.units for each in descriptors if each), abi.FLAT_SCRATCH.units)


def _is_use(operand: Operand) -> bool:
    return bool(operand.register) and "def" not in operand.flags


def _value_in(registers: Registers, claim: Claim) -> Term:
    first_unit = (claim.units & -claim.units).bit_length() - 1
    return registers[first_unit // 2][16 * (first_unit % 2) :][: claim.after.width]


def _whole_wave_units(version: Version) -> int:
    information = abi.information(version.function)
    if information.get("isWholeWaveFunction"):
        return version.written & VECTOR_UNITS
    names = information.get("wwmReservedRegs") or ()
    return sum({physical_register(name.removeprefix("$")).units for name in names})
