"""The rules of the gate: pure functions from the results of two builds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pycheck.base.results import Result, Verdict
from pycheck.checks.run_rules import CRASH
from pycheck.workflows.outcomes import account, broken_rules

_Place = tuple[int | None, str | None, int]
"""The RUN line, the function, and how many results before it have the same two."""


@dataclass(frozen=True)
class Case:
    """One function under one RUN line, on both builds."""

    test: str
    function: str | None
    run: int | None
    base: Result | None
    candidate: Result | None

    @property
    def verdicts(self) -> tuple[Verdict | None, Verdict | None]:
        base, candidate = (side.verdict if side else None for side in (self.base, self.candidate))
        return base, candidate

    @property
    def is_mended(self) -> bool:
        return self.verdicts == (Verdict.FAIL, Verdict.PASS)

    @property
    def is_worse(self) -> bool:
        match self.verdicts:
            case Verdict.PASS, now:
                return now is not Verdict.PASS
            case Verdict.FAIL, Verdict.FAIL:
                before = broken_rules(self.base)  # after a crash, the rest was not judged
                return CRASH.name not in before and not broken_rules(self.candidate) <= before
            case Verdict.INCONCLUSIVE | None, now:
                return now in (Verdict.FAIL, Verdict.ERROR)
        return False


def pair(test: str, base: Iterable[Result], candidate: Iterable[Result]) -> list[Case]:
    """A result for a whole RUN line or file, as after a crash, stands for each function in it."""
    old, new = _by_place(base), _by_place(candidate)
    places = old | new

    def stand_in(place: _Place, side: dict[_Place, Result]) -> _Place:
        return next((p for p in (place, (place[0], None, 0), (None, None, 0)) if p in side), place)

    matches = {place: (stand_in(place, old), stand_in(place, new)) for place in places}
    used = {other for place, others in matches.items() for other in others if other != place}
    return [
        Case(test, place[1], place[0], old.get(before), new.get(after))
        for place, (before, after) in matches.items()
        if place not in used or (place in old and place in new)
    ]


def _by_place(results: Iterable[Result]) -> dict[_Place, Result]:
    earlier: Counter[tuple[int | None, str | None]] = Counter()
    places = {}
    for result in results:
        places[result.run, result.function, earlier[result.run, result.function]] = result
        earlier[result.run, result.function] += 1
    return places


@dataclass(frozen=True)
class Fix:
    """A test that must fail on the base and pass on the candidate."""

    name: str
    cases: Sequence[Case]

    @property
    def objection(self) -> str | None:
        run = [case for case in self.cases if set(case.verdicts) != {Verdict.SKIPPED}]
        if unmended := [case for case in run if case.verdicts[1] is not Verdict.PASS]:
            where = f" in {unmended[0].function}" if unmended[0].function else ""
            return f"does not pass on the candidate{where} ({account(unmended[0].candidate)})"
        if any(case.is_mended for case in run):
            return None
        if unjudged := [case for case in run or self.cases if case.verdicts[0] is not Verdict.PASS]:
            cause = account(unjudged[0].base)
            return f"proves nothing: it does not fail on the base for a real reason ({cause})"
        return "proves nothing: it passes on the base too"


@dataclass(frozen=True)
class Review:
    """What the checkers make of a test that the patches add or change."""

    test: str
    rewritten: Sequence[str]
    cases: Sequence[Case]


@dataclass(frozen=True)
class Decision:
    base: str
    candidate: str
    fixes: Sequence[Fix]
    cases: Sequence[Case]
    reviews: Sequence[Review] = ()
    must_mend: bool = False
    """Patches must be shown to mend something; two builds may just be compared."""

    @property
    def _all_cases(self) -> list[Case]:
        return [*(case for review in self.reviews for case in review.cases), *self.cases]

    @property
    def regressions(self) -> list[Case]:
        worse = [case for case in self._all_cases if case.is_worse]
        return list({(case.test, case.function, case.run): case for case in worse}.values())

    @property
    def results(self) -> list[Result]:
        """One for each place and build. Where the checkers object, theirs."""
        cases = [
            *self.cases,
            *(case for fix in self.fixes for case in fix.cases),
            *self.regressions,
        ]
        found = {
            (side, case.test, result.function, result.run): result
            for case in cases
            for side, result in enumerate((case.base, case.candidate))
            if result
        }
        return list(found.values())

    @property
    def proves_nothing(self) -> bool:
        return (
            self.must_mend
            and not self.fixes
            and not any(case.is_mended for case in self._all_cases)
        )

    @property
    def objections(self) -> list[str]:
        found = [f"{fix.name} {fix.objection}" for fix in self.fixes if fix.objection]
        if self.proves_nothing:
            found.append(
                "the patches prove nothing: no test that fails on the base passes with them"
            )
        if count := len(self.regressions):
            found.append(
                f"{count} {'case is' if count == 1 else 'cases are'} worse on the candidate"
            )
        return found

    @property
    def accepted(self) -> bool:
        return not self.objections
