"""Finds every place where a forbidden sequence of instructions can run.

What is checked
---------------
A pattern is a list of steps with a gap between each two. A path through the function matches it
if the path holds an instruction for each step, in order, such that

1. they share a register unit, which no instruction in between has made safe, and
2. the instructions between each two fill less than that gap's distance.

Every path of the control-flow graph counts, round loops too, whatever the branch conditions. No
path is too long: a gap with no distance stays open until something ends it.

The state
---------
A *window* stands for a path that has matched a pattern up to some gap. It holds the units still at
risk, the *kind* of the instruction that opened it (all that the distance depends on), and its age.
The state at a point maps each gap to the windows that some path brings there.

Of two windows with the same units and kind, the younger is at least as dangerous on every way
onward, so a join keeps that one. This loses nothing: the age found at a consumer is the least over
all paths. It also bounds the state by the number of registers and kinds, not by the size of the
code. A join can only add a window or lower an age, so the fixpoint is reached after a bounded
number of visits to each block, and time is linear in the code.

The transfer
------------
An instruction does three things, in this order, so that it never pairs with itself.

1. It meets the windows that it shares units with, if it is the step that they wait for. In the last
   gap that is a violation. In any other it opens a window in the next gap.
2. It ages each window by what it fills, and takes away the units that it makes safe.
3. It opens a window for each pattern whose first step it is.

A block's violations are those of its last visit, which had its final state.

Limits of precision
-------------------
A path that no input can take is still a path. A call is one instruction, after which the windows
are still open: the callee may be short. A callee starts with none but those that its pattern
assumes. An unknown opcode might be the remedy for anything, so it closes all windows; the reader
has made its function inconclusive. Registers reached through an index count as the one named.

Speed
-----
What an opcode does to a gap is worked out once for each target. A pattern is left out of a function
that lacks the opcodes of one of its steps. The windows of a gap share one clock and one mask, so an
instruction that touches none of them costs an addition and an AND.
"""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from pycheck.checks.hazards.model import Pattern, Table, Units, Weight, anything
from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.program.model import Block, Function, Instruction

Trail = tuple[Block, "Trail"] | None
"""Blocks, the latest first."""


class Window(NamedTuple):
    start: int
    """The time on its gap's clock at which it was of age 0."""
    opener: Instruction | None
    """None if it was open on entry."""
    earlier: Window | None
    """The window that the opener met."""
    trail: Trail

    def carried(self, out_of: Block, start: int) -> Window:
        return Window(start, self.opener, self.earlier, (out_of, self.trail))


Windows = dict[tuple[int, Hashable], Window]
"""By units and kind."""


@dataclass(frozen=True, slots=True)
class Violation:
    pattern: Pattern
    window: Window
    consumer: Instruction
    block: Block
    units: int
    needed: int
    found: int

    def instructions(self) -> list[Instruction | None]:
        """One for each step."""
        chain: list[Instruction | None] = [self.consumer]
        window: Window | None = self.window
        while window:
            chain.append(window.opener)
            window = window.earlier
        return chain[::-1]

    def blocks_backwards(self) -> Iterator[Block]:
        """The path across the last gap, from the consumer's block."""
        trail: Trail = (self.block, self.window.trail)
        while trail:
            block, trail = trail
            yield block


class _Gate(dict[Opcode, tuple[Units | None, Weight, tuple[Units, ...]]]):
    """One gap on one target. It maps an opcode to how that meets, ages and ends its windows."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, pattern: Pattern, index: int, target: Target) -> None:
        self.pattern, self.target = pattern, target
        self.gap, self.step = pattern.gaps[index], pattern.steps[index + 1]
        self.longest = self.gap.longest
        self.table = self.gap.distance if isinstance(self.gap.distance, Table) else None
        is_last = index + 1 == len(pattern.gaps)
        self.next = None if is_last else _Gate(pattern, index + 1, target)

    def __missing__(self, opcode: Opcode) -> tuple[Units | None, Weight, tuple[Units, ...]]:
        if not opcode.is_known:
            return None, 0, (anything,)
        self[opcode] = (
            self.step.units if self.step.opcodes(opcode) else None,
            self.gap.filler.weight(opcode, self.target) if self.gap.filler else 0,
            tuple(step.units for step in self.gap.ended_by if step.opcodes(opcode)),
        )
        return self[opcode]

    def kind(self, opener: Instruction | None) -> Hashable:
        return self.table.kind(opener, self.target) if self.table and opener else None


class _Track:
    """The windows of one gate, while a block is walked."""

    __slots__ = ("clock", "deadline", "gate", "units", "windows")

    def __init__(self, gate: _Gate, windows: Windows) -> None:
        self.gate, self.windows = gate, windows
        self.clock, self.deadline = 0, gate.longest
        self.units = reduce(or_, [units for units, _ in windows], 0)

    def add(self, key: tuple[int, Hashable], window: Window) -> None:
        known = self.windows.get(key)
        if not known or known.start <= window.start:
            self.windows[key] = window
            self.units |= key[0]
            self.deadline = max(self.deadline, window.start + self.gate.longest)

    def keep(self, units: int) -> None:
        """Drops the other units, and the windows that are too old to matter."""
        windows, oldest = self.windows, self.clock - self.gate.longest
        self.windows, self.units = {}, 0
        for (held, kind), window in windows.items():
            if held & units and window.start > oldest:
                self.add((held & units, kind), window)

    def met_by(self, instruction: Instruction, units: int) -> Iterator[tuple[Window, int, int]]:
        """The windows that it comes too soon for, with the shared units and the distance."""
        gate, has_expired = self.gate, False
        for (held, kind), window in self.windows.items():
            if shared := held & units:
                age, needed = self.clock - window.start, gate.longest
                if age >= needed:
                    has_expired = True
                    continue
                if gate.table:
                    needed = gate.table.look_up(kind, instruction, shared, gate.target)
                if age < needed:
                    yield window, shared, needed
        if has_expired:
            self.keep(self.units)


_State = dict[_Gate, Windows]
"""Between blocks, where every clock reads 0."""
_Openers = dict[Opcode, list[tuple[_Gate, Units]]]


class Engine:
    """A set of patterns, prepared for one target."""

    def __init__(self, patterns: Iterable[Pattern], target: Target) -> None:
        self._gates = [_Gate(pattern, 0, target) for pattern in patterns]
        steps = dict.fromkeys(step for gate in self._gates for step in gate.pattern.steps)
        self._bits = {step: 1 << place for place, step in enumerate(steps)}
        self._steps_of: Callable[[Opcode], int] = cache(self._find_steps)
        self._possible: Callable[[int], list[_Gate]] = cache(self._find_possible)

    def violations(self, function: Function, opcodes: Iterable[Opcode]) -> list[Violation]:
        """The worst for each pattern and consumer. `opcodes` are those that the function holds."""
        steps = {opcode: self._steps_of(opcode) for opcode in opcodes}
        possible = self._possible(reduce(or_, steps.values(), 0))
        gates = [gate for gate in possible if gate.pattern.when(function)]
        if not gates:
            return []
        firsts = [(gate, gate.pattern.steps[0]) for gate in gates]
        starts = [(self._bits[step], (gate, step.units)) for gate, step in firsts]
        openers = {
            opcode: [opener for bit, opener in starts if bit & bits]
            for opcode, bits in steps.items()
        }
        return _solve(function, _entry_state(function, gates), openers)

    def _find_steps(self, opcode: Opcode) -> int:
        if not opcode.is_known:
            return 0
        return sum(bit for step, bit in self._bits.items() if step.opcodes(opcode))

    def _find_possible(self, present: int) -> list[_Gate]:
        def is_possible(pattern: Pattern) -> bool:
            needed = pattern.steps[1:] if pattern.on_entry else pattern.steps
            return all(self._bits[step] & present for step in needed)

        return [gate for gate in self._gates if is_possible(gate.pattern)]


def _entry_state(function: Function, gates: list[_Gate]) -> _State:
    return {
        gate: {(units, None): Window(0, None, None, None)}
        for gate in gates
        if gate.pattern.on_entry and (units := gate.pattern.on_entry(function))
    }


def _solve(function: Function, entry: _State, openers: _Openers) -> list[Violation]:
    blocks = function.blocks
    places = {block: place for place, block in enumerate(blocks)}
    states = [entry, *({} for _ in blocks[1:])]
    found: list[list[Violation]] = [[] for _ in blocks]
    pending, is_pending = list(range(len(blocks))), [True] * len(blocks)
    while pending:
        place = heapq.heappop(pending)
        is_pending[place] = False
        block = blocks[place]
        tracks, found[place] = _walk(block, states[place], openers)
        for successor in map(places.__getitem__, block.successors):
            if _join(states[successor], tracks, block) and not is_pending[successor]:
                is_pending[successor] = True
                heapq.heappush(pending, successor)
    return [violation for violations in found for violation in violations]


def _join(state: _State, tracks: Iterable[_Track], block: Block) -> bool:
    """Adds what leaves the block to a successor's state, and says whether that changed."""
    is_changed = False
    for track in tracks:
        windows, clock = state.setdefault(track.gate, {}), track.clock
        # Only the last gap's path is reported, so other windows that have not aged are shared.
        is_shared = clock == 0 and track.gate.next is not None
        youngest_expired = -track.gate.longest
        for key, window in track.windows.items():
            known, start = windows.get(key), window.start - clock
            if start > (known.start if known else youngest_expired):
                windows[key] = window if is_shared else window.carried(block, start)
                is_changed = True
    return is_changed


def _walk(block: Block, state: _State, openers: _Openers) -> tuple[list[_Track], list[Violation]]:
    tracks = {gate: _Track(gate, dict(windows)) for gate, windows in state.items() if windows}
    violations: list[Violation] = []
    for instruction in block.instructions:
        if tracks:
            _pass_over(tracks, instruction, block, violations)
        for gate, units_of in openers[instruction.opcode]:
            if units := units_of(instruction):
                _open(tracks, gate, units, instruction, None, 0)
    return list(tracks.values()), violations


def _pass_over(
    tracks: dict[_Gate, _Track], instruction: Instruction, block: Block, found: list[Violation]
) -> None:
    """The first two parts of the transfer."""
    opcode = instruction.opcode
    advancing = []
    for track in list(tracks.values()):
        gate = track.gate
        meets, weight, enders = gate[opcode]
        filled = weight if isinstance(weight, int) else weight(instruction)
        if meets and (units := meets(instruction)) & track.units:
            met = list(track.met_by(instruction, units))
            if gate.next is not None:
                advancing += [
                    (gate.next, gate.step, shared, window, track.clock + filled - window.start)
                    for window, shared, _ in met
                ]
            elif met:
                window, shared, needed = max(met, key=lambda one: one[2] + one[0].start)
                age = track.clock - window.start
                found.append(
                    Violation(gate.pattern, window, instruction, block, shared, needed, age)
                )
        track.clock += filled
        for ender in enders:
            if (safe := ender(instruction)) & track.units:
                track.keep(~safe)
        if track.clock >= track.deadline or not track.units:
            del tracks[gate]
    for gate, step, units, earlier, age in advancing:
        added = step.adds(instruction) if step.adds else 0
        _open(tracks, gate, units | added, instruction, earlier, age if gate.gap.goes_on else 0)


def _open(
    tracks: dict[_Gate, _Track],
    gate: _Gate,
    units: int,
    opener: Instruction,
    earlier: Window | None,
    age: int,
) -> None:
    track = tracks.get(gate) or tracks.setdefault(gate, _Track(gate, {}))
    track.add((units, gate.kind(opener)), Window(track.clock - age, opener, earlier, None))
