"""Decides whether a test's output may become its CHECK lines, and writes them if so."""

import codecs
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pycheck.base.errors import InputError
from pycheck.base.files import write_atomically
from pycheck.base.results import Result, Severity, Verdict
from pycheck.llvm.builds import Build
from pycheck.suite import filecheck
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

_HAND_WRITTEN = ("NOT", "DAG")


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
    job = partial(_update_test, replace(options, verify=True), replace_all)
    return for_each_test("updating", job, paths, [build], jobs)


def _update_test(
    options: RunOptions, replace_all: bool, source: Source, build: Build
) -> list[Result]:
    runner = Runner(build, options)
    with runner.open(source) as test:
        if test.script.unsupported:
            return test.results()
        runs = _checked(test)
        keep = _to_keep(test, runs, options, build, replace_all)
    results = runner.run(source.path)
    if not any(run.functions for run in runs):
        return _unless_passed(results, source)
    if objections := [each for result in results if (each := _objection(result, keep))]:
        return _noted(objections, REFUSED)
    text = rewrite(source, runs, keep)
    if text == source.text:
        return results
    if Source.read(source.path) != source:
        raise InputError("was changed by someone else meanwhile", source.path)
    write_atomically(source.path, _as_saved(text, source))
    return _noted(runner.run(source.path), UPDATED)


def _checked(test: LitTest) -> list[Checked]:
    """What each FileCheck that reads this test's lines is given; nothing if it is not reached."""
    traces = test.execute(test.runs).values()
    given = {id(command): text for trace in traces for command, text in trace.checked}
    return [
        Checked(check_prefixes(command), expectations(given.get(id(command), "")))
        for line in test.script.lines
        for command in line.commands
        if command.name == "FileCheck" and str(test.source.path) in command.words
    ]


def _to_keep(
    test: LitTest, runs: Sequence[Checked], options: RunOptions, build: Build, replace_all: bool
) -> set[str]:
    """The functions not chosen, those known to be wrong, and those with hand-written checks."""
    source = test.source
    names = source.outline.names
    keep = {name for name in names if not options.chooses(name)}
    for bug in test.directives.known_bugs:
        if bug.id not in build.fixed and bug.range.holds(build.version) is not False:
            keep.update(filter(bug.directive.covers, names))
    prefixes = [prefix for run in runs for prefix in run.prefixes]
    if prefixes and not replace_all:
        checks = CheckFile(source.text, source.outline, prefixes).checks.values()
        keep.update(
            each.function for each in checks if each.function and each.kind in _HAND_WRITTEN
        )
    return keep


def _objection(result: Result, keep: set[str]) -> Result | None:
    """The result without the failures that new check lines would mend, if it still fails."""
    if result.verdict is Verdict.ERROR:
        return result
    is_renewed = result.function not in keep
    findings = [each for each in result.findings if each.rule != filecheck.RULE or not is_renewed]
    if result.verdict is Verdict.FAIL and any(each.severity is Severity.ERROR for each in findings):
        return replace(result, findings=findings)
    return None


def _unless_passed(results: list[Result], source: Source) -> list[Result]:
    if all(result.verdict is not Verdict.PASS for result in results):
        return results
    reason = "no RUN line gives FileCheck the MIR or assembly of a function"
    return [Result(file=shown(source.path), verdict=Verdict.SKIPPED, reason=reason)]


def _noted(results: list[Result], note: str) -> list[Result]:
    return [replace(result, notes=[*result.notes, note]) for result in results]


def _as_saved(text: str, source: Source) -> str:
    """With the file's own line ends and byte order mark."""
    mark = "\ufeff" * source.content.startswith(codecs.BOM_UTF8)
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in source.content else text)
