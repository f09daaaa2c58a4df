"""Takes out what has no bearing on meaning, and tells which instructions are the same."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache, reduce
from itertools import chain
from operator import or_

from pycheck.checks.equivalence.machine.version import Code
from pycheck.checks.equivalence.meanings.effects import WAIT_ROLES, open_operands
from pycheck.checks.legality.constants import encoded_size
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Block, Frame, Function, Instruction, Kind, Operand

_PAD = re.compile(
    r"S_WAIT(?!_EVENT).*|V_NOP|S_DELAY_ALU|S_CLAUSE|S_SETPRIO|S_SET_VGPR_MSB|S_CODE_END|BUNDLE"
    r"|S_INST_PREFETCH|S_VERSION"
)
_MEANINGFUL_META = ("IMPLICIT_DEF", "KILL")
_HARMLESS_EXTRAS = ("GLOBAL_WB", "S_DCACHE_WB", "DS_NOP", "GLOBAL_PREFETCH_B8", "V_PIPEFLUSH")
_REPLAY_MODE, _SCHEDULING_MODE = 1 | 25 << 6, 26
_DEALLOCATE_VGPRS = 3
_RELOCATION = re.compile(r"(.*(?:rel32|rel64|rel)\b.*?)\s*([-+]\s*\d+)?")


@cache
def _is_pad(code: Opcode) -> bool:
    if "isMeta" in code.traits:
        return code.name not in _MEANINGFUL_META
    return bool(_PAD.fullmatch(code.base))


def _is_dropped(instruction: Instruction) -> bool:
    code = instruction.opcode
    return _is_pad(code) or (code.base == "S_NOP" and not instruction.defs | instruction.uses)


def _may_be_added(instruction: Instruction, following: list[Instruction]) -> bool:
    """Adding one of these is harmless, though removing one is not."""
    base = instruction.opcode.base
    if base == "S_SETREG_IMM32_B32":
        field = instruction.immediate("simm16")
        return field == _REPLAY_MODE or field & 63 == _SCHEDULING_MODE
    if base in ("S_SENDMSG", "S_ALLOC_VGPR"):
        frees = instruction.operands[0].value == (_DEALLOCATE_VGPRS if base == "S_SENDMSG" else 0)
        return frees and bool(following) and following[0].opcode.base.startswith("S_ENDPGM")
    return base in _HARMLESS_EXTRAS


def signature(instruction: Instruction) -> Hashable:
    """Equal for two instructions only if they do the same."""
    roles = instruction.roles.items()
    is_open_ended = not instruction.roles or "variadic" in instruction.opcode.traits
    if is_open_ended or "SDWA" in instruction.opcode.traits:
        listed = tuple(_essence(operand) for operand in open_operands(instruction))
    else:
        listed = ()
    return (
        instruction.opcode,
        instruction.defs,
        instruction.uses,
        frozenset((role, _essence(operand)) for role, operand in roles if role not in WAIT_ROLES),
        listed,
        tuple(("volatile" in access.flags, access.orderings) for access in instruction.memory),
    )


def _essence(operand: Operand) -> Hashable:
    if operand.register:
        return operand.register.first_unit, operand.register.bits
    if operand.kind is Kind.IMMEDIATE:
        return operand.value
    is_numbered = operand.kind is Kind.FRAME_INDEX and (operand.value or 0) >= 0
    return (operand.kind, operand.value) if is_numbered else operand.text


def without_padding(before: Function, after: Function) -> tuple[Code, Code]:
    old, new = (
        {block: list(_stripped(block, each)) for block in each.blocks} for each in (before, after)
    )
    extras = list(_extras(new))
    surplus = Counter(signature(each) for _, each in extras)
    surplus -= Counter(signature(each) for _, each in _extras(old))
    for block, instruction in extras:
        if surplus[key := signature(instruction)]:
            surplus[key] -= 1
            new[block].remove(instruction)
    return old, new


def changed_units(before: Code, after: Code) -> int:
    """The units named by the instructions that are in only one of the versions."""
    balance: Counter[Hashable] = Counter()
    named = {}
    for step, code in ((1, before), (-1, after)):
        for instruction in chain.from_iterable(code.values()):
            balance[key := signature(instruction)] += step
            named[key] = instruction.defs | instruction.uses
    return reduce(or_, (named[key] for key, count in balance.items() if count), 0)


def _extras(code: Code) -> Iterator[tuple[Block, Instruction]]:
    for block, instructions in code.items():
        for index, instruction in enumerate(instructions):
            if _may_be_added(instruction, instructions[index + 1 : index + 2]):
                yield block, instruction


def _stripped(block: Block, function: Function) -> Iterator[Instruction]:
    past_pc = None
    for instruction in block.instructions:
        if "%fixed-stack" in instruction.text:
            instruction = _by_offset(instruction, function.frame)
        if past_pc is not None and "isMeta" not in instruction.opcode.traits:
            if any(operand.kind is Kind.SYMBOL for operand in instruction.operands):
                instruction = _anchored(instruction, past_pc + 4)
            past_pc += encoded_size(instruction, function.target)
        if instruction.opcode.base == "S_GETPC_B64":
            past_pc = 0
        elif instruction.opcode.base.startswith("SI_PC_ADD_REL_OFFSET"):
            instruction = _anchored(instruction, 0)
        if not _is_dropped(instruction):
            yield instruction


def _by_offset(instruction: Instruction, frame: Frame) -> Instruction:
    """Names each fixed stack object by its offset, which a pass does not change."""

    def renamed(operand: Operand) -> Operand:
        item = frame.objects.get(operand.value or 0) if operand.kind is Kind.FRAME_INDEX else None
        return replace(operand, text=f"at {item.offset}") if item and item.index < 0 else operand

    roles = {role: renamed(operand) for role, operand in instruction.roles.items()}
    return replace(instruction, roles=roles, operands=tuple(map(renamed, instruction.operands)))


def _anchored(instruction: Instruction, distance: int) -> Instruction:
    """A relocation counts from its own place, so a pad after S_GETPC changes its addend."""
    roles = dict(instruction.roles)
    for role, operand in instruction.roles.items():
        if operand.kind is Kind.SYMBOL and (match := _RELOCATION.fullmatch(operand.text)):
            addend = int((match[2] or "0").replace(" ", "")) - distance
            roles[role] = replace(operand, text=f"{match[1]}{addend:+}")
    return replace(instruction, roles=roles)
