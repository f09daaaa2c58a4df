"""Turns one failed FileCheck run into a verdict on each function.

FileCheck gives up at its first error, or at best on the rest of that CHECK-LABEL block. So the
checks of each function that failed are taken out and it runs again, until nothing new fails.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pycheck.base.results import Finding, Mark, Severity, Side
from pycheck.checks.run_rules import FILECHECK
from pycheck.suite.outline import Outline, numbered

_MESSAGE = re.compile(r"^(.+?):(\d+):(?:\d+:)? (error|note): (.*)", re.MULTILINE)
_POSITION = re.compile(r"^Current position at .+?:(\d+):", re.MULTILINE)  # the filecheck package's
_BEFORE, _AFTER = 3, 6


@dataclass
class Mismatches:
    findings: dict[str | None, list[Finding]] = field(default_factory=dict)
    """By function; under None those of checks that belong to none."""
    unreached: set[str] = field(default_factory=set)
    """Functions whose checks could not be tried."""

    def merge(self, other: Mismatches) -> None:
        self.unreached |= other.unreached
        for function, findings in other.findings.items():
            self.findings.setdefault(function, []).extend(findings)


@dataclass
class _Error:
    line: int | None
    """Of the check; None for one from the command line, such as --implicit-check-not."""
    message: str
    notes: list[tuple[int, str]] = field(default_factory=list)
    """What is said about lines of the checked text."""


@dataclass(frozen=True)
class Check:
    prefix: str
    kind: str
    """`NEXT`, `NOT`, `LABEL`, `COUNT-4` and so on, or empty."""
    pattern: str
    function: str | None

    @property
    def is_label(self) -> bool:
        return self.kind == "LABEL"


class CheckFile:
    """A test's check lines under some prefixes, and the function that each belongs to."""

    def __init__(self, text: str, outline: Outline, prefixes: Sequence[str]) -> None:
        self.text = text
        self._lines = text.split("\n")
        self._names = set(outline.names)
        self.checks = dict(self._read(text, outline, prefixes))

    @property
    def is_labelled(self) -> bool:
        """Whether each function's checks begin with a label."""
        firsts = {check.function: check for check in reversed(self.checks.values())}
        return all(check.is_label for function, check in firsts.items() if function)

    def attribute(self, said: str, checked: str, rerun: Callable[[str], str]) -> Mismatches:
        """`said` is FileCheck's complaint about `checked`. `rerun` takes a text of checks, and
        returns the complaint about that, or nothing."""
        found = Mismatches()
        dropped: set[int] = set()
        while said:
            errors = _errors(said)
            owners = [self._owner(error, checked) for error in errors]
            known = set(found.findings)
            for owner, error in zip(owners, errors, strict=True):
                if owner not in known:
                    found.findings.setdefault(owner, []).append(self._finding(error, checked))
            if self._all_were_tried(errors, said):
                break
            spent = self._spent_lines(errors, set(owners)) - dropped
            if not spent:
                found.unreached = {c.function for c in self.checks.values() if c.function}
                break
            dropped |= spent
            said = rerun(self.without(dropped)) if dropped != self.checks.keys() else ""
        return found

    def without(self, lines: set[int]) -> str:
        return "\n".join("" if n in lines else line for n, line in enumerate(self._lines, 1))

    def _read(
        self, text: str, outline: Outline, prefixes: Sequence[str]
    ) -> Iterator[tuple[int, Check]]:
        names = "|".join(map(re.escape, prefixes))
        suffix = r"(?:-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{\w+\})?"
        labelled = None
        for line, match in numbered(re.compile(rf"(?<![\w-])({names}){suffix}:(.*)"), text):
            if re.search(r"\b(COM|RUN):", self._lines[line - 1].partition(match[0])[0]):
                continue
            prefix, kind, pattern = match.groups("")
            if kind == "LABEL":
                labelled = self._named_in(pattern)
            around = outline.around(line)
            only = outline.functions[0].name if len(self._names) == 1 else None
            function = (labelled if kind == "LABEL" else None) or around or labelled
            yield (
                line,
                Check(prefix, kind, pattern.strip(), function or outline.owner(line) or only),
            )
            labelled = labelled if around in (None, labelled) else None

    def _named_in(self, text: str) -> str | None:
        words = re.findall(r"[-\w$.]+", re.sub(r"\{\{.*?\}\}|^\s*name:", " ", text))
        return next((word for word in reversed(words) if word in self._names), None)

    def _owner(self, error: _Error, checked: str) -> str | None:
        if error.line is not None:
            check = self.checks.get(error.line)
            return check.function if check else None
        above = checked.split("\n")[: error.notes[0][0]] if error.notes else []
        starts = (re.match(r"name: +(\S+)|([\w$.]+):", line) for line in reversed(above))
        names = (start[1] or start[2] for start in starts if start)
        return next((name for name in names if name in self._names), None)

    def _all_were_tried(self, errors: list[_Error], said: str) -> bool:
        """LLVM's FileCheck goes on at the next label, unless a label is what failed."""
        lost_label = any(self._is_label(error.line) for error in errors)
        return self.is_labelled and not lost_label and not _POSITION.search(said)

    def _is_label(self, line: int | None) -> bool:
        return line in self.checks and self.checks[line].is_label

    def _spent_lines(self, errors: list[_Error], owners: set[str | None]) -> set[int]:
        """Labels that matched stay, to keep the other functions' checks within bounds."""
        owned = {n for n, c in self.checks.items() if c.function in owners and not c.is_label}
        return owned | {error.line for error in errors if error.line in self.checks}

    def _finding(self, error: _Error, checked: str) -> Finding:
        marks: tuple[Mark, ...] = ()
        if error.line and error.line <= len(self._lines):
            marks = (Mark(error.line, self._lines[error.line - 1], "", side=Side.TEST),)
        detail = _surroundings(checked, error.notes)
        return Finding(
            FILECHECK.name,
            Severity.ERROR,
            error.line,
            error.message,
            marks,
            detail=detail,
            side=Side.TEST,
        )


def whole_complaint(said: str, checked: str) -> Finding:
    """For checks that stand in another file than the test."""
    error = _errors(said)[0]
    first_line = said.partition("\n")[0]
    return Finding(
        FILECHECK.name, Severity.ERROR, None, first_line, detail=_surroundings(checked, error.notes)
    )


def _errors(said: str) -> list[_Error]:
    said = said.partition("\nInput file: ")[0]
    errors: list[_Error] = []
    for file, line, kind, message in _MESSAGE.findall(said):
        if kind == "error":
            errors.append(_Error(None if file == "command line" else int(line), message))
        elif errors:
            errors[-1].notes.append((int(line), message))
    for error, line in zip(errors, _POSITION.findall(said), strict=False):
        error.notes.append((int(line), "scanning from here"))
    return errors or [_Error(None, said.strip().partition("\n")[0])]


def _surroundings(checked: str, notes: list[tuple[int, str]]) -> str:
    """The numbered lines round each that FileCheck points at, with its words below."""
    lines = checked.removesuffix("\n").split("\n")
    near = {n for at, _ in notes for n in range(at - _BEFORE, at + _AFTER + 1)}
    rows: list[str] = []
    for number in sorted(n for n in near if 1 <= n <= len(lines)):
        if rows and number - 1 not in near:
            rows.append("  ...")
        rows.append(f"{number:5} | {lines[number - 1]}")
        rows += [f"      ^ {note}" for at, note in notes if at == number]
    return "\n".join(["output:", *rows]) if rows else ""
