"""Holds a tool's output against a test's ASSERT and VERIFY lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from pycheck.base.errors import PycheckError
from pycheck.base.results import Finding, Result, Severity, Side, Verdict
from pycheck.checks.query import namespace
from pycheck.checks.rule import Judgement
from pycheck.checks.run_rules import MISSING_FUNCTION
from pycheck.program.model import Doubt, Function
from pycheck.suite.assertions import evaluate
from pycheck.suite.directives import Directives
from pycheck.suite.options import RunOptions
from pycheck.suite.outline import or_whole_file
from pycheck.suite.reading import Reading
from pycheck.suite.source import Source
from pycheck.suite.verification import Duty, duty_of, result_of, tool_finding


@dataclass
class Meaning:
    """The judge of one run's output."""

    source: Source
    code: Reading
    directives: Directives
    options: RunOptions
    _duties: dict[tuple[str, ...], Duty] = field(default_factory=dict)

    def results(self, expected: list[str]) -> Iterator[Result]:
        """For each chosen function of the output, and each of `expected` that it lacks."""
        if not self.directives.claims and not self._answers_for_anything():
            return
        try:
            outputs = self.code.outputs
        except PycheckError as error:
            reason = f"the output cannot be judged: {error}"
            for name in filter(self._is_asked, or_whole_file(expected)):
                yield Result(file="", function=name, verdict=Verdict.INCONCLUSIVE, reason=reason)
            return
        for name, function in outputs.items():
            if self.options.chooses(name) and self._is_asked(name):
                yield self._judge(function)
        lost = [name for name in expected if name not in outputs and self._is_asked(name)]
        yield from map(self._lost, lost)

    def _answers_for_anything(self) -> bool:
        duty = self._duty(("all",))
        return bool(duty.checkers or duty.doubt)

    def _is_asked(self, name: str | None) -> bool:
        return bool(self._checkers(name)) or any(a.covers(name) for a in self.directives.asserts)

    def _checkers(self, name: str | None) -> tuple[str, ...]:
        written = [each for each in self.directives.verifies if each.directive.covers(name)]
        asked = {checker for verify in written for checker in verify.checkers}
        if self.options.verifies(self.code.tool.command) and self._answers_for_anything():
            asked.add("all")
        return tuple(sorted(asked))

    def _duty(self, asked: tuple[str, ...]) -> Duty:
        if asked not in self._duties:
            code = self.code
            duty = duty_of(asked, code.invocation, code.build, has_input=code.has_input)
            self._duties[asked] = duty
        return self._duties[asked]

    def _judge(self, after: Function) -> Result:
        judgement, checkers, before = Judgement(), [], None
        try:
            if asked := self._checkers(after.name):
                duty, before = self._duty(asked), self.code.original(after.name)
                judgement, checkers = self._verify(duty, before, after), duty.checkers
            if asserts := [each for each in self.directives.asserts if each.covers(after.name)]:
                names = namespace(after, partial(self.code.original, after.name))
                for directive in asserts:
                    judgement.extend(evaluate(directive, names, self.source))
        except PycheckError as error:
            return Result(file="", function=after.name, verdict=Verdict.ERROR, reason=str(error))
        return result_of(judgement, "", checkers, after, before)

    def _verify(self, duty: Duty, before: Function | None, after: Function) -> Judgement:
        judgement = duty.judge(before, after, self.options.config.waits)
        if "equivalence" in duty.checkers and after.name in self.code.verifier_complaints:
            judgement.findings.append(tool_finding(self.code.verifier_complaints[after.name]))
        if problem := self.code.input_problem:
            judgement.doubts.append(Doubt(None, f"the input cannot be read: {problem}"))
        return judgement

    def _lost(self, name: str) -> Result:
        """A compilation may inline a function and drop it; a pass over machine code may not."""
        own = [each.line for each in self.directives.claims if each.function == name]
        result = Result(file="", function=name, verdict=Verdict.FAIL)
        message = f"the output has no function '{name}'"
        if own or self.code.has_input:
            line = own[0] if own else None
            result.findings = [
                Finding(MISSING_FUNCTION.name, Severity.ERROR, line, message, side=Side.TEST)
            ]
        else:
            result.verdict, result.reason = Verdict.SKIPPED, message
        return result
