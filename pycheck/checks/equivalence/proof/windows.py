"""Skips what did not change: proves each changed stretch of a block on its own, from any state."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from pycheck.checks.equivalence import rules
from pycheck.checks.equivalence.liveness import live_before
from pycheck.checks.equivalence.machine.registers import Registers
from pycheck.checks.equivalence.machine.state import Machine
from pycheck.checks.equivalence.machine.version import Code
from pycheck.checks.equivalence.meanings import execute
from pycheck.checks.equivalence.padding import signature
from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.claims import claims_of
from pycheck.checks.equivalence.proof.observed import unit_claims
from pycheck.checks.equivalence.proof.pair import Pair
from pycheck.checks.equivalence.proof.paths import Run
from pycheck.checks.equivalence.terms import TRUE
from pycheck.program.model import Block, Instruction

_ANCHOR = 6
"""How many equal instructions in a row end a window."""
_REACH = 48


class Window(NamedTuple):
    block: Block
    """In the first version."""
    start: int
    before: list[Instruction]
    after: list[Instruction]


def find_windows(before: Code, after: Code) -> list[Window] | None:
    """The stretches that differ, or None if the control flow does."""
    if len(before) != len(after):
        return None
    twins = dict(zip(before, after, strict=True))
    windows = []
    for block, twin in twins.items():
        successors = [twins[each] for each in block.successors]
        fallthrough = block.fallthrough and twins[block.fallthrough]
        if successors != twin.successors or fallthrough is not twin.fallthrough:
            return None
        old, new = before[block], after[twin]
        for first, second in _differences(list(map(signature, old)), list(map(signature, new))):
            windows.append(Window(block, first.start, old[first], new[second]))
    return None if any(map(_leaves_the_block, windows)) else windows


def _leaves_the_block(window: Window) -> bool:
    return any(
        each.opcode.traits & {"isBranch", "isReturn", "isBarrier"}
        or ("isTerminator" in each.opcode.traits and not each.opcode.name.endswith("_term"))
        for each in (*window.before, *window.after)
    )


def _differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[slice, slice]]:
    old_end, new_end = len(old), len(new)
    while old_end and new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    old, new, i, j = old[:old_end], new[:new_end], 0, 0
    while i < old_end or j < new_end:
        if i < old_end and j < new_end and old[i] == new[j]:
            i, j = i + 1, j + 1
            continue
        next_i, next_j = _next_anchor(old, new, i, j) or (old_end, new_end)
        yield slice(i, next_i), slice(j, next_j)
        i, j = next_i, next_j


def _next_anchor(
    old: Sequence[Hashable], new: Sequence[Hashable], i: int, j: int
) -> tuple[int, int] | None:
    for first in range(i, len(old) - _ANCHOR + 1):
        wanted, diagonal = old[first : first + _ANCHOR], j + first - i
        for second in range(max(j, diagonal - _REACH), min(len(new), diagonal + _REACH)):
            if new[second] == wanted[0] and new[second : second + _ANCHOR] == wanted:
                return first, second
    return None


def with_liveness(pair: Pair, windows: list[Window]) -> Iterator[tuple[Window, int]]:
    """Each window with the units that are live after it, from the last to the first."""
    block, live, position = None, 0, 0
    for window in reversed(windows):
        code = pair.before.code[window.block]
        if window.block is not block:
            block, live, position = window.block, pair.liveness[0].at_end(window.block), len(code)
        end = window.start + len(window.before)
        for instruction in reversed(code[end:position]):
            live = live_before(instruction, live)
        position = end
        yield window, live


def run_window(pair: Pair, window: Window, live: int) -> tuple[Run, Iterator[Claim]]:
    before, after = (
        Machine(version, Registers(version.initial), "", TRUE)
        for version in (pair.before, pair.after)
    )
    written = 0
    for machine, code in ((before, window.before), (after, window.after)):
        for instruction in code:
            execute(machine, instruction)
            written |= instruction.defs
    run = Run(before, after, (None, None), TRUE, [])
    blank = Claim(rules.REGISTER, "after the changed instructions", TRUE, TRUE)

    def claims() -> Iterator[Claim]:
        yield from claims_of(pair, run)
        yield from unit_claims(before.registers, after.registers, written & live, blank)

    return run, claims()
