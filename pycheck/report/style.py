"""What a terminal can show: colour, width, and text that cannot act as a control code."""

import os
import re
import shutil
import textwrap
from dataclasses import dataclass
from typing import TextIO

lazy import click

# Control codes, lone surrogates (bytes that were not UTF-8) and the two non-characters of XML.
_UNPRINTABLE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LEAST_WIDTH = 30


def printable(text: str) -> str:
    """The text with what a terminal would obey, or XML refuse, replaced column for column."""
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


@dataclass(frozen=True)
class Style:
    """The default suits a pipe or a file: no colour, and no line is ever broken."""

    colour: bool = False
    width: int | None = None

    @classmethod
    def of(cls, stream: TextIO) -> Style:
        terminal = stream.isatty()
        wanted = os.environ.get("FORCE_COLOR") or (terminal and os.environ.get("TERM") != "dumb")
        return cls(
            colour=bool(wanted) and not os.environ.get("NO_COLOR"),
            width=max(shutil.get_terminal_size().columns, _LEAST_WIDTH) if terminal else None,
        )

    def paint(self, text: str, colour: str | None = None, *, bold: bool = False) -> str:
        if not self.colour:
            return printable(text)
        return click.style(printable(text), fg=colour, bold=bold or None)

    def fits(self, columns: int) -> bool:
        return self.width is None or columns <= self.width

    def wrap(self, text: str, indent: int, colour: str | None = None) -> list[str]:
        """Prose, broken between words to fit."""
        lines = []
        for line in text.splitlines():
            lines += [" " * indent + line] if self.width is None else self._break(line, indent)
        return [self.paint(line, colour) for line in lines]

    def _break(self, line: str, indent: int) -> list[str]:
        return textwrap.wrap(
            line,
            self.width or len(line),
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + 2),
            break_long_words=False,
            break_on_hyphens=False,
        )

    def verbatim(self, text: str, indent: int) -> list[str]:
        """Commands and listings, which must stay whole to be pasted."""
        return [" " * indent + line for line in printable(text).splitlines()]


PLAIN = Style()
