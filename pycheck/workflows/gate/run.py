"""Running the suites, the fix tests and the patches' own tests on both builds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from pycheck.base.errors import InputError, PycheckError, did_you_mean
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.llvm.source.tools import tools_for
from pycheck.suite.options import RunOptions
from pycheck.suite.source import absolute, shown
from pycheck.workflows.gate.backport import Backport
from pycheck.workflows.gate.decision import Case, Decision, Fix, Review, pair
from pycheck.workflows.gate.patched_tests import PatchedTest
from pycheck.workflows.outcomes import Selection, Trial, account, run_trials, tests_under

_BASE, _CANDIDATE = 0, 1
_Run = tuple[Path, int, bool]
"""A test file, the side that it runs on, and whether all checkers are turned on."""


@dataclass
class _Outcomes:
    results: dict[_Run, list[Result]]

    def of_file(self, path: Path, name: str) -> list[Case]:
        """The same file on both builds."""
        return pair(name, self.results[path, _BASE, False], self.results[path, _CANDIDATE, False])

    def of_patched(self, test: PatchedTest, judged: bool) -> list[Case]:
        """Each build with the version of the test that goes with it."""
        base = self.results[test.before, _BASE, judged] if test.before else []
        candidate = self.results[test.after, _CANDIDATE, judged] if test.after else []
        return pair(test.name, base, candidate)


def gate(
    backport: Backport, paths: Sequence[Path], fixes: Sequence[Selection], options: RunOptions
) -> Decision:
    """`options` must excuse no known bug."""
    for path in paths:
        if not path.exists():
            raise InputError("does not exist", path)
    patched = backport.tests
    fixes = [_locate(fix, patched) for fix in fixes]
    names = {path: test.name for test in patched for path in (test.before, test.after) if path}
    paths = [*paths, *(fix.path for fix in fixes)]
    base, candidate = builds = backport.builds(tools_for([*paths, *names]))
    # LLVM's own copy of a test that the patches change gives way to theirs.
    changed = tuple(f"/{test.name}" for test in patched)
    plain = [path for path in tests_under(paths, builds) if not str(path).endswith(changed)]
    names |= {path: shown(path) for path in plain}
    outcomes = _run(_runs(plain, patched), builds, options, names, backport.builder.jobs)

    cases = [case for path in plain for case in outcomes.of_file(path, names[path])]
    cases += [case for test in patched for case in outcomes.of_patched(test, judged=False)]
    reviews = [Review(t.name, t.rewritten, outcomes.of_patched(t, judged=True)) for t in patched]
    proofs = [_named_fix(fix, names[fix.path], outcomes) for fix in fixes]
    proofs = proofs or [fix for test in patched if (fix := _added_fix(test, outcomes))]
    _require_judged(cases, proofs)
    return Decision(base.name, candidate.name, proofs, cases, reviews, bool(backport.patched))


def _locate(fix: Selection, patched: Sequence[PatchedTest]) -> Selection:
    """A test that the patches bring may be named by the end of its path."""
    wanted = f"/{absolute(fix.path) if fix.path.exists() else fix.path}"
    for test in patched:
        if test.after and (wanted.endswith(f"/{test.name}") or f"/{test.name}".endswith(wanted)):
            return Selection(test.after, fix.function)
    fix.require_file()
    return Selection(absolute(fix.path), fix.function)


def _runs(plain: Sequence[Path], patched: Sequence[PatchedTest]) -> list[_Run]:
    runs: list[_Run] = [(path, side, False) for path in plain for side in (_BASE, _CANDIDATE)]
    for test in patched:
        if test.before:
            runs += [(test.before, _BASE, judged) for judged in (False, True)]
        if test.after:
            runs += [(test.after, _CANDIDATE, judged) for judged in (False, True)]
            runs.append((test.after, _BASE, False))
    return runs


def _run(
    runs: list[_Run],
    builds: Sequence[Build],
    options: RunOptions,
    names: dict[Path, str],
    jobs: int,
) -> _Outcomes:
    trials = [
        Trial(path, builds[side], replace(options, verify=options.verify or judged))
        for path, side, judged in runs
    ]
    outcomes = dict(zip(runs, run_trials(trials, jobs), strict=True))
    for (path, _, _), results in outcomes.items():
        for result in results:
            result.file = names[path]
    return _Outcomes(outcomes)


def _named_fix(fix: Selection, name: str, outcomes: _Outcomes) -> Fix:
    cases = outcomes.of_file(fix.path, name)
    functions = {case.function for case in cases if case.function}
    if fix.function and functions:
        if fix.function not in functions:
            hint = did_you_mean(fix.function, functions)
            raise PycheckError(f"{name} has no function {fix.function}{hint}")
        cases = [case for case in cases if case.function in (fix.function, None)]
    return Fix(str(Selection(Path(name), fix.function)), cases)


def _added_fix(test: PatchedTest, outcomes: _Outcomes) -> Fix | None:
    """A new test, or the functions that an old one gains."""
    if test.after is None:
        return None
    cases = outcomes.of_file(test.after, test.name)
    if test.before is None:
        return Fix(test.name, cases)
    old = {None, *(result.function for result in outcomes.results[test.before, _BASE, False])}
    added = [case for case in cases if case.function not in old]
    return Fix(f"{test.name} (new functions)", added) if added and len(old) > 1 else None


def _require_judged(cases: Sequence[Case], fixes: Sequence[Fix]) -> None:
    for fix in fixes:
        if all(set(case.verdicts) == {Verdict.ERROR} for case in fix.cases):
            said = [case.candidate.reason for case in fix.cases[:1] if case.candidate]
            raise PycheckError(f"{fix.name} cannot be run on either build: {''.join(said)}")
    if not fixes and not any({Verdict.PASS, Verdict.FAIL} & {case.verdicts[0]} for case in cases):
        said = [f" ({case.test}: {account(case.base)})" for case in cases[:1]]
        raise PycheckError(f"no test could be judged on the base{''.join(said)}")
