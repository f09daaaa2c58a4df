"""Where the stack objects of two versions of a function are.

A frame index means the object's address in the second version's layout. If that version has no
layout yet, the objects get one that keeps them far apart.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from pycheck.checks.equivalence.machine import abi
from pycheck.checks.equivalence.machine.registers import Slot, dword_name
from pycheck.checks.equivalence.terms import FALSE, Term, below, const, split_constant, variable
from pycheck.isa.registers import Register
from pycheck.program.model import FrameObject, Function, Kind

_GAP = 4096
_LOCAL_BLOCK = 1 << 20
_REGISTER_SPILLS = ("V_ACCVGPR_READ_B32", "V_ACCVGPR_WRITE_B32", "V_ACCVGPR_MOV_B32", "COPY")


@dataclass
class Layout:
    base: Term
    """The lane's scratch address at which the frame begins."""
    incoming: Term
    """The address from which the fixed objects, the incoming arguments, are counted."""
    addresses: dict[int, Term] = field(default_factory=dict)
    is_new: bool = False
    """Whether the second version laid the frame out."""
    free_slots: set[int] = field(default_factory=set)
    """The spill slots whose contents the second version may keep anywhere."""
    compiler_bytes: list[range] = field(default_factory=list)
    """The offsets at which the second version keeps what it likes."""

    def address_of(self, function: Function, index: int) -> Term | None:
        """A fixed object is known by its offset, as `llc` renumbers those whenever it prints."""
        if index < 0 and (item := function.frame.objects.get(index)):
            return self.incoming + item.offset
        return self.addresses.get(index)

    def slot_at(self, address: Term) -> Slot | None:
        if not self.compiler_bytes:
            return None
        rest, offset = split_constant(address - self.base)
        is_inside = rest.value == 0 and any(offset in owned for owned in self.compiler_bytes)
        return Slot("frame", offset) if is_inside else None

    def is_compilers(self, address: Term) -> Term:
        is_inside = FALSE
        for owned in self.compiler_bytes:
            is_inside |= below(address - self.base - owned.start, len(owned))
        return is_inside


def stack_pointer_of(function: Function) -> Register:
    return abi.real_or(function.frame.stack_pointer, abi.STACK_POINTER)


def entry_stack_pointer(function: Function) -> Term:
    """Any that the ABI allows: aligned, within a wave's scratch, and scaled under MUBUF."""
    allowed = (1 << abi.lane_stack_bits(function.target)) - abi.STACK_ALIGNMENT
    name = dword_name(stack_pointer_of(function).dwords.start)
    return variable(name) & allowed * abi.stack_scale(function.target)


def has_layout(function: Function) -> bool:
    return _says(function, "isCalleeSavedInfoValid")


def has_calls(function: Function) -> bool:
    return _says(function, "hasCalls")


def _says(function: Function, key: str) -> bool:
    return bool((function.properties.get("frameInfo") or {}).get(key))


def lays_out_frame(before: Function, after: Function, passes: Collection[str]) -> bool:
    if passes:
        return "prologepilog" in passes
    if has_layout(after) and not has_layout(before):
        return True
    return has_frame_index(before) and not has_frame_index(after)


def has_frame_index(function: Function) -> bool:
    return any(
        operand.kind is Kind.FRAME_INDEX
        for instruction in function.instructions()
        if not instruction.opcode.name.startswith("DBG_")
        for operand in instruction.operands
    )


def open_layout(before: Function, after: Function) -> Layout:
    objects = {**before.frame.objects, **after.frame.objects}.values()
    alignment = max([abi.STACK_ALIGNMENT, *(item.alignment for item in objects)])
    base = variable("the frame's address") & (1 << 16) - alignment
    layout, end = Layout(base, base), 0
    for item in sorted(objects, key=lambda item: item.index):
        if item.index < 0:
            end = max(end, item.offset + item.size)
            continue
        # Objects that share a block already have their distances, and code may rely on them.
        offset = _round_up(end + _GAP, 2 * item.alignment) + item.alignment
        if "local-offset" in item.properties:
            layout.addresses[item.index] = (
                base + _LOCAL_BLOCK + int(item.properties["local-offset"])
            )
        else:
            layout.addresses[item.index], end = base + offset, offset + item.size
    return layout


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def final_layout(before: Function, after: Function) -> Layout:
    incoming, base = _frame_base(after)
    layout = Layout(base, incoming, is_new=True)
    may_use_registers = _count(after, _REGISTER_SPILLS) > _count(before, _REGISTER_SPILLS)
    for index, item in before.frame.objects.items():
        placed = after.frame.objects.get(index)
        layout.addresses[index] = base + (placed or item).offset
        if item.type == "spill-slot" and (may_use_registers or not placed):
            layout.free_slots.add(index)
    layout.free_slots |= _scalar_slots(before)
    if emergency := re.match(r"%stack\.(\d+)", str(abi.information(after).get("scavengeFI"))):
        layout.free_slots.add(int(emergency[1]))
    layout.compiler_bytes = [
        range(item.offset, item.offset + item.size)
        for item in placed_objects(after)
        if item.index in layout.free_slots or item.index not in before.frame.objects
    ]
    return layout


def placed_objects(function: Function) -> list[FrameObject]:
    """The objects that take room in the frame. Incoming arguments do not."""
    return [
        item
        for item in function.frame.objects.values()
        if item.size and item.stack_id == "default" and item.index >= 0
    ]


def _frame_base(function: Function) -> tuple[Term, Term]:
    """The address of the incoming arguments, and that of the frame, which may be realigned."""
    if abi.starts_stack(function):
        return const(0), const(0)
    scale = abi.stack_scale(function.target)
    pointer, shift = entry_stack_pointer(function), scale.bit_length() - 1
    incoming = pointer >> shift
    alignment = function.frame.max_alignment
    if alignment <= abi.STACK_ALIGNMENT or "no-realign-stack" in function.attributes:
        return incoming, incoming
    return incoming, (pointer + (alignment - 1) * scale & -alignment * scale) >> shift


def _count(function: Function, bases: Collection[str]) -> int:
    return sum(instruction.opcode.base in bases for instruction in function.instructions())


def _scalar_slots(function: Function) -> set[int]:
    return {
        operand.value or 0
        for instruction in function.instructions()
        if instruction.opcode.name.startswith("SI_SPILL_S")
        for operand in instruction.operands
        if operand.kind is Kind.FRAME_INDEX
    }
