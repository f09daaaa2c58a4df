"""A function's control flow: branches, long branches, subroutines, calls and returns."""

from pycheck.base.errors import InputError
from pycheck.isa.opcodes import opcode
from pycheck.isa.registers import numbered
from pycheck.program.assembly.blocks import (
    INCIDENTAL,
    Labels,
    branch_operand,
    cut_blocks,
    mentioned_symbols,
    point_at,
    point_nowhere,
)
from pycheck.program.assembly.body import Body, Label
from pycheck.program.assembly.jumps import OUTSIDE, is_indirect, trace_jumps
from pycheck.program.assembly.pieces import Piece
from pycheck.program.building import link_blocks
from pycheck.program.model import Block, Instruction

_RETURN_ADDRESS = numbered("s", 30, 2).units


def build_blocks(piece: Piece, body: Body) -> list[Block]:
    """What cannot be followed is added to the body's doubts."""
    if block := _single_block(piece, body):
        return [block]
    return _Flow(piece, body).build()


def _single_block(piece: Piece, body: Body) -> Block | None:
    """A short cut for the many small functions whose only jump is their end or return."""
    last = len(body.instructions) - 1
    if body.notable != [last] or body.targets:
        return None
    named = [label for label in body.labels if not label.name.startswith(INCIDENTAL)]
    end = body.instructions[last]
    if len(named) != 2 or named[1][:2] != (0, "bb.0"):
        return None
    if end.opcode.name == "S_SETPC_B64" and not (piece.is_entry or _is_tail_jump(end)):
        end.opcode = opcode("S_SETPC_B64_return")
    if "isReturn" not in end.opcode.traits:
        return None
    return Block("bb.0", "bb.0", named[1].line, body.instructions)


def _is_tail_jump(jump: Instruction) -> bool:
    return "isCall" not in jump.opcode.traits and jump.units("src0") != _RETURN_ADDRESS


class _Flow:
    def __init__(self, piece: Piece, body: Body) -> None:
        self.piece, self.body, self.file = piece, body, piece.source.file
        self.labels = Labels(body, self.file)
        self.branches: dict[Instruction, Label] = {}
        self.mentions: dict[Instruction, list[Label | str]] = {}
        self.jumps: list[Instruction] = []
        self.returns_to: dict[Instruction, Label] = {}

    def build(self) -> list[Block]:
        for place in self.body.notable:
            self._note(self.body.instructions[place])
        taken = {m for found in self.mentions.values() for m in found if isinstance(m, Label)}
        if taken:
            self._label_return_sites()
        wanted = {*self.branches.values(), *taken, *self.returns_to.values()}
        written, names = cut_blocks(self.piece, self.body, self.labels, wanted)
        for branch, label in self.branches.items():
            if (operand := branch_operand(branch)) and operand.text != names[label.place]:
                point_at(branch, [names[label.place]])
        if taken or any(_is_tail_jump(jump) for jump in self.jumps):
            self._trace(link_blocks(written, self.file), names)
        else:
            for jump in self.jumps:
                self._leave(jump, is_named=False)
        return link_blocks(written, self.file)

    def _note(self, instruction: Instruction) -> None:
        operand = branch_operand(instruction)
        if operand is None:
            if is_indirect(instruction):
                self.jumps.append(instruction)
            if symbols := mentioned_symbols(instruction, self.body):
                self.mentions[instruction] = [self._meaning(name, instruction) for name in symbols]
            return
        name = self.body.targets.get(instruction, (operand.text,))[0]
        if "isCall" in instruction.opcode.traits:
            point_nowhere(instruction)
            self.mentions[instruction] = [self._meaning(name, instruction)]
            self.jumps.append(instruction)
        elif label := self.labels.find(name, instruction.line):
            self.branches[instruction] = label
        elif operand.value is None and name.strip('"').isidentifier() | name.startswith(".L"):
            if name.strip('"') not in self.piece.source.labels:
                message = f"there is no label {name}; is the file cut off?"
                raise InputError(message, self.file, instruction.line)
            self._lose(instruction, f"the branch to {name} leaves the function")
        else:
            self._lose(instruction, f"the target of the branch, {name}, is not a label")

    def _lose(self, branch: Instruction, doubt: str) -> None:
        point_nowhere(branch)
        self.body.doubts[branch] = doubt

    def _meaning(self, name: str, instruction: Instruction) -> Label | str:
        """A function's own name means a recursive call, which keeps the convention."""
        label = self.labels.find(name, instruction.line)
        is_own = self.piece.is_declared and name == self.piece.name
        return label if label and not is_own else OUTSIDE + name.removeprefix(OUTSIDE)

    def _label_return_sites(self) -> None:
        for place in self.body.notable:
            call = self.body.instructions[place]
            if "isCall" in call.opcode.traits:
                label = Label(place + 1, f"return#{len(self.returns_to) + 1}", call.line)
                self.returns_to[call] = self.labels.by_name.setdefault(label.name, label)

    def _trace(self, blocks: list[Block], names: dict[int, str]) -> None:
        mentions = {
            instruction: [m if isinstance(m, str) else names[m.place] for m in found]
            for instruction, found in self.mentions.items()
        }
        returns_to = {call: names[label.place] for call, label in self.returns_to.items()}
        traced = trace_jumps(blocks, mentions, returns_to)
        taken = {
            name for found in mentions.values() for name in found if not name.startswith(OUTSIDE)
        }
        has_loose_label = bool(taken.difference(*traced.values()))
        for jump in self.jumps:
            targets = traced.get(jump, frozenset(mentions.get(jump, ())))
            local = sorted(name for name in targets if not name.startswith(OUTSIDE))
            if local and len(local) == len(targets):
                point_at(jump, local)
            elif local or (not targets and self._may_stay(jump, has_loose_label)):
                self.body.doubts[jump] = _unresolved(jump)
            else:
                self._leave(jump, is_named=bool(targets))

    def _may_stay(self, jump: Instruction, has_loose_label: bool) -> bool:
        """Whether a jump to an unknown address may land inside this function.

        A label is loose if its address is taken and no jump was seen to use it.
        """
        if has_loose_label or jump.opcode.base == "S_ADD_PC_I64":
            return True
        # The compiler jumps through a function pointer only to make a tail call.
        return _is_tail_jump(jump) and self.piece.is_entry is not False

    def _leave(self, jump: Instruction, *, is_named: bool) -> None:
        """Gives a jump out of the function the opcode that MIR has for it."""
        if jump.opcode.base == "S_SWAPPC_B64":
            jump.opcode = opcode("SI_CALL")
            jump.roles = {"dst": jump.roles["sdst"], "src0": jump.roles["src0"]}
        elif "isCall" in jump.opcode.traits:
            return
        elif is_named or _is_tail_jump(jump):
            jump.opcode = opcode("SI_TCRETURN")
        elif self.piece.is_entry:
            self.body.doubts[jump] = _unresolved(jump)
        else:
            jump.opcode = opcode("S_SETPC_B64_return")


def _unresolved(jump: Instruction) -> str:
    return f"the target of the indirect branch {jump.text.split()[0]} is not known"
