"""The one result model, which every command fills and every report prints."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    ERROR = "error"
    KNOWN_BUG = "known-bug"
    SKIPPED = "skipped"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Side(StrEnum):
    """The text that a line number counts in."""

    OUTPUT = "output"
    """The judged code: the file itself, or what `Result.command` printed."""
    INPUT = "input"
    """The code that it is compared with."""
    TEST = "test"
    """The test file, for a CHECK line or a directive."""


class Mark(Struct, frozen=True):
    """A line of code that a finding points at."""

    line: int
    text: str
    label: str
    start: int = 0
    """The column in `text` at which the carets begin."""
    end: int = 0
    """The column at which they stop; 0 underlines the whole text."""
    side: Side = Side.OUTPUT


class Finding(Struct, frozen=True):
    """One thing that is wrong."""

    rule: str
    severity: Severity
    line: int | None
    message: str
    marks: tuple[Mark, ...] = ()
    path: tuple[str, ...] = ()
    """The blocks from cause to effect."""
    fix: str = ""
    detail: str = ""
    """Preformatted evidence: a counterexample, or a tool's own words."""
    rank: int = 0
    """Reports put findings of higher rank first."""
    side: Side = Side.OUTPUT


class Result(Struct, kw_only=True):
    """The verdict on one function, under one RUN line, on one build."""

    file: str
    function: str | None = None
    run: int | None = None
    """Which of the file's RUN lines, counted from 1."""
    mcpu: str | None = None
    build: str | None = None
    verdict: Verdict
    findings: list[Finding] = []
    reason: str = ""
    """Why it is an error, inconclusive, skipped or a known bug."""
    checkers: list[str] = []
    """The checkers that judged it."""
    command: str = ""
    """A shell command that reproduces the output."""
    line: int | None = None
    """Where the function starts in `file`."""
    run_text: str = ""
    """The RUN line as written."""
    run_line: int | None = None
    filecheck: str = ""
    """Which FileCheck was used."""
    cached: bool = False
    """Whether it came from the cache of results."""
    notes: list[str] = []
    """What was done on the way, such as a translation."""
    input: str = ""
    """The function as the tool got it. Kept only where there is a finding."""
    input_line: int = 1
    output: str = ""
    """The function as it was judged. Kept only where there is a finding."""
    output_line: int = 1


def summarise(results: Iterable[Result]) -> dict[Verdict, int]:
    counts = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in Verdict}


def exit_status(summary: dict[Verdict, int]) -> int:
    """1 for a failure, else 2 for an error or nothing checked, else 3 if inconclusive, else 0."""
    seen = {verdict for verdict, count in summary.items() if count}
    if Verdict.FAIL in seen:
        return 1
    if Verdict.ERROR in seen or seen <= {Verdict.SKIPPED}:
        return 2
    return 3 if Verdict.INCONCLUSIVE in seen else 0
