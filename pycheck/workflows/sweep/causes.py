"""Grouping failed cases by cause.

Each axis of a failed case is put back to its plainest choice, and stays there if the case still
fails in the same way. Cases that break the same rule and need the same axes share a cause,
and so do those that need all that another does and more, or that hold the same lines.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pycheck.base.results import Result
from pycheck.workflows.faults import errors_of, fault_of, faults_of, last_words
from pycheck.workflows.sweep.cases import Case
from pycheck.workflows.sweep.space import Point, Space

_TRACED = 60
_TRACED_ABORTS = 6  # each costs several llc runs, and its message already tells it from others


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
    codes: set[Hashable] = field(default_factory=set)
    """What its plainest cases hold, by which a cause on other axes is known to be the same."""
    results: list[Result] = field(default_factory=list)
    """Those of the plainest cases, each judged by itself."""

    def explains(self, labels: Mapping[str, str]) -> bool:
        """Whether a failure needs the same axes as this cause, or its choices and more."""
        return labels.keys() == self.choices.keys() or all(
            labels.get(axis) in choices for axis, choices in self.choices.items()
        )


class Sample:
    """The failures that are traced to their cause: the first few of each kind, and then those with
    a choice that is new among them, so that a common cause does not hide a rare one."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self._seen: Counter[tuple[int, str]] = Counter()
        self._choices: defaultdict[tuple[int, str], set[tuple[int, int]]] = defaultdict(set)

    def offer(self, space: int, point: Point, result: Result) -> None:
        for fault, finding in {fault_of(finding): finding for finding in errors_of(result)}.items():
            self._seen[space, fault] += 1
            count, choices = self._seen[space, fault], self._choices[space, fault]
            is_telling = count <= _TRACED or not choices.issuperset(enumerate(point))
            if count <= _TRACED_ABORTS if last_words(finding) else is_telling:
                choices.update(enumerate(point))
                self.failures.append(Failure(space, fault, point))


def simplify(failures: Iterable[Failure], outcomes: Outcomes) -> Counter[Failure]:
    """Each plainest failure, with how many of the given ones come down to it."""
    current = Counter(failures)
    failing = set(current)
    tried = {(failure.space, failure.point) for failure in failing}
    for axis in reversed(range(max((len(failure.point) for failure in failing), default=0))):
        plainer = {failure: _reset(failure, axis) for failure in current}
        untried = sorted({(other.space, other.point) for other in plainer.values()} - tried)
        tried.update(untried)
        failing |= _failures(untried, outcomes)
        moved = (plainer[old] if plainer[old] in failing else old for old in current.elements())
        current = Counter(moved)
    return current


def cross_check(
    plainest: Mapping[str, Counter[Failure]], outcomes: Mapping[str, Outcomes]
) -> dict[str, Counter[Failure]]:
    """Tries each build's plainest failures on the other builds, whose samples may lack them."""
    found: set[Failure] = set().union(*plainest.values())
    checked = {}
    for build, own in plainest.items():
        others = found - own.keys()
        places = sorted({(failure.space, failure.point) for failure in others})
        shared = others & _failures(places, outcomes[build])
        checked[build] = own | simplify(shared, outcomes[build])
    return checked


def _failures(places: Iterable[tuple[int, Point]], outcomes: Outcomes) -> set[Failure]:
    return {
        Failure(space, fault, point)
        for space, point, result in outcomes(places)
        for fault in faults_of(result)
    }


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
        cause.codes.add((failure.fault, _lines(space.case(failure.point))))
        for axis, choices in cause.choices.items():
            choices.add(labels[axis])
        cause.points.setdefault(build, failure.point)
        cause.cases += count
    return sorted(_without_twins(causes), key=lambda cause: -cause.cases)


def _without_twins(causes: Iterable[Cause]) -> list[Cause]:
    kept: list[Cause] = []
    for cause in causes:
        twins = (one for one in kept if one.space is cause.space and one.codes & cause.codes)
        if twin := next(twins, None):
            twin.codes |= cause.codes
            twin.points = cause.points | twin.points
            twin.cases += cause.cases
        else:
            kept.append(cause)
    return kept


def _lines(case: Case | None) -> Hashable:
    """The same for cases that differ only in which axis gave a line, and so in their order."""
    if case is None:
        return None
    lines = case.document("").split("\n")
    return case.setting, case.attributes, *sorted(line for line in lines if "liveins" not in line)
