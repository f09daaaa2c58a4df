"""A bisection: confirming the ends, probing what the search asks for, and what was found."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pycheck.base.errors import PycheckError
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.llvm.source.store import say
from pycheck.suite.options import RunOptions
from pycheck.workflows.bisect.search import Behaviour, Boundary, Parents, chain, find_boundary
from pycheck.workflows.bisect.symptom import Symptom
from pycheck.workflows.outcomes import Selection, Trial, account

Change = Literal["break", "fix"]


class Step(Struct, frozen=True):
    """What one build or commit gave."""

    results: list[Result] = []
    problem: str = ""
    """Why there is no build."""

    @property
    def ran(self) -> bool:
        return any(result.verdict in (Verdict.PASS, Verdict.FAIL) for result in self.results)

    def __str__(self) -> str:
        worst = (result for result in self.results if result.verdict is not Verdict.PASS)
        return self.problem or account(next(worst, None) or next(iter(self.results), None))


@dataclass(frozen=True)
class Question:
    test: Selection
    options: RunOptions
    rule: str | None = None
    change: Change | None = None
    """None takes whichever the ends show, and a break if they show both."""

    def put_to(self, build: Build) -> Step:
        functions = (self.test.function,) if self.test.function else ()
        options = replace(self.options, functions=functions, keep_output=True)
        return Step(Trial(self.test.path, build, options).run())


@dataclass
class Hunt:
    question: Question
    take_step: Callable[[str], Step]
    title: Callable[[str], str] = str
    steps: dict[str, Step] = field(default_factory=dict)
    """In the order taken."""
    ends: tuple[str, ...] = ()
    change: Change = "break"
    symptom: Symptom | None = None
    boundary: Boundary | None = None

    def step(self, name: str) -> Step:
        if name not in self.steps:
            self.steps[name] = self.take_step(name)
        return self.steps[name]

    def confirm(self, old: str, new: str) -> bool:
        """Learns the symptom from the ends; false if they do not differ as asked."""
        self.ends = (old, new)
        for end in self.ends:
            if not self.step(end).ran:
                raise PycheckError(f"the test cannot be run at {self.title(end)}: {self.step(end)}")
        before, after = (self.step(end).results for end in self.ends)
        found: dict[Change, Symptom | None] = {
            "break": Symptom.between(after, before, self.question.rule),
            "fix": Symptom.between(before, after, self.question.rule),
        }
        for change, symptom in found.items():
            if symptom and self.question.change in (None, change):
                self.change, self.symptom = change, symptom
                return True
        return False

    def behaviour(self, step: Step) -> Behaviour:
        assert self.symptom
        fails = self.symptom.shown_by(step.results) is not None
        if not fails and not self.symptom.is_absent_from(step.results):
            return Behaviour.UNKNOWN
        return Behaviour.NEW if fails == (self.change == "break") else Behaviour.OLD

    def verdict_at(self, name: str) -> str:
        """In a few words, for the list of steps."""
        step = self.steps[name]
        if self.symptom is None:
            return str(step).partition("\n")[0]
        if shown := self.symptom.shown_by(step.results):
            return account(shown)
        if self.symptom.is_absent_from(step.results):
            return "pass"
        cause = step.problem or account(self.symptom.obstacle_in(step.results))
        return "skipped, " + cause.partition("\n")[0]

    def search(
        self,
        parents: Parents,
        likely: Collection[str] = (),
        hints: Mapping[str, Behaviour] | None = None,
        talk: bool = False,
    ) -> None:
        def probe(name: str) -> Behaviour:
            behaviour = self.behaviour(self.step(name))
            if talk:
                say(f"{self.title(name)}: {self.verdict_at(name)}")
            return behaviour

        self.boundary = find_boundary(parents, self.ends[0], probe, likely, hints)


def over_builds(question: Question, names: Sequence[str], get: Callable[[str], Build]) -> Hunt:
    """Only builds that are probed are installed. Ends that cannot run the test give way."""
    hunt = Hunt(question, lambda name: question.put_to(get(name)))
    row = list(dict.fromkeys(names))
    if len(row) < 2:
        raise PycheckError("bisect needs two builds or more, oldest first, or a range of commits")
    for end in (-1, 0):
        while len(row) > 2 and not hunt.step(row[end]).ran:
            del row[end]
    if hunt.confirm(row[0], row[-1]):
        hunt.search(chain(row))
    return hunt
