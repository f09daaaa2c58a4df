"""Decides whether a test's output may become its CHECK lines, and writes them if so."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from pycheck.base.errors import InputError
from pycheck.base.files import write_atomically
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.suite.filecheck import CheckFile
from pycheck.suite.lit_test import LitTest
from pycheck.suite.options import RunOptions
from pycheck.suite.plan import check_prefixes
from pycheck.suite.runner import Runner
from pycheck.suite.source import Source, shown
from pycheck.workflows.batch import for_each_test
from pycheck.workflows.updating.patterns import expectations
from pycheck.workflows.updating.rewriting import Checked, rewrite

UPDATED = "its CHECK lines were rewritten"
REFUSED = "its CHECK lines were not rewritten"
_KEPT = "its hand-written checks were kept; --replace-all rewrites them"

_HAND_WRITTEN = ("NOT", "DAG")
_OBJECTIONS = (Verdict.FAIL, Verdict.ERROR)


def update(
    paths: Iterable[Path],
    build: Build,
    options: RunOptions,
    jobs: int = 1,
    *,
    replace_all: bool = False,
) -> list[Result]:
    """The results of each test as it stands afterwards, noted as `UPDATED` or `REFUSED`.

    A file is left alone if an ASSERT line or a checker fails on its output.
    """
    # The tool always gets the whole file: the labels in a function count the functions before it.
    whole = replace(options, verify=True, functions=())
    return for_each_test(
        "updating", _Update(options, whole, replace_all), paths, [build], whole, jobs
    )


@dataclass(frozen=True)
class _Update:
    asked: RunOptions
    whole: RunOptions
    replace_all: bool

    def __call__(self, source: Source, runner: Runner) -> list[Result]:
        # FileCheck stops a run whose check lines are missing or malformed, as they may well be.
        unchecked = Runner(runner.build, replace(self.whole, filecheck=False, excuses=False))
        folder = runner.suites.folder(source.path.parent)
        with unchecked.open(source, folder) as test:
            results = test.results()
            runs = _checked(test)
        if not any(run.functions for run in runs):
            return _nothing_to_do(results, source)
        excused = _known_to_be_wrong(test, runner.build)
        objections = [
            result
            for result in self._chosen(results)
            if result.verdict in _OBJECTIONS and result.function not in excused
        ]
        if objections:
            return _noted(objections, REFUSED)
        unchosen = {name for name in source.outline.names if not self.asked.chooses(name)}
        hand_written = set() if self.replace_all else _hand_written(source, runs)
        text = rewrite(source, runs, keep=excused | unchosen | hand_written)
        if text != source.text:
            _save(text, source)
        if excused:
            results = runner.run(source.path)
        else:  # the output is the same, so the checkers need not see it again
            checks_only = Runner(runner.build, replace(self.whole, checkers=False))
            results = _joined(checks_only.run(source.path, folder), results)
        results = _noted(self._chosen(results), _KEPT, hand_written)
        return _noted(results, UPDATED) if text != source.text else results

    def _chosen(self, results: list[Result]) -> list[Result]:
        return [each for each in results if not each.function or self.asked.chooses(each.function)]


def _joined(checked: list[Result], judged: list[Result]) -> list[Result]:
    """Where the new CHECK lines hold, what the checkers said stands, at the new lines."""
    earlier = {(each.run, each.function): each for each in judged}
    results = []
    for new in checked:
        old = earlier.pop((new.run, new.function), None)
        if old and new.verdict is Verdict.PASS:
            new = replace(old, line=new.line, run_line=new.run_line, notes=new.notes)
        results.append(new)
    return [*results, *earlier.values()]


def _checked(test: LitTest) -> list[Checked]:
    """What each FileCheck that reads this test's lines is given; nothing if it is not reached."""
    traces = test.traces.values()
    given = {id(command): text for trace in traces for command, text in trace.checked}
    return [
        Checked(check_prefixes(command), expectations(given.get(id(command), "")))
        for line in test.script.lines
        for command in line.commands
        if command.name == "FileCheck" and str(test.source.path) in command.words
    ]


def _known_to_be_wrong(test: LitTest, build: Build) -> set[str]:
    """Their check lines describe the right output, which this build does not give."""
    names = test.source.outline.names
    if test.script.expected_to_fail:
        return set(names)
    bugs = [bug for bug in test.directives.known_bugs if bug.id not in build.fixed]
    held = [bug for bug in bugs if bug.range.holds(build.version) is not False]
    return {name for name in names if any(bug.directive.covers(name) for bug in held)}


def _hand_written(source: Source, runs: Sequence[Checked]) -> set[str]:
    prefixes = [prefix for run in runs if run.functions for prefix in run.prefixes]
    checks = CheckFile(source.text, source.outline, prefixes).checks.values()
    return {check.function for check in checks if check.function and check.kind in _HAND_WRITTEN}


def _nothing_to_do(results: list[Result], source: Source) -> list[Result]:
    if all(result.verdict is not Verdict.PASS for result in results):
        return results
    reason = "no RUN line gives FileCheck the MIR or assembly of a function"
    return [Result(file=shown(source.path), verdict=Verdict.SKIPPED, reason=reason)]


def _noted(results: list[Result], note: str, only: set[str] | None = None) -> list[Result]:
    return [
        replace(each, notes=[*each.notes, note]) if only is None or each.function in only else each
        for each in results
    ]


def _save(text: str, source: Source) -> None:
    """With the file's own line ends and byte order mark."""
    if source.path.read_bytes() != source.content:
        raise InputError("was saved again while it was being updated", source.path)
    mark = "\ufeff" * source.content.startswith(codecs.BOM_UTF8)
    ends = "\r\n" if b"\r\n" in source.content else "\n"
    write_atomically(source.path, mark + text.replace("\n", ends))
