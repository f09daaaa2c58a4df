"""Finding the places in an output at which the waits of its input would stand."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

from pycheck.checks.waits.promises import STAND_IN, is_observer
from pycheck.program.model import Block, Doubt, Function, Instruction

MARKS = ("ASYNCMARK", "WAIT_ASYNCMARK")

Place = tuple[int, int]
"""A block's number in the layout, and the index of the instruction that comes next."""


def _identity(item: Instruction) -> Hashable:
    return item.opcode, item.defs, item.uses, item.immediate("offset"), item.immediate("cpol")


# From the surest sign that two instructions are the same one to the weakest.
_LIKENESSES: tuple[Callable[[Block, Instruction], Hashable], ...] = (
    lambda block, item: (block.label, _identity(item)),
    lambda block, item: _identity(item),
    lambda block, item: (block.label, item.opcode.base),
    lambda block, item: item.opcode.base,
)


def _observers(function: Function) -> Iterator[tuple[Block, Instruction]]:
    for block in function.blocks:
        yield from ((block, item) for item in block.instructions if is_observer(item.opcode))


def _pair(before: Function, after: Function) -> dict[Instruction, Instruction]:
    """Each observer of the input that the output has too. Equal ones pair up in order."""
    twins: dict[Instruction, Instruction] = {}
    old, new = list(_observers(before)), list(_observers(after))
    if [_identity(item) for _, item in old] == [_identity(item) for _, item in new]:
        return {first: second for (_, first), (_, second) in zip(old, new, strict=True)}
    for likeness in _LIKENESSES:
        candidates: dict[Hashable, list[Instruction]] = {}
        for block, instruction in reversed(new):
            candidates.setdefault(likeness(block, instruction), []).append(instruction)
        for block, instruction in old:
            if found := candidates.get(likeness(block, instruction)):
                twins[instruction] = found.pop()
        taken = set(twins.values())
        old = [entry for entry in old if entry[1] not in twins]
        new = [entry for entry in new if entry[1] not in taken]
    return twins


def _shape(function: Function) -> list[list[int]]:
    numbers = {block: number for number, block in enumerate(function.blocks)}
    return [[numbers[successor] for successor in block.successors] for block in function.blocks]


def _ends_in_branch(block: Block) -> bool:
    return any("isBranch" in last.opcode.traits for last in block.instructions[-1:])


def with_emptied_blocks(before: Function, after: Function) -> Function:
    """The output with an empty block wherever all the code between a branch and a label is gone."""
    names = {block.name for block in after.blocks}
    emptied = {
        block.name: block.fallthrough
        for block in before.blocks
        if block.fallthrough
        and block.fallthrough.name not in names
        and block.fallthrough.predecessors == [block]
    }
    if not emptied or _shape(before) == _shape(after):
        return after
    copies = {block: replace(block, successors=[], predecessors=[]) for block in after.blocks}
    blocks = []
    for block, copy in copies.items():
        blocks.append(copy)
        edges = [(copy, copies[successor]) for successor in block.successors]
        copy.fallthrough = block.fallthrough and copies[block.fallthrough]
        if copy.fallthrough and (gone := emptied.get(block.name)):
            empty = Block(gone.name, gone.label, copy.line, fallthrough=copy.fallthrough)
            blocks.append(empty)
            if len(edges) > 1 or not _ends_in_branch(block):
                edges.remove((copy, copy.fallthrough))
            edges += [(copy, empty), (empty, copy.fallthrough)]
            copy.fallthrough = empty
        for source, destination in edges:
            source.successors.append(destination)
            destination.predecessors.append(source)
    return replace(after, blocks=blocks)


@dataclass
class Graft:
    """Carries the input's promises over to their places in the output."""

    before: Function
    after: Function
    originals: dict[Instruction, Instruction] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.twins = _pair(self.before, self.after)
        self._places = {
            instruction: (number, index)
            for number, block in enumerate(self.after.blocks)
            for index, instruction in enumerate(block.instructions)
        }
        self._is_same_shape = _shape(self.before) == _shape(self.after)
        self._numbers = {block.name: number for number, block in enumerate(self.after.blocks)}

    def additions(self) -> set[Instruction]:
        """The output's new operations. If the input lost one, it may just have a new form."""
        if any(instruction not in self.twins for _, instruction in _observers(self.before)):
            return set()
        return {instruction for _, instruction in _observers(self.after)} - {*self.twins.values()}

    def with_stand_ins(self, promises: set[Instruction]) -> dict[Block, list[Instruction]]:
        inserted: dict[Place, list[Instruction]] = {}
        for number, block in enumerate(self.before.blocks):
            for promise, place in reversed(list(self._carry(number, block, promises))):
                inserted.setdefault(place, []).append(self._stand_in(promise))
        code: dict[Block, list[Instruction]] = {}
        for number, block in enumerate(self.after.blocks):
            merged = code[block] = []
            for index, instruction in enumerate([*block.instructions, None]):
                merged += inserted.get((number, index), ())
                if instruction and instruction.opcode.name not in MARKS:
                    merged.append(instruction)
        return code

    def _stand_in(self, promise: Instruction) -> Instruction:
        if promise.opcode.name in MARKS:
            return promise
        stand_in = Instruction(STAND_IN, (), {}, 0, 0, promise.line, promise.text)
        self.originals[stand_in] = promise
        return stand_in

    def _carry(
        self, number: int, block: Block, promises: set[Instruction]
    ) -> Iterator[tuple[Instruction, Place]]:
        """A block's promises, last first, each before the twin of the next observer."""
        paired = [
            self._places[self.twins[item]] for item in block.instructions if item in self.twins
        ]
        following = (max(paired)[0], max(paired)[1] + 1) if paired else self._start(number, block)
        earliest = following
        for instruction in reversed(block.instructions):
            if instruction in self.twins:
                following = self._places[self.twins[instruction]]
                earliest = min(earliest or following, following)
            elif instruction in promises and not following:
                message = f"the wait on line {instruction.line} of the input has no place here"
                self.doubts.append(Doubt(None, message))
            elif instruction in promises and following and earliest:
                yield instruction, following
                # An observer that has moved up may not escape the wait that it came after.
                if earliest != following and instruction.opcode.name not in MARKS:
                    yield instruction, earliest

    def _start(self, number: int, block: Block) -> Place | None:
        """The start of the output's version of a block that has no observer to go by."""
        if self._is_same_shape:
            return number, 0
        return (self._numbers[block.name], 0) if block.name in self._numbers else None
