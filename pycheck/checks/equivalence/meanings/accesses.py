"""Plain loads and stores, and the spill pseudo-instructions."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from pycheck.checks.equivalence.machine.memory import Memory, Space, marked
from pycheck.checks.equivalence.machine.registers import Slot, is_vector
from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError, Write
from pycheck.checks.equivalence.meanings import effects
from pycheck.checks.equivalence.meanings.addresses import SCALED_OFFSET, address_of
from pycheck.checks.equivalence.terms import TRUE, Term, assume, concat, extend, replace
from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import M0
from pycheck.program.model import Kind

_ACCESS = re.compile(
    r"(?:(?:FLAT|GLOBAL|SCRATCH|BUFFER|S|S_BUFFER)_LOAD|(?:FLAT|GLOBAL|SCRATCH|BUFFER)_(?P<store>STORE)"
    r"|DS_(?:READ|(?P<write>WRITE))(?P<pair>2(?:ST64)?)?)"
    r"_(?P<type>DWORD(?:X\d+)?|[SU]?(?:BYTE|SHORT)|[BIU]\d+)(?P<half>_D16(?:_HI)?)?"
)


class Shape(NamedTuple):
    stores: bool
    size: int
    is_signed: bool
    half: int | None
    """The bit at which a D16 access meets its register."""
    stride: int
    """For an access at two offsets, the bytes that each offset counts."""


@cache
def shape_of(code: Opcode) -> Shape | None:
    match = _ACCESS.fullmatch(code.base)
    if not match or re.search("_LDS|_TFE|ADDR64", code.name):
        return None
    kind = match["type"]
    if kind.startswith("DWORD"):
        size = 4 * int(kind[6:] or 1)
    else:
        size = 1 if kind.endswith("BYTE") else 2 if kind.endswith("SHORT") else int(kind[1:]) // 8
    return Shape(
        stores=bool(match["store"] or match["write"]),
        size=size,
        is_signed=kind.startswith(("SB", "SS", "I")),
        half=16 * match["half"].endswith("HI") if match["half"] else None,
        stride={None: 0, "2": size, "2ST64": 64 * size}[match["pair"]],
    )


def execute(machine: Machine) -> None:
    instruction = machine.instruction
    shape = shape_of(instruction.opcode)
    place = address_of(machine, shape.size) if shape else None
    if not (shape and place) or (place[0] is not Space.PRIVATE and effects.is_ordered(instruction)):
        effects.outside(machine, place=None if shape and shape.stride else place)
        return
    space, address = place
    addresses = [address]
    if shape.stride:
        addresses = [address + shape.stride * instruction.immediate(f"offset{n}") for n in (0, 1)]
    if shape.stores:
        roles = [role for role in ("vdata", "data0", "data1") if role in instruction.roles]
        for role, each in zip(roles, addresses, strict=True):
            whole = machine.read(instruction.roles[role], 0, machine.active)
            data = whole[shape.half or 0 if whole.width > 16 else 0 :][: 8 * shape.size]
            store(machine, space, each, _with_policy(machine, space, data), machine.active)
    else:
        if space is Space.PRIVATE and not machine.version.layout.slot_at(address):
            register = instruction.register(instruction.opcode.roles[0].name)
            machine.seen_at[instruction] = len(machine.trace)
            machine.frame_loads[register].append(Write(instruction, place, address, machine.active))
        loaded = [_load_for(machine, space, each, shape.size) for each in addresses]
        _deliver(machine, shape, _with_policy(machine, space, concat(*loaded)))


def _with_policy(machine: Machine, space: Space, value: Term) -> Term:
    """A cache policy changes no value, but it is not for a pass to alter."""
    instruction = machine.instruction
    policy = instruction.immediate("cpol") & ~SCALED_OFFSET, instruction.immediate("swz")
    if space is Space.PRIVATE or not any(policy):
        return value
    return concat(*(marked(part, f"cache policy {policy}") for part in _dwords(value)))


def _dwords(value: Term) -> Iterator[Term]:
    return (value[low : low + 32] for low in range(0, value.width, 32))


def _is_flat(machine: Machine) -> bool:
    return machine.instruction.opcode.base.startswith("FLAT_")


def _load_for(machine: Machine, space: Space, address: Term, size: int) -> Term:
    memories, instruction = machine.memories, machine.instruction
    if "SMRD" in instruction.opcode.traits:
        # The scalar cache does not see vector stores, and the address's low bits are dropped.
        unseen = [memories[space]]
        value = Memory(memories[space].name).load(address, size, TRUE, instruction)
    else:
        unseen = [memories[Space.LDS], memories[Space.PRIVATE]] if _is_flat(machine) else []
        value = load(machine, space, address, size, machine.active)
    for memory in unseen:
        if memory.stores or memory.intrusions:
            value = concat(*(marked(part, memory.version) for part in _dwords(value)))
    return value


def _deliver(machine: Machine, shape: Shape, value: Term) -> None:
    roles = machine.instruction.opcode.roles
    register = machine.instruction.register(roles[0].name)
    if shape.half is None or not register:
        machine.write(register, extend(value, max(value.width, 32), shape.is_signed))
        return
    value = extend(value, 16, shape.is_signed)
    if register.bits > 16:
        tied = next((role.name for role in roles if role.tied_to), roles[0].name)
        value = replace(machine.source(tied, 32, machine.active), shape.half, value)
    machine.write(register, value)


def _own_slots(machine: Machine, address: Term, size: int) -> list[tuple[Slot, int] | None]:
    """For each dword, the slot of the compiler's that it lies in, and its first bit there."""
    layout = machine.version.layout
    slots = [layout.slot_at(address + start) for start in range(0, size, 4)]
    return [slot and _aligned(slot, size) for slot in slots]


def _aligned(slot: Slot, size: int) -> tuple[Slot, int]:
    spare = slot.offset % 4
    if spare + min(size, 4) > 4:
        raise UnsupportedError("a spill that is not aligned")
    return slot._replace(offset=slot.offset - spare), 8 * spare


def store(machine: Machine, space: Space, address: Term, data: Term, active: Term) -> None:
    if active is not TRUE and machine.is_idle:
        return
    instruction, memory = machine.instruction, machine.memories[space]
    machine.trace.append(Write(instruction, (space, address), data, active))
    slots = _own_slots(machine, address, data.width // 8) if space is Space.PRIVATE else []
    if not any(slots):
        memory.store(address, data, active, instruction)
    else:
        for index, (slot, part) in enumerate(zip(slots, _dwords(data), strict=True)):
            if slot:
                machine.registers.put(*slot, part, active)
            else:
                memory.store(address + 4 * index, part, active, instruction)
    if _is_flat(machine):
        machine.memories[Space.LDS].intrusions += 1
        machine.memories[Space.PRIVATE].intrusions += 1


def load(machine: Machine, space: Space, address: Term, size: int, active: Term) -> Term:
    instruction, memory = machine.instruction, machine.memories[space]
    slots = _own_slots(machine, address, size) if space is Space.PRIVATE else []
    if not any(slots):
        return memory.load(address, size, active, instruction)
    parts = [
        assume(active, machine.registers[slot[0]])[slot[1] :][: 8 * size]
        if slot
        else memory.load(address + 4 * index, 4, active, instruction)
        for index, slot in enumerate(slots)
    ]
    return concat(*parts)


def spill(machine: Machine) -> None:
    """A scalar, or a vector that may be kept in registers, goes to a slot that has no address."""
    instruction = machine.instruction
    data = instruction.roles[instruction.opcode.roles[0].name]
    place = instruction.roles.get("vaddr") or instruction.roles["addr"]
    if not data.register or place.kind is not Kind.FRAME_INDEX:
        raise UnsupportedError("a spill that names no stack object")
    register, offset = data.register, instruction.immediate("offset")
    active = machine.active if is_vector(register) else TRUE
    saves = instruction.opcode.name.endswith("SAVE")
    if is_vector(register) and place.value not in machine.version.layout.free_slots:
        address = machine.object_address(place) + offset
        if saves:
            store(machine, Space.PRIVATE, address, machine.read(data, 0, active), active)
        else:
            machine.write(
                register, load(machine, Space.PRIVATE, address, register.bits // 8, active)
            )
        return
    starts = range(offset, offset + register.bits // 8, 4)
    slots = [Slot(f"%stack.{place.value}", start, is_vector(register)) for start in starts]
    if saves:
        for slot, part in zip(slots, _dwords(machine.read(data, 0, active)), strict=True):
            machine.registers.put(slot, 0, part, active)
    else:
        machine.write(
            register, concat(*(assume(active, machine.registers[slot]) for slot in slots))
        )


def move_block(machine: Machine) -> None:
    """A block access moves those of its 32 registers that M0 names."""
    instruction = machine.instruction
    is_pseudo = "Spill" in instruction.opcode.traits
    mask = instruction.immediate("mask") if is_pseudo else machine.registers.read(M0).value
    first = instruction.register(instruction.opcode.roles[0].name)
    if mask is None or not first or is_pseudo:
        raise UnsupportedError("a block access whose registers are not known")
    _, address = address_of(machine, 4) or (None, TRUE)
    for index in (index for index in range(32) if mask >> index & 1):
        dword, active = first.dwords.start + index, machine.active
        if "mayStore" in instruction.opcode.traits:
            value = assume(active, machine.registers[dword])
            store(machine, Space.PRIVATE, address + 4 * index, value, active)
        else:
            value = load(machine, Space.PRIVATE, address + 4 * index, 4, active)
            machine.registers.put(dword, 0, value, active)
