"""Where the jumps through registers go.

A forward analysis keeps, for each scalar register, the symbols whose address it may hold. A
register is absent if some path gives it a value that is not made of constants, the PC and
symbols alone, so a jump table or a function pointer is never taken for a known target.
"""

from collections.abc import Mapping, Sequence
from heapq import heappop, heappush

from pycheck.isa.registers import SCALAR_UNITS, unit_numbers
from pycheck.program.model import Block, Instruction

Addresses = dict[int, frozenset[str]]
"""By register unit."""

OUTSIDE = "@"
"""Starts the name of a symbol that is not a label of the function."""

# Stale addresses would pile up in a scratch register at every join, and take quadratic time.
_MAX_CHOICES = 32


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
    order = {block.name: place for place, block in enumerate(blocks)}
    return_sites = frozenset(returns_to.values())
    found: dict[Instruction, frozenset[str]] = {}
    states: dict[int, Addresses] = {0: {}}
    pending, queued = [0], {0}
    while pending:
        queued.remove(place := heappop(pending))
        state = dict(states[place])
        successors = [successor.name for successor in blocks[place].successors]
        for instruction in blocks[place].instructions:
            if is_indirect(instruction) or instruction in returns_to:
                symbols, return_site = mentions.get(instruction, ()), returns_to.get(instruction)
                found[instruction] = _jump(instruction, state, symbols, return_site)
                successors = [name for name in found[instruction] if name in order] or successors
            elif instruction.defs & SCALAR_UNITS:
                _compute(instruction, state, mentions.get(instruction, ()))
        for successor in map(order.__getitem__, successors):
            old = states.get(successor)
            if old != state and old != (joined := _join(old, state, return_sites)):
                states[successor] = joined
                if successor not in queued:
                    queued.add(successor)
                    heappush(pending, successor)
    return found


def _jump(
    jump: Instruction, state: Addresses, symbols: Sequence[str], return_site: str | None
) -> frozenset[str]:
    source, targets = jump.register("src0"), frozenset(symbols)
    if source and not targets:
        targets = state.get(source.first_unit, targets)
    # A call may use its address again; any other jump has spent it.
    for unit in unit_numbers(jump.units("sdst" if "isCall" in jump.opcode.traits else "src0")):
        state.pop(unit, None)
        if return_site:
            state[unit] = frozenset({return_site})
    return targets


def _compute(instruction: Instruction, state: Addresses, symbols: Sequence[str]) -> None:
    traits = instruction.opcode.traits
    sources = [state.get(unit) for unit in unit_numbers(instruction.uses & SCALAR_UNITS)]
    known = [source for source in sources if source is not None]
    value = frozenset(symbols).union(*known)
    # A load through the address of a GOT entry gives that symbol's address.
    is_known = ("SALU" in traits and "SOPK" not in traits) or (
        "SMRD" in traits and bool(value) and all(name.startswith(OUTSIDE) for name in value)
    )
    for unit in unit_numbers(instruction.defs & SCALAR_UNITS):
        if is_known and len(known) == len(sources):
            state[unit] = value
        else:
            state.pop(unit, None)


def _join(old: Addresses | None, new: Addresses, return_sites: frozenset[str]) -> Addresses:
    if old is None:
        return new
    joined = ((unit, value | new[unit]) for unit, value in old.items() if unit in new)
    return {
        unit: value for unit, value in joined if len(value) <= _MAX_CHOICES or value <= return_sites
    }
