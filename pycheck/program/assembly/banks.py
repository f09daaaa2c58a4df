"""gfx1250's VGPR banks: `s_set_vgpr_msb` gives each operand slot two more bits of index."""

from collections.abc import Sequence
from functools import lru_cache

from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import VGPR_COUNT, File, numbered
from pycheck.program.building import effects
from pycheck.program.model import Block, Instruction, Operand

Banks = tuple[int | None, ...]
"""For src0, src1, src2 and the result, in the order of the immediate. None is not known."""

BANK_SIZE = 256
SWITCHES = frozenset({"S_SET_VGPR_MSB", "S_SETREG_IMM32_B32", "S_SETREG_B32"})
_ON_ENTRY: Banks = (0, 0, 0, 0)
_UNKNOWN: Banks = (None,) * 4
_MODE_REGISTER, _FIRST_MODE_BIT = 1, 12

# The roles that each slot applies to, by the first trait that an opcode has.
_SLOTS = {
    "VOPD": ("src0X src0Y", "vsrc1X vsrc1Y", "vsrc2X vsrc2Y", "vdstX vdstY"),
    "DS": ("addr", "data0", "data1", "vdst"),
    "FLAT": ("vaddr", "vdata", "", "vdst"),
    "MUBUF": ("vaddr", "", "", "vdata"),
    "MTBUF": ("vaddr", "", "", "vdata"),
    "VIMAGE": ("vaddr0", "vaddr1", "vaddr2", "vdata"),
    "VALU": ("src0", "src1", "src2", "vdst old"),
}


def apply_banks(blocks: Sequence[Block], doubts: dict[Instruction, str]) -> None:
    """Renames each VGPR to the one that the hardware uses, on every path to it."""
    states = banks_on_entry(blocks)
    # Equal lines share their roles. Each entry holds those, which keeps their id from reuse.
    renamed: dict[tuple[int, Banks], tuple[object, Instruction]] = {}
    for block in blocks:
        banks = states.get(block, _ON_ENTRY)
        for instruction in block.instructions:
            if instruction.opcode.base in SWITCHES:
                banks = banks_after(instruction, banks)
            elif banks == _ON_ENTRY or "SALU" in instruction.opcode.traits:
                continue
            elif known := renamed.get(key := (id(roles := instruction.roles), banks)):
                twin = known[1]
                instruction.operands, instruction.roles = twin.operands, twin.roles
                instruction.defs, instruction.uses = twin.defs, twin.uses
            elif _rename(instruction, banks):
                renamed[key] = (roles, instruction)
            else:
                doubts[instruction] = "its VGPR bank depends on the path taken or on a register"


def switches_banks(instruction: Instruction) -> bool:
    return banks_after(instruction, _ON_ENTRY) != _ON_ENTRY


def banks_on_entry(blocks: Sequence[Block]) -> dict[Block, Banks]:
    states = {blocks[0]: _ON_ENTRY}
    pending = [blocks[0]]
    while pending:
        block = pending.pop()
        banks = states[block]
        for instruction in block.instructions:
            if instruction.opcode.base in SWITCHES:
                banks = banks_after(instruction, banks)
        for successor in block.successors:
            pairs = zip(states.get(successor, banks), banks, strict=True)
            joined = tuple(old if old == new else None for old, new in pairs)
            if joined != states.get(successor):
                states[successor] = joined
                pending.append(successor)
    return states


def banks_after(instruction: Instruction, banks: Banks) -> Banks:
    name = instruction.opcode.base
    if name == "S_SET_VGPR_MSB":
        return _fields(instruction.immediate("simm16"))
    if name.startswith("S_SETREG") and instruction.immediate("simm16") & 63 == _MODE_REGISTER:
        if name == "S_SETREG_IMM32_B32":
            # The banks come from bits 12 to 19 of the literal, whichever field is named.
            result, *sources = _fields(instruction.immediate("imm") >> _FIRST_MODE_BIT)
            return (*sources, result)
        offset, width = (instruction.immediate("simm16") >> bit & 31 for bit in (6, 11))
        if offset < _FIRST_MODE_BIT + 8 and offset + width >= _FIRST_MODE_BIT:
            return _UNKNOWN
    return banks


def _fields(value: int) -> Banks:
    return (value & 3, value >> 2 & 3, value >> 4 & 3, value >> 6 & 3)


@lru_cache(maxsize=4096)
def slots_of(code: Opcode) -> dict[str, int]:
    if code.base.startswith("V_WMMA_LD_SCALE"):
        return {}
    groups = next((roles for trait, roles in _SLOTS.items() if trait in code.traits), ())
    slots = {role: slot for slot, roles in enumerate(groups) for role in roles.split()}
    # The constant of a multiply-add sits in the middle, so its addend is in the third slot.
    first, _, second = code.name.partition("_X_")
    for operation, addends in ((first, ("src1", "vsrc1X")), (second, ("vsrc1Y",))):
        if "FMAMK" in operation:
            slots |= dict.fromkeys(addends, 2)
    for role in code.roles:
        if role.tied_to in slots:
            slots[role.name] = slots[role.tied_to]
        elif role.tied_to and role.name in slots:
            slots[role.tied_to] = slots[role.name]
    if "IsWMMA" in code.traits:
        slots["src2"] = 2
    return slots


def _rename(instruction: Instruction, banks: Banks) -> bool:
    """False if the bank of one of its registers is not known."""
    roles = dict(instruction.roles)
    operands = list(instruction.operands)
    slots = slots_of(instruction.opcode)
    start = 0
    for name, operand in instruction.roles.items():
        register = operand.register
        if name in slots and register and register.file is File.VGPR and register.index < BANK_SIZE:
            bank = banks[slots[name]]
            if (
                bank is None
                or register.index + bank * BANK_SIZE + len(register.dwords) > VGPR_COUNT
            ):
                return False
            roles[name] = _in_bank(operand, bank)
        # Written operands stand in the roles in the order of the text.
        for place in range(start, len(operands)):
            if operands[place] is operand:
                operands[place], start = roles[name], place + 1
                break
    instruction.roles, instruction.operands = roles, tuple(operands)
    instruction.defs, instruction.uses = effects(instruction.opcode, roles, 32)
    return True


def _in_bank(operand: Operand, bank: int) -> Operand:
    low = operand.register
    if not bank or not low:
        return operand
    half = low.name[-1] if low.bits == 16 else ""
    high = numbered("v", low.index + bank * BANK_SIZE, len(low.dwords), half)
    return Operand(operand.kind, operand.text, high, None, operand.flags, high.units)
