"""Cutting a function's instructions into blocks, and pointing each branch at one."""

import re
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from pycheck.base.errors import InputError
from pycheck.isa.opcodes import opcode
from pycheck.program.assembly.body import Body, Label
from pycheck.program.assembly.pieces import Piece
from pycheck.program.assembly.words import MENTION
from pycheck.program.building import WrittenBlock
from pycheck.program.model import Instruction, Kind, Operand

# Labels for debug information and address arithmetic, which start no block unless jumped to.
INCIDENTAL = (".Ltmp", ".Lfunc_", ".Lpost_")
_NUMBERED = re.compile(r"(\d+)([bf])")


class Labels:
    """Finds the label that an operand means."""

    def __init__(self, body: Body, file: str) -> None:
        self.by_name: dict[str, Label] = {}
        self._numbered: dict[str, list[Label]] = {}
        for label in body.labels:
            if label.name.isdigit():
                same = self._numbered.setdefault(label.name, [])
                same.append(label._replace(name=f"{label.name}#{len(same) + 1}"))
                self.by_name[same[-1].name] = same[-1]
            elif label.name not in self.by_name:
                self.by_name[label.name] = label
            elif not label.name.startswith("bb."):
                raise InputError(f"the label {label.name} is defined twice", file, label.line)

    def find(self, name: str, line: int) -> Label | None:
        if label := self.by_name.get(name.strip('"')):
            return label
        if reference := _NUMBERED.fullmatch(name):
            labels = self._numbered.get(reference[1], [])
            place = bisect_right(labels, line, key=lambda label: label.line) - (reference[2] == "b")
            return labels[place] if 0 <= place < len(labels) else None
        return None


def mentioned_symbols(instruction: Instruction, body: Body) -> list[str]:
    """The symbols whose address it computes: in `target-here`, the first."""
    found = (MENTION.search(o.text) for o in instruction.operands if o.kind is Kind.SYMBOL)
    return list(body.targets.get(instruction) or (match[0] for match in found if match))


def branch_operand(instruction: Instruction) -> Operand | None:
    operand = instruction.roles.get("simm16")
    return operand if operand and operand.kind is Kind.BLOCK else None


def cut_blocks(
    piece: Piece, body: Body, labels: Labels, wanted: Collection[Label]
) -> tuple[list[WrittenBlock], dict[int, str]]:
    """The blocks, and the name of the one that starts at each instruction index."""
    starts = {0: Label(0, piece.name, piece.line)}
    for label in labels.by_name.values():
        is_taken = starts.get(label.place) in wanted
        if not is_taken and (label in wanted or not label.name.startswith(INCIDENTAL)):
            starts[label.place] = label
    places = [*sorted(starts), len(body.instructions)]
    written = [
        WrittenBlock(starts[start].name, starts[start].line, body.instructions[start:end])
        for start, end in pairwise(places)
    ]
    return written, {place: label.name for place, label in starts.items()}


def point_at(instruction: Instruction, names: Collection[str]) -> None:
    """Makes it a branch to these blocks. A call within the function is such a branch too."""
    if "isCall" in instruction.opcode.traits:
        is_direct = instruction.opcode.base == "S_CALL_B64"
        instruction.opcode = opcode("S_BRANCH" if is_direct else "S_SETPC_B64")
    targets = tuple(Operand(Kind.BLOCK, name) for name in names)
    kept = (operand for operand in instruction.operands if operand.kind is not Kind.BLOCK)
    instruction.operands = (*kept, *targets)
    if branch_operand(instruction):
        instruction.roles = {**instruction.roles, "simm16": targets[0]}


def point_nowhere(instruction: Instruction) -> None:
    """For a branch or call whose target is outside the function."""
    outside = {
        name: replace(operand, kind=Kind.SYMBOL) if operand.kind is Kind.BLOCK else operand
        for name, operand in instruction.roles.items()
    }
    instruction.roles, instruction.operands = outside, tuple(outside.values())
