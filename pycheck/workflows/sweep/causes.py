"""Grouping failed cases by cause.

Each axis of a failed case is put back to its plainest choice, and stays there if the case still
fails in the same way. Cases that break the same rule and need the same axes share a cause,
and so do those that need all that another does and more.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pycheck.base.results import Result
from pycheck.workflows.faults import faults_of
from pycheck.workflows.sweep.space import Point, Space


class Failure(NamedTuple):
    space: int
    fault: str
    point: Point


Outcomes = Callable[[Iterable[tuple[int, Point]]], Iterator[tuple[int, Point, Result]]]
"""Judges points of numbered spaces, leaving out those that are no case."""


@dataclass
class Cause:
    fault: str
    space: Space
    choices: dict[str, set[str]]
    """For each axis that matters, the choices seen to fail."""
    points: dict[str, Point] = field(default_factory=dict)
    """The plainest failing case on each build that has it."""
    cases: int = 0
    results: list[Result] = field(default_factory=list)
    """Those of the plainest cases, each judged by itself."""

    def explains(self, labels: Mapping[str, str]) -> bool:
        """Whether a failure needs the same axes as this cause, or its choices and more."""
        return labels.keys() == self.choices.keys() or all(
            labels.get(axis) in choices for axis, choices in self.choices.items()
        )


def simplify(failures: Iterable[Failure], outcomes: Outcomes) -> Counter[Failure]:
    """Each plainest failure, with how many of the given ones come down to it."""
    current = Counter(failures)
    failing = set(current)
    tried = {(failure.space, failure.point) for failure in failing}
    for axis in reversed(range(max((len(failure.point) for failure in failing), default=0))):
        plainer = {failure: _reset(failure, axis) for failure in current}
        untried = sorted({(other.space, other.point) for other in plainer.values()} - tried)
        tried.update(untried)
        for space, point, result in outcomes(untried):
            failing.update(Failure(space, fault, point) for fault in faults_of(result))
        moved = (plainer[old] if plainer[old] in failing else old for old in current.elements())
        current = Counter(moved)
    return current


def _reset(failure: Failure, axis: int) -> Failure:
    point = tuple(0 if number == axis else choice for number, choice in enumerate(failure.point))
    return failure._replace(point=point)


def group(spaces: Sequence[Space], by_build: Mapping[str, Mapping[Failure, int]]) -> list[Cause]:
    """The commonest cause first."""
    found = [
        (spaces[failure.space].labels(failure.point), failure, build, count)
        for build, failures in by_build.items()
        for failure, count in failures.items()
    ]
    causes: list[Cause] = []
    for labels, failure, build, count in sorted(found, key=lambda item: (len(item[0]), item[1])):
        space = spaces[failure.space]
        same = (cause for cause in causes if (cause.space, cause.fault) == (space, failure.fault))
        cause = next((cause for cause in same if cause.explains(labels)), None)
        if cause is None:
            causes.append(cause := Cause(failure.fault, space, {axis: set() for axis in labels}))
        for axis, choices in cause.choices.items():
            choices.add(labels[axis])
        cause.points.setdefault(build, failure.point)
        cause.cases += count
    return sorted(causes, key=lambda cause: -cause.cases)
