"""Proves code with joins and loops block by block, finding the invariants on the way.

Where paths meet, each location of each version keeps its term if all paths agree on it. Otherwise
it gets a variable, which it shares with every location that has been equal to it on all of them.
Such classes only ever split, so this ends. It forgets facts, so it can prove but never refute.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection

from pycheck.checks.equivalence import rules
from pycheck.checks.equivalence.machine.registers import Location, Registers
from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.claims import claims_of
from pycheck.checks.equivalence.proof.deciding import BRIEF_SECONDS, Decider
from pycheck.checks.equivalence.proof.pair import Pair
from pycheck.checks.equivalence.proof.paths import Explorer, Position, Run
from pycheck.checks.equivalence.proof.structural import is_evident
from pycheck.checks.equivalence.terms import FALSE, TRUE, Term, variable
from pycheck.program.model import Block, Doubt

_STEPS_PER_INSTRUCTION = 100
_SPARE_STEPS = 20_000

_Meeting = tuple[Block, Block]


class BlockwiseProof:
    def __init__(self, pair: Pair, stops: Collection[Block], decider: Decider) -> None:
        size = pair.before.size + pair.after.size
        self._pair, self._decider = pair, decider
        self._explorer = Explorer(pair, stops, _SPARE_STEPS + _STEPS_PER_INSTRUCTION * size)
        self._states: dict[_Meeting, tuple[Registers, Registers]] = {}
        self._own_variables: defaultdict[_Meeting, set[Term]] = defaultdict(set)
        self._pending: list[tuple[int, int, str, str]] = []
        self._meetings: dict[tuple[int, int, str, str], _Meeting] = {}

    def attempt(self) -> Doubt | None:
        """None if the versions are equivalent, else what could not be proved."""
        doubt = self._leave(self._explorer.entry(), "")
        while self._pending and not doubt:
            first, second = meeting = self._meetings.pop(heapq.heappop(self._pending))
            old, new = self._states[meeting]
            place = f" after {first.name} and {second.name}"
            doubt = self._leave((Position(first, old), Position(second, new)), place)
        return doubt

    def _leave(self, start: tuple[Position, Position], place: str) -> Doubt | None:
        for run in self._explorer.runs(start, place):
            for claim in claims_of(self._pair, run):
                if not self._decider.proves(claim, run.facts):
                    return Doubt(claim.line, f"no invariant was found that proves: {claim.summary}")
            first, second = run.ends
            if first and second and (first.name == second.name or self._is_possible(run)):
                self._arrive((first, second), run)
        return None if self._explorer.is_complete else Doubt(None, "there are too many paths")

    def _is_possible(self, run: Run) -> bool:
        return not self._decider.proves(Claim(rules.EFFECT, "", TRUE, FALSE), run.facts)

    def _arrive(self, meeting: _Meeting, run: Run) -> None:
        old, new = self._pair.liveness
        self._unify(run, old.at_start[meeting[0]] & new.at_start[meeting[1]])
        arrived = (run.before.registers, run.after.registers)
        state = self._states.setdefault(meeting, arrived)
        key = (meeting[0].line, meeting[1].line, meeting[0].name, meeting[1].name)
        if (state is arrived or self._widen(meeting, arrived)) and key not in self._meetings:
            self._meetings[key] = meeting
            heapq.heappush(self._pending, key)

    def _unify(self, run: Run, live: int) -> None:
        """Gives a live register that is provably equal in both versions the same term in both."""
        old, new = run.before.registers, run.after.registers
        for location in {**old, **new}:
            if (
                isinstance(location, int)
                and old[location] is not new[location]
                and live >> 2 * location & 3
            ):
                claim = Claim(rules.REGISTER, "", old[location], new[location])
                # Most of these are dead and do differ, which values show at once on any path.
                if is_evident(run.facts, claim.before, claim.after) or self._decider.proves(
                    claim, TRUE, BRIEF_SECONDS
                ):
                    old[location] = new[location]

    def _widen(self, meeting: _Meeting, arrived: tuple[Registers, Registers]) -> bool:
        """Makes the state at the meeting cover this arrival too; says whether that changed it."""
        _share_untouched(self._states[meeting], arrived)
        _share_untouched(arrived, self._states[meeting])
        classes: defaultdict[tuple[Term, Term, bool], list[tuple[Registers, Location]]]
        classes = defaultdict(list)
        versions = (self._pair.before, self._pair.after)
        for version, held, new in zip(versions, self._states[meeting], arrived, strict=True):
            for location in {**held, **new}:
                key = (held[location], new[location], version.holds_lanes(location))
                classes[key].append((held, location))
        own, splits = self._own_variables[meeting], Counter(key[0] for key in classes)
        has_changed = False
        for (old, value, has_lanes), members in classes.items():
            if old is not value and not (old in own and splits[old] == 1):
                name = f"value {len(own)} at {meeting[0].name} and {meeting[1].name}"
                own.add(shared := variable(name, 32, has_lanes))
                has_changed = True
                for registers, location in members:
                    registers[location] = shared
        return has_changed


def _share_untouched(
    state: tuple[Registers, Registers], other: tuple[Registers, Registers]
) -> None:
    """What the first version has left undefined since the entry may be what the second holds."""
    old, new = state
    for location in {**other[0], **other[1]}:
        is_untouched = location not in old and location not in new
        if is_untouched and is_evident(TRUE, old[location], new[location]):
            old[location] = new[location]
