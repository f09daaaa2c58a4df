"""The assembler's integer expressions, and the symbols that a file sets."""

import operator
import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, lru_cache, reduce
from typing import Any

from pycheck.program.assembly.comments import without_comments

MAX_NESTING = 64
NAME = r"[A-Za-z_.$][\w.$]*"

Lookup = Callable[[str], int | None]
"""Gives a symbol's value, or None if only the linker knows it."""


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise ValueError("division by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


# GNU precedence, which is not C's: `|` and `&` bind tighter than `+`. A true comparison is -1.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda a, b: int(bool(a or b))),
    "&&": (2, lambda a, b: int(bool(a and b))),
    "==": (3, lambda a, b: -(a == b)),
    "!=": (3, lambda a, b: -(a != b)),
    "<>": (3, lambda a, b: -(a != b)),
    "<": (3, lambda a, b: -(a < b)),
    "<=": (3, lambda a, b: -(a <= b)),
    ">": (3, lambda a, b: -(a > b)),
    ">=": (3, lambda a, b: -(a >= b)),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "|": (5, operator.or_),
    "^": (5, operator.xor),
    "&": (5, operator.and_),
    "!": (5, lambda a, b: a | ~b),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda a, b: a - b * _divide(a, b)),
    "<<": (6, lambda a, b: a << (b & 63)),
    ">>": (6, lambda a, b: a % 2**64 >> (b & 63)),
}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": lambda value: int(not value),
}
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {"max": max, "min": min, "or": operator.or_}
_TOKEN = re.compile(r'[\w.$@]+|"[^"]*"(?:@\w+)*|<<|>>|[<>=!]=|<>|&&|\|\||\S', re.ASCII)
_NUMBER = re.compile(r"0x([\da-f]+)|(\d[\da-f]*)h|0b([01]+)|(0[0-7]*)|([1-9]\d{0,30})", re.I)
_BASES = (16, 16, 2, 8, 10)
_SYMBOL = re.compile(rf'(?:{NAME}|"[^"]*"|\d+[bf])(?:@\w+)*')


def signed(value: int, bits: int) -> int:
    sign = 1 << (bits - 1)
    return ((value & (2 * sign - 1)) ^ sign) - sign


def evaluate(text: str, lookup: Lookup) -> int | None:
    """The 64-bit value, or None if it rests on an address. Raises ValueError if malformed."""
    if (value := _number(text)) is not None:
        return value
    tokens = [*_TOKEN.findall(text), ""][::-1]
    value = _binary(tokens, lookup, 1, 0)
    if tokens[-1]:
        raise ValueError(f"unexpected '{tokens[-1]}' in '{text}'")
    return value


def constant(text: str, lookup: Lookup) -> int:
    """The value of an expression that the assembler must know."""
    value = evaluate(text, lookup)
    if value is None:
        raise ValueError(f"'{text.strip()}' uses a symbol that is not set to a number")
    return value


@lru_cache(maxsize=4096)
def _number(text: str) -> int | None:
    match = _NUMBER.fullmatch(text)
    if not match or not match.lastindex:
        return None
    value = int(match[match.lastindex], _BASES[match.lastindex - 1])
    if value >> 64:
        raise ValueError(f"{text[:40]} does not fit in 64 bits")
    return signed(value, 64)


def _binary(tokens: list[str], lookup: Lookup, lowest: int, depth: int) -> int | None:
    left = _term(tokens, lookup, depth)
    while (binary := _BINARY.get(tokens[-1])) and binary[0] >= lowest:
        tokens.pop()
        right = _binary(tokens, lookup, binary[0] + 1, depth + 1)
        left = None if left is None or right is None else signed(binary[1](left, right), 64)
    return left


def _term(tokens: list[str], lookup: Lookup, depth: int) -> int | None:
    if depth > MAX_NESTING:
        raise ValueError(f"an expression is nested more than {MAX_NESTING} deep")
    if not tokens[-1]:
        raise ValueError("an operand or a part of one is missing")
    token = tokens.pop()
    if token in _UNARY:
        value = _term(tokens, lookup, depth + 1)
        return None if value is None else _UNARY[token](value)
    if token == "(":
        return _arguments(tokens, lookup, depth)[-1]
    if (value := _number(token)) is not None:
        return value
    if not _SYMBOL.fullmatch(token):
        raise ValueError(f"unexpected '{token}'")
    if tokens[-1] != "(":
        return None if "@" in token else lookup(token.strip('"'))
    tokens.pop()
    values = _arguments(tokens, lookup, depth)
    known = [value for value in values if value is not None]
    return reduce(_FUNCTIONS[token], known) if token in _FUNCTIONS and known == values else None


def _arguments(tokens: list[str], lookup: Lookup, depth: int) -> list[int | None]:
    values = [_binary(tokens, lookup, 1, depth + 1)]
    while tokens[-1] == ",":
        tokens.pop()
        values.append(_binary(tokens, lookup, 1, depth + 1))
    if tokens[-1] != ")":
        raise ValueError("a ')' is missing")
    tokens.pop()
    return values


ASSIGNMENT = re.compile(
    rf"[ \t]*+(?:(?i:\.set|\.equ|\.equiv)[ \t]+({NAME})[ \t]*,|({NAME})[ \t]*=(?!=))([^\n]*)"
)
_ASSIGNMENTS = re.compile("\n" + ASSIGNMENT.pattern)
# The compiler sets these for every function; no instruction reads them.
_RESOURCES = re.compile(r"\.(num_\w+|numbered_sgpr|private_seg_size|uses_\w+|has_\w+)$")


class Symbols:
    """A symbol may be set many times, and used before it is set at all.

    Compilers' code seldom needs one, so the text is searched only on the first lookup.
    """

    def __init__(self, text: str) -> None:
        self._text = text

    def value(self, name: str, line: int) -> int | None:
        settings = self._settings.get(name)
        if not settings:
            return None
        return settings[max(bisect_left(settings, (line,)) - 1, 0)][1]

    @cached_property
    def _settings(self) -> dict[str, list[tuple[int, int | None]]]:
        """The lines on which each symbol is set, with the values."""
        assignments = []
        text, line, position = f"\n{self._text}", 0, 0
        for match in _ASSIGNMENTS.finditer(text):
            if not _RESOURCES.search(name := match[1] or match[2]):
                line += text.count("\n", position, match.end())
                position = match.end()
                assignments.append((name, line, without_comments(match[3])))
        # Each round lets one more link of a chain of forward references resolve.
        ahead: dict[str, int | None] = {}
        for _ in range(MAX_NESTING):
            settings, forward = _assign(assignments, ahead)
            found = {name: settings[name][0][1] for name in forward if name in settings}
            if found == ahead:
                break
            ahead = found
        return settings

    def __getstate__(self) -> dict[str, Any]:
        return {"_settings": self._settings}


def _assign(
    assignments: list[tuple[str, int, str]], ahead: dict[str, int | None]
) -> tuple[dict[str, list[tuple[int, int | None]]], set[str]]:
    """Runs the assignments in order, and notes which names were read before they were set."""
    settings: dict[str, list[tuple[int, int | None]]] = {}
    forward = set()

    def lookup(name: str) -> int | None:
        if name in settings:
            return settings[name][-1][1]
        forward.add(name)
        return ahead.get(name)

    for name, line, expression in assignments:
        try:
            value = evaluate(expression, lookup)
        except ValueError:
            value = None  # reported where it is used, if it ever is
        settings.setdefault(name, []).append((line, value))
    return settings, forward
