"""The term itself, the table that makes equal terms identical, and the leaves."""

import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from pycheck.checks.equivalence import terms

MAX_TERMS = 1_500_000
_MAX_DEPTH = 20_000


class TooLargeError(Exception):
    """One proof needs more than `MAX_TERMS` terms."""


class Term:
    """Use the builders to make one. `detail` is a constant's value, a variable's name and so on.

    Operators wrap as the hardware does. `term[low:high]` is a bit field, and `term[n]` a bit.
    """

    __slots__ = ("args", "detail", "is_vague", "is_varying", "op", "serial", "width")
    __iter__ = None  # or `__getitem__` would make a term an endless sequence

    def __init__(self, op: str, width: int, args: tuple[Term, ...], detail: Any) -> None:
        self.op, self.width, self.args, self.detail = op, width, args, detail
        self.serial = len(table)
        self.is_varying = op in _VARYING
        self.is_vague = op == "undefined"
        for arg in args:
            self.is_varying |= arg.is_varying
            self.is_vague |= arg.is_vague
        if op in _OVER_ALL_LANES:
            self.is_varying = op == "at" and args[1].is_varying

    @property
    def value(self) -> int | None:
        return self.detail if self.op == "const" else None

    def like(self, other: Term | int) -> Term:
        return const(other, self.width) if isinstance(other, int) else other

    def __add__(self, other: Term | int) -> Term:
        return terms.add(self, self.like(other))

    def __sub__(self, other: Term | int) -> Term:
        return terms.add(self, -self.like(other))

    def __neg__(self) -> Term:
        return terms.scale(self, -1)

    def __mul__(self, other: Term | int) -> Term:
        return terms.multiply(self, self.like(other))

    def __and__(self, other: Term | int) -> Term:
        return terms.bitwise("and", self, self.like(other))

    def __or__(self, other: Term | int) -> Term:
        return terms.bitwise("or", self, self.like(other))

    def __xor__(self, other: Term | int) -> Term:
        return terms.bitwise("xor", self, self.like(other))

    def __invert__(self) -> Term:
        return self ^ -1

    def __lshift__(self, amount: Term | int) -> Term:
        return terms.shift_left(self, amount)

    def __rshift__(self, amount: Term | int) -> Term:
        return terms.shift_right(self, amount)

    def __getitem__(self, bits: int | slice) -> Term:
        if isinstance(bits, int):
            return terms.extract(self, bits % self.width, 1)
        low, high, _ = bits.indices(self.width)
        return terms.extract(self, low, high - low)

    def __repr__(self) -> str:
        return f"<{self.op}:{self.width} {self.detail} of {len(self.args)}>"


_VARYING = frozenset({"lane", "lanes", "lane_bit"})
_OVER_ALL_LANES = frozenset({"ballot", "wave", "at"})

table: dict[Hashable, Term] = {}
"""Every term by its parts, and what the builders have worked out, by their arguments."""


def make(op: str, width: int, args: tuple[Term, ...] = (), detail: Hashable = None) -> Term:
    key = (op, width, args, detail)
    term = table.get(key)
    if term is None:
        if len(table) > MAX_TERMS:
            raise TooLargeError
        term = table[key] = Term(op, width, args, detail)
    return term


def const(value: int, width: int = 32) -> Term:
    return make("const", width, (), value & ((1 << width) - 1))


FALSE, TRUE = const(0, 1), const(1, 1)
_PERMANENT = dict(table)
_lock = threading.Lock()


@contextmanager
def fresh_terms() -> Iterator[None]:
    """The scope of one proof. Terms must not outlive it, which keeps memory bounded."""
    with _lock:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _MAX_DEPTH))
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)
            table.clear()
            table.update(_PERMANENT)


def variable(name: str, width: int = 32, is_varying: bool = False) -> Term:
    """An input: any value, in each lane if it is varying."""
    return make("lanes" if is_varying else "variable", width, (), name)


def lookup(name: str, width: int, key: Term) -> Term:
    """An input that is any function of the key, as memory is of the address."""
    return make("lookup", width, (key,), name)


@dataclass(frozen=True)
class Function:
    """An operation of which proofs know only that equal arguments give equal results."""

    name: str
    compute: Callable[..., int | None] | None = field(default=None, compare=False)
    """For counterexamples: the result, or None where it is not known for certain."""
    commutes: bool = False
    """Whether its first two arguments can be exchanged."""


def apply(function: Function, width: int, *args: Term) -> Term:
    if function.commutes and args[0].serial > args[1].serial:
        args = (args[1], args[0], *args[2:])
    return make("apply", width, args, function)


def undefined(witness: Term) -> Term:
    """A value that the first version leaves open. `witness` is what the hardware would hold."""
    return witness if witness.op == "undefined" else make("undefined", witness.width, (witness,))


def doubtful(condition: Term, reason: str) -> Term:
    """A condition that proofs must allow for, but that no counterexample may rely on."""
    return condition if condition is FALSE else make("doubtful", 1, (condition,), reason)
