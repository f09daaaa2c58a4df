"""The errors that users see as a message and exit status 2, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class PycheckError(Exception):
    """Something could not be run: bad input, a missing tool, a time-out."""


class InputError(PycheckError):
    """A file that the user gave is wrong."""

    def __init__(self, message: str, file: str | PathLike[str], line: int | None = None) -> None:
        super().__init__(message, file, line)
        self.message = message
        self.file = str(file)
        self.line = line

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.message}"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The tail of an error message that names the nearest known word, or nothing."""
    matches = get_close_matches(word, list(known), n=1)
    return f"; did you mean '{matches[0]}'?" if matches else ""
