"""Draws the code round a finding, with line numbers and carets."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from pycheck.base.results import Finding, Mark, Result, Side
from pycheck.report.grouping import counts_in_file
from pycheck.report.style import Style

_CONTEXT_LINES = 2
_INDENT = " " * 4


def excerpt(result: Result, finding: Finding, style: Style, colour: str) -> Iterator[str]:
    sides: dict[Side, dict[int, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    if finding.line is not None:
        sides[finding.side][finding.line] = []
    for mark in finding.marks:
        sides[mark.side][mark.line].append(mark)
    for side in filter(sides.__contains__, (Side.TEST, Side.INPUT, Side.OUTPUT)):
        marks = sides[side]
        line = finding.line if side is finding.side and finding.line else min(marks)
        place = f"{result.file}:{line}" if counts_in_file(result, side) else f"{side}, line {line}"
        yield _INDENT + style.paint(f"--> {place}", "blue")
        yield from _listing(_context(result, side, marks), marks, style, colour)


def _context(result: Result, side: Side, marks: dict[int, list[Mark]]) -> dict[int, str]:
    """The lines near the marked ones, as far as the result holds them."""
    text, first = {
        Side.OUTPUT: (result.output, result.output_line),
        Side.INPUT: (result.input, result.input_line),
        Side.TEST: ("", 1),
    }[side]
    lines = _lines(text)
    return {
        number: lines[number - first]
        for marked in marks
        for number in range(marked - _CONTEXT_LINES, marked + _CONTEXT_LINES + 1)
        if 0 <= number - first < len(lines) and lines[number - first].strip()
    }


@lru_cache(maxsize=3)  # a long function can have thousands of findings
def _lines(text: str) -> list[str]:
    return text.split("\n")


def _listing(
    context: dict[int, str], marks: dict[int, list[Mark]], style: Style, colour: str
) -> Iterator[str]:
    numbers = sorted(context.keys() | {line for line in marks if marks[line]})
    digits = len(str(max(numbers, default=0)))
    room = style.width and style.width - len(_INDENT) - digits - 3

    def row(gutter: object, text: str) -> str:
        return _INDENT + style.paint(f"{gutter:>{digits}} | ", "blue") + text

    for index, number in enumerate(numbers):
        if index and number > numbers[index - 1] + 1:
            yield _INDENT + style.paint("...", "blue")
        if not marks.get(number):
            text = context[number].strip()
            yield row(number, style.paint(_clip(text, 0, 0, room)[0], bold=number in marks))
        shown = None
        for mark in marks.get(number, ()):
            text, start, end = _clip(*_unindented(mark), room)
            if text != shown:
                yield row(number, style.paint(text, bold=True))
                shown = text
            for line in _underline(start, end, mark.label, room):
                yield row("", style.paint(line, colour))


def _unindented(mark: Mark) -> tuple[str, int, int]:
    text = mark.text.strip()
    margin = mark.text.index(text)
    return (
        (text, max(mark.start - margin, 0), mark.end - margin) if mark.end else (text, 0, len(text))
    )


def _clip(text: str, start: int, end: int, room: int | None) -> tuple[str, int, int]:
    """The part of a line that fits and holds the span's beginning, and the span within it."""
    text = text.replace("\t", " ")
    if room is None or len(text) <= room:
        return text, start, end
    skip = 0 if end <= room - 3 else max(0, min(start - 8, len(text) - room))
    part = text[skip : skip + room]
    if skip:
        part = "..." + part[3:]
    if skip + room < len(text):
        part = part[:-3] + "..."
    return part, start - skip, min(end - skip, room)


def _underline(start: int, end: int, label: str, room: int | None) -> list[str]:
    carets = " " * start + "^" * max(end - start, 1)
    if room is None or len(carets) + len(label) < room:
        return [f"{carets} {label}".rstrip()]
    return [carets, *Style(width=room).wrap(label, 0)]
