"""Where the jumps through registers go.

A forward analysis keeps, for each scalar register, the symbols whose address it may hold. A
register is absent if some path gives it a value that is not made of constants, the PC and
symbols alone, so a jump table or a function pointer is never taken for a known target.
"""

from collections.abc import Mapping, Sequence

from pycheck.isa.registers import SCALAR_UNITS, unit_numbers
from pycheck.program.model import Block, Instruction

Addresses = dict[int, frozenset[str]]
"""By register unit."""


def is_indirect(instruction: Instruction) -> bool:
    return instruction.opcode.base in ("S_SETPC_B64", "S_SWAPPC_B64", "S_ADD_PC_I64")


def trace_jumps(
    blocks: Sequence[Block],
    mentions: Mapping[Instruction, Sequence[str]],
    returns_to: Mapping[Instruction, str],
) -> dict[Instruction, frozenset[str]]:
    """The symbols that each reachable jump may go to; none if they cannot be told.

    `mentions` holds the symbols in an instruction's operands, local ones by their block's name,
    and `returns_to` the block after each call.
    """
    by_name = {block.name: block for block in blocks}
    found: dict[Instruction, frozenset[str]] = {}
    states: dict[Block, Addresses] = {blocks[0]: {}}
    pending = dict.fromkeys(blocks[:1])
    while pending:
        block = next(iter(pending))
        del pending[block]
        state = dict(states[block])
        successors = block.successors
        for instruction in block.instructions:
            if is_indirect(instruction) or instruction in returns_to:
                targets = found[instruction] = _jump(instruction, state, mentions, returns_to)
                if local := [by_name[name] for name in sorted(targets) if name in by_name]:
                    successors = local
            elif instruction.defs & SCALAR_UNITS:
                _compute(instruction, state, mentions.get(instruction, ()))
        for successor in successors:
            joined = _join(states.get(successor), state)
            if joined != states.get(successor):
                states[successor] = joined
                pending[successor] = None
    return found


def _jump(
    instruction: Instruction,
    state: Addresses,
    mentions: Mapping[Instruction, Sequence[str]],
    returns_to: Mapping[Instruction, str],
) -> frozenset[str]:
    source = instruction.register("src0")
    targets = frozenset(mentions.get(instruction, ()))
    if source and not targets:
        targets = state.get(source.first_unit, targets)
    for unit in unit_numbers(instruction.units("sdst")):
        state.pop(unit, None)
        if instruction in returns_to:
            state[unit] = frozenset({returns_to[instruction]})
    return targets


def _compute(instruction: Instruction, state: Addresses, symbols: Sequence[str]) -> None:
    traits = instruction.opcode.traits
    sources = [state.get(unit) for unit in unit_numbers(instruction.uses & SCALAR_UNITS)]
    known = [source for source in sources if source is not None]
    value = frozenset(symbols).union(*known)
    # A load through the address of a GOT entry gives that symbol's address.
    is_known = ("SALU" in traits and "SOPK" not in traits) or (
        "SMRD" in traits and all(name.startswith("@") for name in value) and bool(value)
    )
    for unit in unit_numbers(instruction.defs & SCALAR_UNITS):
        if is_known and len(known) == len(sources):
            state[unit] = value
        else:
            state.pop(unit, None)


def _join(old: Addresses | None, new: Addresses) -> Addresses:
    if old is None:
        return new
    return {unit: value | new[unit] for unit, value in old.items() if unit in new}
