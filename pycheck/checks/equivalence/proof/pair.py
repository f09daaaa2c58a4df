"""The two versions of a function, set up to start from the same state."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from pycheck.checks.equivalence.liveness import Liveness
from pycheck.checks.equivalence.machine import abi, frames
from pycheck.checks.equivalence.machine.registers import Registers, dwords_in
from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError
from pycheck.checks.equivalence.machine.version import Code, Version
from pycheck.checks.equivalence.meanings import execute
from pycheck.checks.equivalence.padding import changed_units
from pycheck.checks.equivalence.proof.graphs import without_exit
from pycheck.checks.equivalence.terms import TRUE, Term, const, ite, undefined
from pycheck.isa.registers import VECTOR_UNITS, Register
from pycheck.program.model import Block, Function, Instruction, Kind

_PROLOGUE_UNITS = frozenset({"SALU", "SMRD"})


@dataclass
class Pair:
    before: Version
    after: Version
    passes: Collection[str]
    """The passes that made one from the other; none for a pair made by hand."""
    repointed: list[Register] = field(default_factory=list)
    """The stack, frame and base pointers, as far as a new prologue changes them."""

    @property
    def lowers_frame(self) -> bool:
        return self.after.layout.is_new

    @cached_property
    def saves_registers(self) -> bool:
        """Whether the second version is the one in which callee-saved VGPRs get saved."""
        return self.lowers_frame and bool(self.passes or frames.has_layout(self.after.function))

    @cached_property
    def liveness(self) -> tuple[Liveness, Liveness]:
        return Liveness(self.before.function), Liveness(self.after.function)

    @cached_property
    def traps(self) -> set[Block]:
        """The blocks that lead to no exit, if only one of the versions has such blocks."""
        old, new = (without_exit(version.function) for version in (self.before, self.after))
        return set() if old and new else old | new

    def entry_machine(self) -> Machine:
        return Machine(self.after, Registers(self.after.initial), "", TRUE)


def make_pair(
    functions: tuple[Function, Function],
    codes: tuple[Code, Code],
    passes: Collection[str],
    at_entry: bool = True,
) -> Pair:
    is_lowered = frames.lays_out_frame(*functions, passes)
    layout = (frames.final_layout if is_lowered else frames.open_layout)(*functions)
    before, after = (
        Version(function, code, layout, is_first, at_entry)
        for function, code, is_first in zip(functions, codes, (True, False), strict=True)
    )
    before.mentioned = after.mentioned = before.written | after.written
    before.changed = after.changed = changed_units(*codes)
    old, new = before.implicit_defs, after.implicit_defs
    before.unpaired = after.unpaired = {*(old - new), *(new - old)}
    pair = Pair(before, after, passes)
    function = after.function
    names_stack = function.form == "assembly" or function.frame.stack_pointer == abi.STACK_POINTER
    if at_entry and function.is_entry is False and (is_lowered or names_stack):
        dword = frames.stack_pointer_of(function).dwords.start
        before.known[dword] = after.known[dword] = frames.entry_stack_pointer(function)
    if is_lowered:
        _start_after_prologue(pair)
    return pair


def _start_after_prologue(pair: Pair) -> None:
    """The first version is the function's body, so it starts with the frame in place."""
    before, after = pair.before, pair.after
    if abi.information(after.function).get("scratchReservedForDynamicVGPRs"):
        raise UnsupportedError("the frame's place depends on the kind of queue")
    if any(each and each.units for each in before.descriptors):
        after.descriptors &= {after.function.frame.scratch_descriptor}
    after.descriptors |= before.descriptors
    pointers = _kernel_pointers if abi.starts_stack(after.function) else _function_pointers
    for register, value in pointers(pair):
        pair.repointed.append(register)
        before.known[register.dwords.start] = value
    frame = after.function.frame
    locators = (frames.stack_pointer_of(after.function), frame.scratch_descriptor, *pair.repointed)
    before.reserved = after.reserved = sum({each.units for each in locators if each})
    if after.function.is_entry:
        _locate_scratch(pair)
    if pair.passes and before.function.properties.get("tracksRegLiveness"):
        _forget_free_vgprs(pair)


def _entry_code(version: Version) -> list[Instruction]:
    return version.code[version.function.blocks[0]]


def _frame_pointer_of(function: Function) -> Register:
    return abi.real_or(function.frame.frame_pointer, abi.FRAME_POINTER)


def _kernel_pointers(pair: Pair) -> Iterator[tuple[Register, Term]]:
    function = pair.after.function
    size = function.frame.stack_size * abi.stack_scale(function.target)
    for register, value in (
        (frames.stack_pointer_of(function), size),
        (_frame_pointer_of(function), 0),
    ):
        before, after = (_constant_moves(each, register) for each in (pair.before, pair.after))
        if after > before:
            yield register, const(value)


def _constant_moves(version: Version, register: Register) -> int:
    return sum(
        each.opcode.base == "S_MOV_B32"
        and each.register("sdst") == register
        and each.roles["src0"].kind is Kind.IMMEDIATE
        for each in _entry_code(version)
    )


def _function_pointers(pair: Pair) -> Iterator[tuple[Register, Term]]:
    function = pair.after.function
    stack_pointer, incoming = (
        frames.stack_pointer_of(function),
        frames.entry_stack_pointer(function),
    )
    setup = [each for each in _entry_code(pair.after) if "frame-setup" in each.flags]
    values = {
        _frame_pointer_of(function): pair.after.layout.base * abi.stack_scale(function.target),
        abi.BASE_POINTER: incoming,
        stack_pointer: incoming
        + sum(each.immediate("src1") for each in setup if each.defs & stack_pointer.units),
    }
    # Where the convention leaves s34 free, a prologue may keep the caller's frame pointer in it.
    from_stack = [each for each in setup if each.uses & stack_pointer.units]
    for register, value in values.items():
        writers = from_stack if register == abi.BASE_POINTER else setup
        if any(each.defs & register.units for each in writers):
            yield register, value


def _locate_scratch(pair: Pair) -> None:
    """Learns the scratch descriptor and FLAT_SCRATCH that a kernel's prologue builds."""
    before, after = pair.before, pair.after
    old, new = (each.function.frame.scratch_descriptor for each in (before, after))
    registers = [(abi.FLAT_SCRATCH, abi.FLAT_SCRATCH), *([(old, new)] if old and new else [])]
    machine = run_prologue(pair)
    for own, built in registers:
        if before.written & own.units & ~before.reserved:
            continue
        for first, second in zip(own.dwords, built.dwords, strict=True):
            before.known[first] = after.scratch[second] = machine.registers[second]


def run_prologue(pair: Pair) -> Machine:
    machine = pair.entry_machine()
    for instruction in takewhile(_may_be_prologue, _entry_code(pair.after)):
        execute(machine, instruction)
    return machine


def _may_be_prologue(instruction: Instruction) -> bool:
    code = instruction.opcode
    is_scalar = bool(code.traits & _PROLOGUE_UNITS) or code.name == "COPY"
    return is_scalar and not code.traits & {"isTerminator", "isCall", "Spill"}


def _forget_free_vgprs(pair: Pair) -> None:
    """The active lanes of a VGPR that is not live at the entry are the scavenger's to use."""
    function = pair.before.function
    kept = function.blocks[0].live_ins | abi.callee_saved(function)
    active = pair.entry_machine().active
    for dword in dwords_in(pair.before.changed & VECTOR_UNITS & ~kept):
        value = pair.after.initial(dword)
        pair.before.known[dword] = ite(active, undefined(value), value)
