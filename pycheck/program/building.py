"""What every reader does alike: finding an instruction's effects, and linking blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from pycheck.base.errors import InputError
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Block, Instruction, Kind, Operand

_ENDS_BLOCK = frozenset({"isBranch", "isBarrier"})


def effects(opcode: Opcode, roles: Mapping[str, Operand], wave_size: int) -> tuple[int, int]:
    """The units that an instruction writes and reads, by its opcode alone."""
    defs, uses = opcode.implicit_units(wave_size)
    for role in opcode.roles:
        if operand := roles.get(role.name):
            if role.is_def:
                defs |= operand.units
            else:
                uses |= operand.units
    return defs, uses


@dataclass(slots=True)
class WrittenBlock:
    """The code from one label to the next."""

    label: str
    line: int
    instructions: list[Instruction] = field(default_factory=list)
    declared: list[str] | None = None
    """The successors, if the text lists them."""
    live_ins: int = 0


def link_blocks(written: Sequence[WrittenBlock], file: str) -> list[Block]:
    """Splits the code after each branch and draws the edges that the hardware can take."""
    pieces = [_split(block) for block in written]
    by_label = {parts[0].label: parts[0] for parts in pieces}

    def find(label: str, line: int) -> Block:
        if label not in by_label:
            raise InputError(f"there is no block {label}", file, line)
        return by_label[label]

    for source, parts, following in zip_longest(written, pieces, pieces[1:]):
        declared = [find(label, source.line) for label in source.declared or ()]
        after = following[0] if following else None
        if source.declared is not None and after not in declared:
            after = None
        for block, successor in zip(parts, [*parts[1:], after], strict=True):
            last = block.instructions[-1] if block.instructions else None
            targets = [find(label, last.line) for label in _targets(last)] if last else []
            if not last or "isBarrier" not in last.opcode.traits:
                block.fallthrough = successor
            _connect(block, [*targets, block.fallthrough])
        if _leaves_unseen(parts[-1]):
            reached = {successor for block in parts for successor in block.successors}
            _connect(parts[-1], [block for block in declared if block not in reached])
    return [block for parts in pieces for block in parts]


def _split(source: WrittenBlock) -> list[Block]:
    parts = [Block(source.label, source.label, source.line, live_ins=source.live_ins)]
    is_ended = False
    for instruction in source.instructions:
        if is_ended:
            parts.append(Block(f"{source.label}+{len(parts)}", source.label, instruction.line))
        parts[-1].instructions.append(instruction)
        traits = instruction.opcode.traits
        is_ended = "isTerminator" in traits and bool(traits & _ENDS_BLOCK or _targets(instruction))
    return parts


def _targets(instruction: Instruction) -> list[str]:
    if "isTerminator" not in instruction.opcode.traits:
        return []
    return [operand.text for operand in instruction.operands if operand.kind is Kind.BLOCK]


def _leaves_unseen(block: Block) -> bool:
    """Whether control can reach a declared successor that no branch names."""
    traits = block.instructions[-1].opcode.traits if block.instructions else frozenset()
    return "isBarrier" not in traits or "isIndirectBranch" in traits


def _connect(block: Block, successors: Sequence[Block | None]) -> None:
    for successor in dict.fromkeys(successors):
        if successor:
            block.successors.append(successor)
            successor.predecessors.append(block)
