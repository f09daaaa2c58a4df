"""Shows each damaged output to a test's CHECK and ASSERT lines, and judges those that pass.

Whether a survivor does harm is the checkers' word, so needless padding is not held against a test.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path

from msgspec.structs import replace

from pycheck.base.errors import PycheckError
from pycheck.base.results import Finding, Result, Severity, Verdict
from pycheck.checks.catalogue import judge
from pycheck.checks.rule import Judgement, mark
from pycheck.checks.strength_rules import SURVIVOR
from pycheck.checks.waits import WaitPolicy
from pycheck.llvm.builds import Build
from pycheck.program.model import Doubt, Function
from pycheck.suite.faults import decode, encode
from pycheck.suite.filecheck import CheckFile
from pycheck.suite.lit_test import LitTest
from pycheck.suite.options import RunOptions
from pycheck.suite.plan import Run
from pycheck.suite.runner import Runner
from pycheck.suite.source import Source
from pycheck.suite.trace import ToolRun
from pycheck.suite.verification import result_of
from pycheck.workflows.batch import for_each_test
from pycheck.workflows.mutation.damage import Mutation, damaged, mutations

_OF_TIMING = ("hazards", "waits")
_OF_MEANING = ("equivalence",)


def mutate(
    paths: Iterable[Path], builds: Sequence[Build], options: RunOptions, jobs: int = 1
) -> list[Result]:
    """A result for each function, RUN line and build, which fails if harm got through.

    Where the test does not pass to begin with, the result is the test's own.
    """
    return for_each_test("mutating", partial(_mutate_test, options), paths, builds, options, jobs)


def _mutate_test(options: RunOptions, source: Source, runner: Runner) -> list[Result]:
    results = runner.run(source.path)
    # A failure that belongs to no function would seem to catch every change.
    broken = {r.run for r in results if r.function is None and r.verdict is not Verdict.PASS}
    passed = {
        (r.run, r.function): r for r in results if r.verdict is Verdict.PASS and r.run not in broken
    }
    if not passed:
        return results
    policy = options.config.waits
    found: dict[tuple[int | None, str | None], Result] = {}
    strict = Runner(runner.build, replace(options, excuses=False, checkers=False))
    with strict.open(source, runner.suites.folder(source.path.parent)) as test:
        traces = test.execute(test.runs)
        for run in test.runs:
            own = {name: each for (n, name), each in passed.items() if name and n == run.number}
            tool = traces[run.number].tool
            if own and run.makes_code and tool and _is_text(tool.output):
                tried = _Trial(test, run, policy, tool).results(own)
                found |= {(run.number, result.function): result for result in tried}
    return [found.get((r.run, r.function)) or _untouched(r) for r in results]


def _is_text(output: bytes | None) -> bool:
    return output is not None and b"\n" in output and b"\0" not in output


def _untouched(result: Result) -> Result:
    if result.verdict is not Verdict.PASS:
        return result
    return replace(result, verdict=Verdict.SKIPPED, reason="nothing in its output could be damaged")


@dataclass
class _Subject:
    """A function under mutation, and what has come of it."""

    before: Function | None
    after: Function
    changes: list[Mutation]
    policy: WaitPolicy
    judgement: Judgement = field(default_factory=Judgement)
    survivors: int = 0
    checkers: set[str] = field(default_factory=set)

    def add_survivor(self, change: Mutation, mutant: Function) -> None:
        self.survivors += 1
        if change.is_of_timing:
            judged = judge(mutant, _OF_TIMING, self.policy, self.before)
            harms = _beyond(judged, self._timing)
        else:
            judged = judge(mutant, _OF_MEANING, self.policy, self.before or self.after)
            harms = _beyond(judged, self._meaning)
        self.checkers.update(_OF_TIMING if change.is_of_timing else _OF_MEANING)
        if harms:
            self.judgement.findings.append(_survival(change, harms[0]))
        elif judged.doubts:
            unknown = f"changes pass that may do harm: {judged.doubts[0].message}"
            self.judgement.doubts.append(Doubt(None, unknown))

    @cached_property
    def _timing(self) -> Judgement:
        return judge(self.after, _OF_TIMING, self.policy, self.before)

    @cached_property
    def _meaning(self) -> Judgement:
        return judge(self.after, _OF_MEANING, self.policy, self.before or self.after)

    def result(self, unmutated: Result) -> Result:
        own = result_of(self.judgement, unmutated.file, sorted(self.checkers), self.after)
        caught = f"{len(self.changes) - self.survivors} of {len(self.changes)} changes were caught"
        kept = ("verdict", "findings", "reason", "checkers", "output", "output_line")
        notes = [*unmutated.notes, caught]
        return replace(unmutated, notes=notes, **{name: getattr(own, name) for name in kept})


def _beyond(mutant: Judgement, original: Judgement) -> list[Finding]:
    """The errors of rules that the mutant breaks more often than the real output does."""
    errors = [finding for finding in mutant.findings if finding.severity is Severity.ERROR]
    more = Counter(finding.rule for finding in errors) - Counter(
        finding.rule for finding in original.findings if finding.severity is Severity.ERROR
    )
    return [finding for finding in errors if finding.rule in more]


def _survival(change: Mutation, harm: Finding) -> Finding:
    instruction = change.instruction
    becomes = f"becomes: {change.text}\n" if change.text else ""
    return Finding(
        SURVIVOR.name,
        Severity.ERROR,
        instruction.line,
        f"no CHECK or ASSERT line fails on a change that {change.what}",
        (mark(instruction, "changed" if change.text else "dropped"),),
        fix=SURVIVOR.remedy,
        detail=f"{becomes}harm: [{harm.rule}] {harm.message}",
    )


@dataclass
class _Trial:
    """The mutation of one RUN line's output."""

    test: LitTest
    run: Run
    policy: WaitPolicy
    tool: ToolRun

    @cached_property
    def _output(self) -> str:
        return decode(self.tool.output or b"")

    def results(self, passed: Mapping[str, Result]) -> list[Result]:
        """For those of the functions that have something to damage."""
        code = self.test.read(self.run, self.tool)
        try:
            outputs = code.outputs
        except PycheckError as error:
            reason = f"the output cannot be read: {error}"
            return [
                replace(r, verdict=Verdict.INCONCLUSIVE, reason=reason) for r in passed.values()
            ]
        subjects = {
            name: _Subject(code.original(name), after, changes, self.policy)
            for name, after in outputs.items()
            if name in passed and (changes := list(mutations(after, code.original(name))))
        }
        for batch in self._batches(subjects.values()):
            self._try(batch, subjects)
        return [subject.result(passed[name]) for name, subject in subjects.items()]

    def _batches(self, subjects: Iterable[_Subject]) -> Iterator[dict[str, Mutation]]:
        """Labels keep each function's checks to itself, and then all can be damaged at once."""
        source = self.test.source
        changes = [[(each.after.name, change) for change in each.changes] for each in subjects]
        prefixes = sorted(self.run.prefixes)
        if not prefixes or CheckFile(source.text, source.outline, prefixes).is_labelled:
            return (dict(filter(None, row)) for row in zip_longest(*changes))
        return ({name: change} for own in changes for name, change in own)

    def _try(self, batch: Mapping[str, Mutation], subjects: Mapping[str, _Subject]) -> None:
        output = damaged(self._output, batch.values())
        objections = self._failing(output) - self._failing_anyway
        is_traced = objections <= batch.keys()
        if not is_traced and len(batch) > 1:
            for name, change in batch.items():
                self._try({name: change}, subjects)
        elif is_traced and (survivors := batch.keys() - objections):
            code = self.test.read(self.run, dataclasses.replace(self.tool, output=encode(output)))
            for name in survivors:
                subjects[name].add_survivor(batch[name], code.outputs[name])

    @cached_property
    def _failing_anyway(self) -> set[str | None]:
        return self._failing(self._output)

    def _failing(self, output: str) -> set[str | None]:
        """An error, such as an assembler's refusal, stops all functions and so names none."""
        return {
            None if result.verdict is Verdict.ERROR else result.function
            for result in self.test.judge_output(self.run, output)
            if result.verdict is not Verdict.PASS
        }
