"""The report of a gate."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pycheck.base.results import Finding, Result, Severity, Verdict
from pycheck.report.model import Conclusion, Report, Section
from pycheck.report.plain import plain_case
from pycheck.workflows.gate.decision import Case, Decision, Review
from pycheck.workflows.outcomes import account

_MOST_ROWS = 25
_MOST_IN_FULL = 3
_JUDGED = {Verdict.PASS, Verdict.FAIL}


def gate_report(decision: Decision, notes: Sequence[str]) -> Report:
    """With the real outcome of each test on both builds."""
    word = "Accepted" if decision.accepted else "Rejected"
    sections = [*_sections(decision), Section("Builds", "\n".join(notes))]
    shown = tuple(section for section in sections if section.text or section.table or section.code)
    title = f"{word}: {decision.candidate} against {decision.base}"
    facts = {
        "accepted": decision.accepted,
        "base": decision.base,
        "candidate": decision.candidate,
        "objections": decision.objections,
        "fixes": [{"test": fix.name, "objection": fix.objection} for fix in decision.fixes],
        "regressions": [
            {"file": case.test, "function": case.function, "run": case.run}
            for case in decision.regressions
        ],
        "rewritten": {one.test: one.rewritten for one in decision.reviews if one.rewritten},
    }
    return Report(decision.results, Conclusion(title, decision.accepted, shown), {"gate": facts})


def candidate_report(decision: Decision) -> Report:
    """For CI systems, which mark each failure: here only what the gate objects to fails."""
    worse = decision.regressions
    places = {(case.test, case.function, case.run) for case in worse}
    results = [
        _objection(
            c.test, f"{account(c.base)} on the base, but {account(c.candidate)}", decision, c
        )
        for c in worse
    ]
    for case in decision.cases:
        if (result := case.candidate) and (case.test, case.function, case.run) not in places:
            if result.verdict not in (Verdict.PASS, Verdict.SKIPPED):
                excuse = Verdict.KNOWN_BUG if result.verdict is Verdict.FAIL else Verdict.SKIPPED
                reason = f"no worse than on the base ({account(result)})"
                result = replace(result, verdict=excuse, reason=reason, findings=[])
            results.append(result)
    results += [
        _objection(fix.name, fix.objection, decision) for fix in decision.fixes if fix.objection
    ]
    if decision.proves_nothing:
        results.append(_objection(decision.candidate, decision.objections[0], decision))
    return Report(results)


def _objection(file: str, message: str, decision: Decision, case: Case | None = None) -> Result:
    if case and case.candidate and case.candidate.verdict is Verdict.FAIL:
        return case.candidate
    return Result(
        file=file,
        function=case.function if case else None,
        run=case.run if case else None,
        build=decision.candidate,
        verdict=Verdict.FAIL,
        findings=[Finding("gate", Severity.ERROR, None, message)],
    )


def _sections(decision: Decision) -> Iterator[Section]:
    yield Section("Why", "\n".join(decision.objections))
    if decision.fixes:
        rows = [
            (fix.name, _tally(fix.cases, 0), _tally(fix.cases, 1), "no" if fix.objection else "yes")
            for fix in decision.fixes
        ]
        yield Section("Fix tests", table=(("test", "base", "candidate", "proved"), *rows))
    worse = decision.regressions
    yield _listing("Worse on the candidate", worse)
    for case in worse[:_MOST_IN_FULL]:
        if case.candidate and case.candidate.findings:
            yield Section(_name(case), code=plain_case(case.candidate))
    yield from (_review(review) for review in decision.reviews if review.rewritten)
    proofs = {(case.test, case.function) for fix in decision.fixes for case in fix.cases}
    mended = [c for c in decision.cases if c.is_mended and (c.test, c.function) not in proofs]
    yield _listing("Also mended" if decision.fixes else "Mended", mended)
    unjudged = [
        case
        for case in decision.cases
        if not case.is_worse
        and case.verdicts[1] is not Verdict.PASS
        and set(case.verdicts) not in ({Verdict.FAIL}, {Verdict.SKIPPED})
    ]
    yield _listing("Could not be compared", unjudged)
    totals = (
        (decision.base, _tally(decision.cases, 0)),
        (decision.candidate, _tally(decision.cases, 1)),
    )
    yield Section("All tests, with no known bug excused", table=(("build", "cases"), *totals))


def _name(case: Case) -> str:
    function = f"::{case.function}" if case.function else ""
    return f"{case.test}{function}" + (f" (RUN {case.run})" if (case.run or 1) > 1 else "")


def _tally(cases: Sequence[Case], side: int) -> str:
    counts = Counter(case.verdicts[side] for case in cases)
    return (
        ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        or "none"
    )


def _listing(title: str, cases: Sequence[Case]) -> Section:
    rows = [(_name(c), account(c.base), account(c.candidate)) for c in cases[:_MOST_ROWS]]
    more = f"The first {len(rows)} of {len(cases)}." if len(cases) > len(rows) else ""
    return Section(title, more, (("case", "base", "candidate"), *rows) if rows else ())


def _review(review: Review) -> Section:
    text = f"With all checkers on, the candidate gives {_tally(review.cases, 1)}."
    if any(case.verdicts[1] not in _JUDGED for case in review.cases):
        text += " They do not vouch for all of it: read these lines."
    lines = list(review.rewritten[: 2 * _MOST_ROWS])
    if left := len(review.rewritten) - len(lines):
        lines.append(f"... and {left} more")
    return Section(f"CHECK lines rewritten in {review.test}", text, code="\n".join(lines))
