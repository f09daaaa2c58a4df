"""Reading the lines of one function into a flat list of instructions and labels."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.program.assembly.instructions import Scope
from pycheck.program.assembly.pieces import Piece
from pycheck.program.assembly.statements import (
    ASSIGNS,
    INLINE_END,
    INLINE_START,
    NOTHING,
    Entry,
    Statement,
    line_reader,
)
from pycheck.program.model import Instruction

INLINE_ASSEMBLY = frozenset({"inline-asm"})
"""The flag of the instructions that the compiler passed on unread."""


class Label(NamedTuple):
    place: int
    """The index of the instruction that follows it."""
    name: str
    line: int


@dataclass(slots=True)
class Body:
    instructions: list[Instruction] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    notable: list[int] = field(default_factory=list)
    """The indices of the instructions that jump, name a symbol or switch VGPR banks."""
    targets: dict[Instruction, tuple[str, ...]] = field(default_factory=dict)
    doubts: dict[Instruction, str] = field(default_factory=dict)
    other_wave: Instruction | None = None
    """The first instruction that cannot be encoded for this wave size."""
    hints_wave64: bool = False


def read_body(piece: Piece, target: Target) -> Body:
    return _Scanner(piece, target).scan()


class _Scanner:
    def __init__(self, piece: Piece, target: Target) -> None:
        self.piece = piece
        self.reader = line_reader(target)
        self.body = Body()
        self.scope: Scope | None = None
        self.line = 0
        self.inline_start = 0

    def scan(self) -> Body:
        known, append = self.reader.known.get, self.body.instructions.append
        for first, text in self.piece.spans:
            for number, line in enumerate(text.split("\n"), first):
                entry = known(line) or self._read(line, number)
                if isinstance(entry, tuple):
                    code, operands, roles, defs, uses, source = entry
                    append(Instruction(code, operands, roles, defs, uses, number, source))
                elif entry is not NOTHING:
                    self._statement(entry, number)
        return self.body

    def _read(self, line: str, number: int) -> Entry:
        self.line = number
        self.scope = self.scope or Scope(self._lookup)
        try:
            return self.reader.read(line, self.scope)
        except ValueError as error:
            raise InputError(str(error), self.piece.source.file, number) from error

    def _lookup(self, name: str) -> int | None:
        return self.piece.source.symbols.value(name, self.line)

    def _statement(self, statement: Statement, number: int) -> None:
        body = self.body
        place = len(body.instructions)
        for name in statement.labels:
            body.labels.append(Label(place, name, number))
        if statement.parts:
            code, operands, roles, defs, uses, source = statement.parts
            instruction = Instruction(code, operands, roles, defs, uses, number, source)
            body.instructions.append(instruction)
            if statement.is_notable:
                body.notable.append(place)
            if statement.targets:
                body.targets[instruction] = statement.targets
            if statement.doubt:
                body.doubts[instruction] = statement.doubt
            if statement.wave_size and not body.other_wave:
                body.other_wave = instruction
            body.hints_wave64 |= statement.hints_wave64
        elif statement is INLINE_START:
            self.inline_start = place
        elif statement is INLINE_END:
            for instruction in body.instructions[self.inline_start :]:
                instruction.flags = INLINE_ASSEMBLY
            self.inline_start = place
        elif statement is ASSIGNS:
            self.scope = None
