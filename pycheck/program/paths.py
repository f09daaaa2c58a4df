"""Walking a function's control flow an instruction at a time."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count, pairwise

from pycheck.program.model import Block, Function, Instruction


class Paths:
    def __init__(self, function: Function) -> None:
        self.entry = list(_first_instructions(function.blocks[:1]))
        self.following: dict[Instruction, list[Instruction]] = {}
        for block in function.blocks:
            self.following |= {one: [other] for one, other in pairwise(block.instructions)}
            if block.instructions:
                self.following[block.instructions[-1]] = list(_first_instructions(block.successors))

    def after(self, instructions: Iterable[Instruction]) -> list[Instruction]:
        return [step for instruction in instructions for step in self.following[instruction]]

    def reach(
        self, starts: Iterable[Instruction], stops: Callable[[Instruction], object]
    ) -> set[Instruction]:
        """All that can run from the starts on. A path ends at, and includes, a stop."""
        seen: set[Instruction] = set()
        pending = list(starts)
        while pending:
            if (instruction := pending.pop()) not in seen:
                seen.add(instruction)
                pending += () if stops(instruction) else self.following[instruction]
        return seen

    def leading_to(
        self, goals: Iterable[Instruction], within: set[Instruction]
    ) -> set[Instruction]:
        """Those of `within` from which a goal can be reached without leaving it."""
        preceding: dict[Instruction, list[Instruction]] = {}
        for instruction in within:
            for step in self.following[instruction]:
                preceding.setdefault(step, []).append(instruction)
        found: set[Instruction] = set()
        pending = list(goals)
        while pending:
            earlier = preceding.pop(pending.pop(), [])
            found.update(earlier)
            pending += earlier
        return found

    def least_cost(
        self,
        sources: Iterable[Instruction],
        goals: Collection[Instruction],
        cost: Callable[[Instruction], int],
    ) -> int | None:
        """Of the instructions strictly between a source and a goal; None if there is no path."""
        ties = count()
        queue = [(0, next(ties), step) for step in self.after(sources)]
        settled = set()
        while queue:
            spent, _, instruction = heapq.heappop(queue)
            if instruction in goals:
                return spent
            if instruction not in settled:
                settled.add(instruction)
                for step in self.following[instruction]:
                    heapq.heappush(queue, (spent + cost(instruction), next(ties), step))
        return None


def _first_instructions(blocks: Iterable[Block]) -> Iterator[Instruction]:
    """What runs first on entering the blocks, looking through empty ones."""
    pending, seen = list(blocks), set()
    while pending:
        if (block := pending.pop()) not in seen:
            seen.add(block)
            yield from block.instructions[:1]
            pending += () if block.instructions else block.successors
