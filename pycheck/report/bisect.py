"""The report of a bisection, made to be pasted into a bug report."""

from collections.abc import Iterator

from pycheck.base.results import Result
from pycheck.report.model import Conclusion, Report, Section
from pycheck.report.plain import plain_case
from pycheck.workflows.bisect.hunt import Hunt
from pycheck.workflows.bisect.search import Boundary

_MOST_LINES = 40


def bisect_report(hunt: Hunt, command: str = "", about: str = "") -> Report:
    """`command` repeats the last comparison; `about` describes the last suspect."""
    results = [result for step in hunt.steps.values() for result in step.results]
    rows = [(hunt.title(name), hunt.verdict_at(name)) for name in hunt.steps]
    steps = Section("Steps", table=(("at", "outcome"), *rows))
    if (boundary := hunt.boundary) is None:
        old, new = map(hunt.title, hunt.ends)
        title = f"No {hunt.question.change or 'change'} found between {old} and {new}"
        advice = "To follow one failure among several, give --function or --rule."
        sections: tuple[Section, ...] = (steps, Section("Next", advice))
        return Report(results, Conclusion(title, False, sections), {"boundary": None})
    *others, last = boundary.suspects
    where = f"at one of {len(boundary.suspects)} suspects" if others else f"at {hunt.title(last)}"
    title = f"{hunt.question.test} {'breaks' if hunt.change == 'break' else 'is fixed'} {where}"
    sections = (
        _boundary(hunt, boundary, about),
        *_evidence(hunt, boundary),
        steps,
        Section("To reproduce", code=command),
    )
    extra = {"before": boundary.before, "after": list(boundary.suspects), "change": hunt.change}
    return Report(results, Conclusion(title, True, sections), {"boundary": extra})


def _boundary(hunt: Hunt, boundary: Boundary, about: str) -> Section:
    names = [("before", boundary.before), *(("suspect", name) for name in boundary.suspects)]
    rows = [(role, hunt.title(name), hunt.verdict_at(name)) for role, name in names]
    doubts = [
        f"Not confirmed: {hunt.title(name)} comes before, but gives: {hunt.verdict_at(name)}"
        for name in boundary.unconfirmed
    ]
    code = about if len(boundary.suspects) == 1 else ""
    return Section("Boundary", "\n".join(doubts), (("", "at", "outcome"), *rows), code)


def _evidence(hunt: Hunt, boundary: Boundary) -> Iterator[Section]:
    assert hunt.symptom
    sides = {"before": boundary.before, "after": boundary.suspects[-1]}
    shown = (hunt.symptom.shown_by(hunt.steps[name].results) for name in sides.values())
    failure = next(filter(None, shown))
    yield Section("The failure", code=plain_case(failure))
    outputs = [_output_like(failure, hunt.steps[name].results) for name in sides.values()]
    start = _first_difference(*outputs)
    for (side, name), lines in zip(sides.items(), outputs, strict=True):
        code = "\n".join(lines[start : start + _MOST_LINES]) or "(none)"
        yield Section(f"Output {side}: {hunt.title(name)}", code=code)


def _output_like(failure: Result, results: list[Result]) -> list[str]:
    """The code of the same function, without the header that MIR gives it."""
    same = (r.output for r in results if (r.run, r.function) == (failure.run, failure.function))
    text = next(same, "")
    return (
        (text.partition("\nbody:")[2].partition("\n")[2] or text).removesuffix("...\n").splitlines()
    )


def _first_difference(before: list[str], after: list[str]) -> int:
    """Where to start showing two outputs that may be too long to show whole."""
    if max(len(before), len(after)) <= _MOST_LINES:
        return 0
    pairs = enumerate(zip(before, after, strict=False))
    return max(next((line for line, (old, new) in pairs if old != new), 0) - 5, 0)
