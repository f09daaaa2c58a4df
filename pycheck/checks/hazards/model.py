"""The terms in which hazard rules are written. `engine.py` says what they mean."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from pycheck.base.results import Severity
from pycheck.checks.rule import Owner, Rule
from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.program.model import Function, Instruction

ANY = -1
"""All units: a step that holds whatever the registers are."""

RECOGNIZER = (Owner("post-RA-hazard-rec"),)

Units = Callable[[Instruction], int]
Weight = int | Callable[[Instruction], int]


def anything(_: object) -> int:
    return ANY


def always(_: object) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Step:
    """One instruction of a hazard: which opcodes can be it, and through which registers."""

    words: str
    opcodes: Callable[[Opcode], bool]
    units: Units = anything
    """The units through which an instruction takes part; 0 if it does not."""
    adds: Units | None = None
    """For a step in the middle, further units that the next step is to meet."""

    def called(self, words: str) -> Step:
        return replace(self, words=words)


@dataclass(frozen=True)
class Filler:
    """What a distance is counted in."""

    unit: str
    weight: Callable[[Opcode, Target], Weight]
    pad: Callable[[int], str] | None = None
    """The code that fills so many, where padding is the remedy."""


@dataclass(frozen=True)
class Table:
    """A distance that depends on the two instructions.

    `kind` keeps all that matters of the earlier one. `look_up` gets that, the later one, and the
    units that they share.
    """

    words: str
    longest: int
    kind: Callable[[Instruction, Target], Hashable]
    look_up: Callable[[Any, Instruction, int, Target], int]


@dataclass(frozen=True)
class Gap:
    """What keeps two steps apart. With no filler, only `ended_by` does."""

    distance: int | Table = 1
    filler: Filler | None = None
    ended_by: tuple[Step, ...] = ()
    """Each of these makes its units safe."""
    goes_on: bool = False
    """Whether the count goes on from the gap before, instead of starting at 0."""

    @property
    def longest(self) -> int:
        return self.distance.longest if isinstance(self.distance, Table) else self.distance

    def __str__(self) -> str:
        ways = [step.words for step in self.ended_by]
        if self.filler:
            amount = self.distance.words if isinstance(self.distance, Table) else self.distance
            start = ", counted from the first step" if self.goes_on else ""
            ways.insert(0, f"{self.filler.unit}s{start}: {amount}")
        return "; or ".join(ways)


class Pattern:
    """A forbidden sequence: steps, with a gap between each two.

    `on_entry` gives the units for which the caller is taken to have done the first step.
    """

    def __init__(
        self,
        *parts: Step | Gap,
        when: Callable[[Function], bool] = always,
        on_entry: Callable[[Function], int] | None = None,
    ) -> None:
        self.steps = [part for part in parts if isinstance(part, Step)]
        self.gaps = [part for part in parts if isinstance(part, Gap)]
        self.when, self.on_entry = when, on_entry
        assert all(type(one) is not type(other) for one, other in pairwise(parts))

    def facts(self) -> list[tuple[str, str]]:
        rows = [("producer", self.steps[0].words)]
        for gap, step in zip(self.gaps, self.steps[1:], strict=True):
            rows.append(("parted by", str(gap)))
            rows.append(("consumer" if step is self.steps[-1] else "then", step.words))
        return rows


@dataclass(frozen=True, kw_only=True)
class Hazard(Rule):
    """Instructions that must be kept apart."""

    patterns: tuple[Pattern, ...]
    owners: tuple[Owner, ...] = RECOGNIZER
    severity: Severity = Severity.ERROR

    def facts(self) -> list[tuple[str, str]]:
        return [row for pattern in self.patterns for row in pattern.facts()]


@dataclass(frozen=True, kw_only=True)
class Erratum(Rule):
    """A form of one instruction that the hardware gets wrong."""

    form: Step
    excused: Callable[[Function], int] | None = None
    """The units that are safe in this function all the same."""
    rewrite: Callable[[Instruction], str] | None = None
    """A fix that is more exact than the remedy."""
    aggravated_by: tuple[Pattern, ...] = ()
    """Sequences that end in the form and make the fault likelier. Each raises its rank."""

    def facts(self) -> list[tuple[str, str]]:
        return [("form", self.form.words)]
