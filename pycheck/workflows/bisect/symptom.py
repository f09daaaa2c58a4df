"""The one failure that a bisection hunts, and whether a build shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pycheck.base.results import Result, Side, Verdict
from pycheck.workflows.faults import errors_of, last_words
from pycheck.workflows.outcomes import broken_rules


class Sign(NamedTuple):
    """A failure, by what stays the same from build to build."""

    run: int | None
    function: str | None
    rule: str
    detail: str


@dataclass(frozen=True)
class Symptom:
    signs: frozenset[Sign]
    rule: str | None = None
    """If the user named one, other failures do not hide that it is absent."""

    @classmethod
    def between(
        cls, failing: Sequence[Result], passing: Sequence[Result], rule: str | None
    ) -> Symptom | None:
        """What is wrong in the first results and surely right in the second."""
        signs = [sign for result in failing for sign in _signs(result) if rule in (None, sign.rule)]
        own = frozenset(sign for sign in signs if _is_absent(sign, passing, rule))
        return cls(own, rule) if own else None

    def shown_by(self, results: Sequence[Result]) -> Result | None:
        return next((result for result in results if self.signs & set(_signs(result))), None)

    def is_absent_from(self, results: Sequence[Result]) -> bool:
        return all(_is_absent(sign, results, self.rule) for sign in self.signs)

    def obstacle_in(self, results: Sequence[Result]) -> Result | None:
        """Of results that neither show it nor are free of it, the one that is in the way."""
        near = (result for sign in sorted(self.signs, key=str) for result in _at(sign, results))
        return next((one for one in [*near, *results] if not is_clean(one, self.rule)), None)


def _signs(result: Result) -> Iterator[Sign]:
    for finding in errors_of(result):
        # One crash is told from another by its message, and one CHECK by its line.
        line = str(finding.line) if finding.side is Side.TEST else ""
        yield Sign(result.run, result.function, finding.rule, last_words(finding) or line)


def _at(sign: Sign, results: Sequence[Result]) -> list[Result]:
    return [r for r in results if r.run == sign.run and sign.function in (None, r.function)]


def _is_absent(sign: Sign, results: Sequence[Result], rule: str | None) -> bool:
    there = _at(sign, results)
    return bool(there) and all(is_clean(result, rule) for result in there)


def is_clean(result: Result, rule: str | None) -> bool:
    """Whether it was judged to the end, and keeps the rule or, with none named, all rules."""
    if rule and result.verdict is Verdict.FAIL and result.output and not result.reason:
        return rule not in broken_rules(result)
    return result.verdict is Verdict.PASS
