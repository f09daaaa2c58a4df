"""Everything that a command has to report, from which each format is written."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from pycheck.base.results import Result, Verdict, summarise


class Section(Struct, frozen=True):
    """A part of a conclusion. All of it is plain text: each format does its own escaping."""

    title: str
    text: str = ""
    table: tuple[tuple[str, ...], ...] = ()
    """The heading row first."""
    code: str = ""
    """Preformatted: a command, a diff, a listing."""


class Conclusion(Struct, frozen=True):
    """What a workflow such as a gate or a bisection makes of its results."""

    title: str
    ok: bool
    sections: tuple[Section, ...] = ()


@dataclass
class Report:
    results: list[Result]
    conclusion: Conclusion | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """Further top-level keys of the JSON report, such as `boundary`."""
    counts: dict[Verdict, int] | None = None
    """The summary, where more was judged than `results` keeps."""

    @property
    def summary(self) -> dict[Verdict, int]:
        if self.counts is None:
            return summarise(self.results)
        return {verdict: self.counts.get(verdict, 0) for verdict in Verdict}
