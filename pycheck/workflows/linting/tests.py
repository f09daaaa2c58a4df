"""Lints whole tests: what their RUN lines check, and whether their KNOWN-BUG lines still hold."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from packaging.version import InvalidVersion, Version

from pycheck.base.errors import InputError
from pycheck.base.results import Finding, Result, Severity, Side, Verdict
from pycheck.checks.rule import Judgement
from pycheck.checks.run_rules import UNEXPECTED_PASS
from pycheck.checks.strength_rules import ASSERTS_NOTHING, MISSPELT, STALE
from pycheck.llvm.builds import Build
from pycheck.llvm.pins.catalogue import pin_files
from pycheck.suite.adapter.config import Suites
from pycheck.suite.adapter.script import read_script
from pycheck.suite.commands import Expect
from pycheck.suite.directives import Directives, read_directives
from pycheck.suite.filecheck import Check, CheckFile
from pycheck.suite.options import RunOptions
from pycheck.suite.plan import Run, plan
from pycheck.suite.runner import Runner
from pycheck.suite.source import Source, shown
from pycheck.workflows.batch import for_each_test
from pycheck.workflows.linting.comments import finding, ignored_lines

_COMPARES = frozenset({"diff", "cmp", "grep", "count", "test"})


def lint(
    paths: Iterable[Path], builds: Sequence[Build], options: RunOptions, jobs: int = 1
) -> list[Result]:
    """A result for each file. Only tests with a KNOWN-BUG line are run, on the builds it names."""
    job = partial(_lint_test, builds, options)
    return for_each_test("linting", job, paths, builds[-1:], options, jobs)


def _lint_test(
    builds: Sequence[Build], options: RunOptions, source: Source, runner: Runner
) -> list[Result]:
    """lit gives a test's RUN lines only for a build that meets its requirements."""
    scratch = Path("/scratch")  # only named, since no line is run
    for suites in (runner.suites, *map(Suites, builds[:-1])):
        folder = suites.folder(source.path.parent)
        script = read_script(source.path, folder, scratch, options.substitutions)
        if not script.unsupported:
            test = _Test(source, plan(script.lines, source.path, scratch), builds, options)
            findings = sorted(test.findings(), key=lambda each: each.line or 0)
            verdict = Judgement(findings).verdict
            return [Result(file=shown(source.path), verdict=verdict, findings=findings)]
    return [Result(file=shown(source.path), verdict=Verdict.SKIPPED, reason=script.unsupported)]


@dataclass
class _Test:
    source: Source
    runs: Sequence[Run]
    builds: Sequence[Build]
    options: RunOptions

    def findings(self) -> Iterator[Finding]:
        source = self.source
        yield from ignored_lines(source.text, self._prefixes)
        try:
            directives = read_directives(source.text, source.path, source.outline, self._prefixes)
        except InputError as error:
            yield finding(MISSPELT, error.line, error.message, source.text)
            return
        yield from self._empty_claims(directives)
        yield from self._stale_bugs(directives)

    @cached_property
    def _prefixes(self) -> list[str]:
        return sorted({prefix for run in self.runs for prefix in run.prefixes})

    @cached_property
    def _checks(self) -> list[Check]:
        """Those that can fail for more than a missing function."""
        if not self._prefixes:
            return []
        checks = CheckFile(self.source.text, self.source.outline, self._prefixes).checks.values()
        return [c for c in checks if c.kind != "LABEL" and c.pattern.strip() != "{{.*}}"]

    def _empty_claims(self, directives: Directives) -> Iterator[Finding]:
        nothing = partial(finding, ASSERTS_NOTHING, text=self.source.text)
        for claim in directives.asserts:
            if not any(isinstance(node, ast.Name) for node in ast.walk(ast.parse(claim.body))):
                yield nothing(claim.line, "this ASSERT asks nothing of the output")
        idle = [run for run in self.runs if not self._asserts_something(run, directives)]
        severity = Severity.ERROR if len(idle) == len(self.runs) else Severity.WARNING
        for run in idle:
            message = "no check but labels, and no ASSERT or VERIFY, applies to this RUN line"
            yield nothing(run.lead.line, message, severity=severity)
        checked = {check.function for check in self._checks}
        if idle or None in checked or not all(run.prefixes for run in self.runs):
            return
        for function in self.source.outline.functions:
            claims = (claim for claim in directives.claims if claim.covers(function.name))
            if function.name not in checked and not any(claims):
                message = f"nothing is checked of {function.name}"
                yield Finding(
                    ASSERTS_NOTHING.name, Severity.WARNING, function.first, message, side=Side.TEST
                )

    def _asserts_something(self, run: Run, directives: Directives) -> bool:
        commands = [command for line in run.lines for command in line.commands]
        return (
            bool(run.lead.unconfigured or directives.for_run(run.prefixes).claims)
            or any(check.prefix in run.prefixes for check in self._checks)
            or any(each.name in _COMPARES or each.expect is not Expect.SUCCESS for each in commands)
            or any(c.name == "FileCheck" and str(self.source.path) not in c.words for c in commands)
        )

    def _stale_bugs(self, directives: Directives) -> Iterator[Finding]:
        stale = partial(finding, STALE, text=self.source.text)
        versions = [*(build.version for build in self.builds), *self._pinned_versions()]
        for bug in directives.known_bugs:
            if all(bug.range.holds(version) is False for version in versions):
                yield stale(bug.directive.line, f"{bug.range.text} holds no pinned or given build")
        for build in self.builds:
            if any(bug.range.holds(build.version) for bug in directives.known_bugs):
                results = Runner(build, self.options).run(self.source.path)
                unmet = {f for r in results for f in r.findings if f.rule == UNEXPECTED_PASS.name}
                yield from (stale(each.line, each.message) for each in unmet)

    def _pinned_versions(self) -> Iterator[Version]:
        for name in pin_files(self.options.config):
            with suppress(InvalidVersion):
                yield Version(name)
