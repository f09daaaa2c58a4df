"""What KNOWN-BUG and XFAIL make of results."""

from collections.abc import Collection, Sequence

from pycheck.base.results import Finding, Result, Severity, Side, Verdict
from pycheck.checks.run_rules import CRASH, TOOL_FAILED, UNEXPECTED_PASS, VERIFIER
from pycheck.llvm.builds import Build
from pycheck.suite.directives import KnownBug

_STOPS_THE_RUN = {CRASH.name, TOOL_FAILED.name}
_BEYOND_XFAIL = {CRASH.name, VERIFIER.name, UNEXPECTED_PASS.name}


def apply_known_bugs(
    results: Sequence[Result], bugs: Sequence[KnownBug], build: Build, *, is_whole: bool = True
) -> None:
    """Changes the results of one RUN line in place. An excused result keeps its findings.

    A mark above the first function is met if any function fails, which cannot be denied unless the
    results are those of the whole file.
    """
    ranged = [(bug, bug.range.holds(build.version)) for bug in bugs if bug.id not in build.fixed]
    active = [bug for bug, holds in ranged if holds]
    undecided = [bug for bug, holds in ranged if holds is None]
    unmet = [bug for bug in active if _is_unmet(bug, results, is_whole)]
    for result in results:
        if marks := _covering(unmet, result):
            result.findings = [*result.findings, *(_unexpected(bug, build) for bug in marks)]
            result.verdict = Verdict.FAIL
        elif result.verdict is Verdict.FAIL and (marks := _excusing(active, result)):
            result.verdict, result.reason = Verdict.KNOWN_BUG, "; ".join(map(str, marks))
        elif _hangs_on(undecided, active, result):
            result.verdict = Verdict.INCONCLUSIVE
            result.reason = (
                f"KNOWN-BUG {_covering(undecided, result)[0].range.text} names a date, "
                f"and build '{build.name}' does not tell its own"
            )


def apply_xfail(
    results: Sequence[Result], refused: Collection[int], *, is_whole: bool = True
) -> None:
    """As in lit, any failure meets XFAIL, and so does an input that a tool of the runs in `refused`
    turned down. Unlike in lit, a crash, a missing tool or a time-out stays what it is."""
    if is_whole and all(result.verdict is Verdict.PASS for result in results):
        message = "the test passes, but XFAIL says that it fails"
        for result in results:
            result.verdict = Verdict.FAIL
            result.findings = [Finding(UNEXPECTED_PASS.name, Severity.ERROR, None, message)]
    for result in results:
        failed = result.verdict is Verdict.FAIL and _failed(result).isdisjoint(_BEYOND_XFAIL)
        if failed or (result.verdict is Verdict.ERROR and result.run in refused):
            result.verdict, result.reason = Verdict.KNOWN_BUG, "XFAIL says that it fails"


def _failed(result: Result) -> set[str]:
    return {finding.rule for finding in result.findings if finding.severity is Severity.ERROR}


def _covering(bugs: Sequence[KnownBug], result: Result) -> list[KnownBug]:
    return [bug for bug in bugs if bug.directive.covers(result.function)]


def _excused(bug: KnownBug, result: Result) -> set[str]:
    never_excused = {TOOL_FAILED.name} if CRASH.name in bug.rules else _STOPS_THE_RUN
    rules = _failed(result) - never_excused
    if result.function is None:  # `llc` stopped there, and nothing else was judged
        rules.discard(VERIFIER.name)
    return rules & bug.rules if bug.rules else rules


def _excusing(bugs: Sequence[KnownBug], result: Result) -> list[KnownBug]:
    """The marks that between them excuse every failure of the result, or none."""
    marks = [bug for bug in _covering(bugs, result) if _excused(bug, result)]
    excused = {rule for bug in marks for rule in _excused(bug, result)}
    return marks if excused == _failed(result) else []


def _hangs_on(undecided: list[KnownBug], active: list[KnownBug], result: Result) -> bool:
    if result.verdict is Verdict.PASS:
        return bool(_covering(undecided, result))
    return result.verdict is Verdict.FAIL and bool(_excusing([*active, *undecided], result))


def _is_unmet(bug: KnownBug, results: Sequence[Result], is_whole: bool) -> bool:
    """Whether all that the mark covers was judged, and nothing that it would excuse was found."""
    covered = [result for result in results if bug.directive.covers(result.function)]
    if bug.directive.function is None and not is_whole:
        return False
    return all(
        result.verdict in (Verdict.PASS, Verdict.FAIL)
        and _failed(result).isdisjoint({*_STOPS_THE_RUN, VERIFIER.name})
        and not _excused(bug, result)
        for result in covered
    )


def _unexpected(bug: KnownBug, build: Build) -> Finding:
    message = f"KNOWN-BUG {bug.range.text} holds {build.version}, but the bug does not show"
    fix = "narrow the range" + (
        f", or list '{bug.id}' under `fixed` for this build" if bug.id else ""
    )
    return Finding(
        UNEXPECTED_PASS.name, Severity.ERROR, bug.directive.line, message, fix=fix, side=Side.TEST
    )
