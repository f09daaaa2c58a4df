"""Finding the pass that answers for a function's first fault.

A hazard, a missing wait or an illegal instruction counts only if it stands in the final code.
It is traced back, but not past the pass that should have prevented it: before that one, it is no
fault. If the final code is clean, each pass's output is compared with its input, for a change of
meaning or a lost obligation. From IR that starts at frame lowering: a whole kernel is seldom
proved across earlier passes, and trying takes minutes.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pycheck.base.errors import PycheckError
from pycheck.base.results import Finding, Result, Severity
from pycheck.checks.catalogue import judge, rules_of
from pycheck.checks.equivalence import can_prove
from pycheck.checks.rule import Judgement
from pycheck.checks.waits import WaitPolicy
from pycheck.llvm.spelling import canonical_pass
from pycheck.program.model import Doubt, Function
from pycheck.suite.verification import owners_of, result_of
from pycheck.workflows.blame.pipeline import Pipeline, Stage


@dataclass(frozen=True)
class Culprit:
    stage: Stage
    result: Result
    """The function after that stage, with the findings that the stage answers for."""
    was_there: bool = False
    """The fault stood before the pass, which should have removed it."""


@dataclass
class Inquiry:
    pipeline: Pipeline
    checkers: Collection[str]
    policy: WaitPolicy
    rule: str | None = None
    not_compared: set[Stage] = field(default_factory=set)
    """Passes that are meant to change the meaning, or at which `llc` cannot stop."""
    _programs: dict[str, dict[str, Function]] = field(default_factory=dict)

    @property
    def file(self) -> str:
        return self.pipeline.source.file

    @cached_property
    def functions(self) -> dict[str, Function]:
        """As the last pass leaves them."""
        dumps = map(self.pipeline.after, reversed(self.pipeline.stages))
        if not (found := self._read(next(filter(None, dumps), None))):
            raise PycheckError(f"{self.file} defines no function")
        return found

    def _read(self, dump: str | None) -> dict[str, Function]:
        if dump is None:
            return {}
        if dump not in self._programs:
            program = self.pipeline.source.read_output(dump)
            self._programs[dump] = {function.name: function for function in program.functions}
        return self._programs[dump]

    @cached_property
    def _alone(self) -> list[str]:
        """The checkers that judge one version of a function."""
        return [name for name in self.checkers if name != "equivalence"]

    def _faults(self, judgement: Judgement) -> list[Finding]:
        errors = (one for one in judgement.findings if one.severity is Severity.ERROR)
        return [finding for finding in errors if self.rule in (None, finding.rule)]

    def examine(self, names: Sequence[str]) -> list[Culprit | Result]:
        """For each function its earliest culprit, or its verdict if it has none."""
        judged = {name: judge(self.functions[name], self._alone, self.policy) for name in names}
        traced = {name: self._earliest(name, judged[name]) for name in names}
        if clean := [name for name in names if not traced[name]]:
            self.pipeline.fetch_changes(clean)
        return [traced[name] or self._compare_passes(name, judged[name].doubts) for name in names]

    def _earliest(self, name: str, judgement: Judgement) -> Culprit | None:
        rules = dict.fromkeys(finding.rule for finding in self._faults(judgement))
        culprits = filter(None, (self._trace(name, rule) for rule in rules))
        return min(culprits, key=lambda culprit: culprit.stage.place, default=None)

    def _compare_passes(self, name: str, doubts: list[Doubt]) -> Culprit | Result:
        for stage, before, after in self._changes(name):
            compared = self._compare(stage, before, after)
            if faults := self._faults(compared):
                return Culprit(stage, self._result(faults, after, before))
            doubts += [Doubt(None, f"at {stage}: {doubt.message}") for doubt in compared.doubts[:1]]
        return result_of(
            Judgement(doubts=doubts), self.file, [*self.checkers], self.functions[name]
        )

    def _compare(self, stage: Stage, before: Function, after: Function) -> Judgement:
        passes = [canonical_pass(stage.name)]
        checkers = ["obligations"] if "waits" in self.checkers else []
        if "equivalence" in self.checkers and can_prove(passes):
            checkers.append("equivalence")
        elif "equivalence" in self.checkers:
            self.not_compared.add(stage)
        return judge(after, checkers, self.policy, before, passes)

    def _changes(self, name: str) -> Iterator[tuple[Stage, Function, Function]]:
        pipeline, first = self.pipeline, self.pipeline.compared[0]
        before = self._read(pipeline.before(first)).get(name)
        for stage in pipeline.changing(name):
            if stage.place >= first.place:
                after = self._read(pipeline.after(stage)).get(name)
                if before and after:
                    yield stage, before, after
                else:
                    self.not_compared.add(stage)
                before = after

    def _trace(self, name: str, rule: str) -> Culprit | None:
        """None if no pass that was run answers for it."""
        pipeline = self.pipeline
        rules = (one for checker in self._alone for one in rules_of(checker) if one.name == rule)
        owners = [owner for one in rules for owner in owners_of(one, pipeline.source.build)]
        owner = next((s for s in reversed(pipeline.stages) if s.name in owners), None)
        later = [s for s in pipeline.changing(name) if owner is None or s.place > owner.place]
        blamed = None
        for stage in reversed([owner, *later] if owner else later):
            if after := self._read(pipeline.after(stage)).get(name):
                if not (faults := self._standing(after, rule)):
                    break
                blamed = stage, after, faults
        if blamed is None:
            return None
        stage, after, faults = blamed
        before = self._read(pipeline.before(stage)).get(name)
        was_there = bool(before and self._standing(before, rule))
        if was_there and stage != owner:
            return None
        return Culprit(stage, self._result(faults, after, before), was_there)

    def _standing(self, function: Function, rule: str) -> list[Finding]:
        checkers = [c for c in self._alone if any(one.name == rule for one in rules_of(c))]
        return [f for f in self._faults(judge(function, checkers, self.policy)) if f.rule == rule]

    def _result(self, faults: list[Finding], after: Function, before: Function | None) -> Result:
        return result_of(Judgement(faults), self.file, [*self.checkers], after, before)
