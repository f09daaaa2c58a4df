"""The report of a sweep."""

from collections import Counter

from pycheck.base.results import Result, Verdict
from pycheck.report.model import Conclusion, Report, Section
from pycheck.report.plain import plain_case
from pycheck.workflows.sweep.causes import Cause
from pycheck.workflows.sweep.run import Sweep

_JUDGED = (Verdict.PASS, Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.ERROR)
_CHOICES_SHOWN = 6
_CAUSES_SHOWN = 10
_NO_TESTS = "Give -o DIR to have a lit test written for each."


def sweep_report(sweep: Sweep, *, verbose: bool = False) -> Report:
    """Keeps one result for each cause and build, while its summary counts every judged case."""
    counts: Counter[Verdict] = sum(sweep.counts.values(), Counter())
    failed = [result for cause in sweep.causes for result in cause.results]
    shown = [] if verbose else sweep.causes[:_CAUSES_SHOWN]  # a verbose report has every result
    sections = [_example(number, cause) for number, cause in enumerate(shown, 1)]
    if sweep.causes:
        rows = [_row(number, cause) for number, cause in enumerate(sweep.causes, 1)]
        tests = f"Their tests are in {sweep.folder}." if sweep.folder else _NO_TESTS
        sections.append(Section("Causes", tests, (("", "rule", "builds", "needs"), *rows)))
    if sweep.unjudged:
        rows = [_undecided(result) for result in sweep.unjudged.values()]
        sections.append(Section("Not decided", table=(("build", "verdict", "such as"), *rows)))
    rows = [(name, *(str(tally[v]) for v in _JUDGED)) for name, tally in sweep.counts.items()]
    sections.append(Section("Cases", table=(("build", *(v.value for v in _JUDGED)), *rows)))
    title = f"{sweep.name}: {counts.total()} cases, {counts[Verdict.FAIL]} failed"
    conclusion = Conclusion(title, set(counts) == {Verdict.PASS}, tuple(sections))
    causes = [
        {
            "fault": cause.fault,
            "builds": _builds(cause),
            "needs": {axis: sorted(labels) for axis, labels in cause.choices.items()},
        }
        for cause in sweep.causes
    ]
    return Report([*failed, *sweep.unjudged.values()], conclusion, {"causes": causes}, dict(counts))


def _builds(cause: Cause) -> list[str]:
    return [str(result.build) for result in cause.results]


def _needs(cause: Cause) -> str:
    def listed(labels: set[str]) -> str:
        more = len(labels) - _CHOICES_SHOWN
        return " | ".join([*sorted(labels)[:_CHOICES_SHOWN], *([f"{more} more"] * (more > 0))])

    needs = [f"{axis} = {listed(labels)}" for axis, labels in cause.choices.items()]
    return f"{cause.space.name}: {'; '.join(needs) or 'the plainest case'}"


def _row(number: int, cause: Cause) -> tuple[str, ...]:
    rule, _, last_words = cause.fault.partition(" ")
    return str(number), rule, ", ".join(_builds(cause)), f"{_needs(cause)} {last_words}".strip()


def _undecided(result: Result) -> tuple[str, ...]:
    case = f" ({result.function})" if result.function else ""
    return str(result.build), result.verdict.value, result.reason + case


def _example(number: int, cause: Cause) -> Section:
    return Section(
        f"Cause {number}: {cause.fault}", _needs(cause), code=plain_case(cause.results[-1])
    )
