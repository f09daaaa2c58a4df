"""The value of a term under given inputs."""

from collections.abc import Callable
from functools import reduce
from random import Random
from typing import NamedTuple

from pycheck.checks.equivalence.terms.bits import BITWISE, fields
from pycheck.checks.equivalence.terms.node import Term


class Input(NamedTuple):
    leaf: Term
    """A variable, or any one lookup of the function."""
    place: int
    """The lane of a varying variable, the key of a lookup, and otherwise 0."""

    @property
    def name(self) -> str:
        return str(self.leaf.detail)


class UncertainError(Exception):
    """The value rests on something that is not modelled exactly. The message says what."""


def signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


_OPERATIONS: dict[str, Callable[..., int]] = {
    "extract": lambda term, value: value >> term.detail,
    "multiply": lambda term, a, b: a * b,
    "shift_left": lambda term, a, b: a << min(b, term.width),
    "shift_right": lambda term, a, b: a >> b,
    "shift_right_signed": lambda term, a, b: signed(a, term.width) >> b,
    "equal": lambda term, a, b: a == b,
    "below": lambda term, a, b: a < b,
    "concat": lambda term, *parts: sum(
        part << low for (low, _), part in zip(fields(term), parts, strict=True)
    ),
    "sum": lambda term, *parts: (
        term.detail[0] + sum(a * b for a, b in zip(parts, term.detail[1], strict=True))
    ),
    **dict.fromkeys(BITWISE, lambda term, *parts: reduce(BITWISE[term.op], parts)),
}


class Valuation:
    """Evaluates lazily, so `inputs` ends up with just the inputs that mattered.

    With `may_guess` it makes up a meaning for each uninterpreted function. A difference found so
    is no counterexample, but shows that there is no proof.
    """

    def __init__(self, choose: Callable[[Input], int], may_guess: bool = False) -> None:
        self.choose, self.may_guess = choose, may_guess
        self.inputs: dict[tuple[str, int], tuple[Input, int]] = {}
        self._values: dict[tuple[Term, int], int] = {}

    def value(self, term: Term, lane: int = 0) -> int:
        """Raises UncertainError rather than guess."""
        if term.op == "const":
            return int(term.detail)
        key = (term, lane if term.is_varying else 0)
        value = self._values.get(key)
        if value is None:
            value = self._values[key] = self._compute(*key) & ((1 << term.width) - 1)
        return value

    def _compute(self, term: Term, lane: int) -> int:
        args = term.args
        if operation := _OPERATIONS.get(term.op):
            return operation(term, *[self.value(arg, lane) for arg in args])
        match term.op:
            case "ite":
                return self.value(args[1 if self.value(args[0], lane) else 2], lane)
            case "variable" | "lanes":
                return self._input(Input(term, lane))
            case "lookup":
                return self._input(Input(term, self.value(args[0], lane)))
            case "lane":
                return lane
            case "lane_bit":
                return self.value(args[0]) >> lane
            case "ballot":
                return sum(self.value(args[0], each) << each for each in range(term.width))
            case "at":
                return self.value(args[0], self.value(args[1], lane))
            case "apply":
                return self._apply(term, lane)
            case "wave" | "undefined" | "doubtful" if self.may_guess:
                lanes = range(0, 32, 7) if term.op == "wave" else (lane,)
                return sum(self.value(args[0], each) for each in lanes)
            case "doubtful" if not self.value(args[0], lane):
                return 0
        raise UncertainError(term.detail or "a value that the first version leaves undefined")

    def _input(self, wanted: Input) -> int:
        key = (wanted.name, wanted.place)
        if key not in self.inputs:
            self.inputs[key] = wanted, self.choose(wanted) & ((1 << wanted.leaf.width) - 1)
        return self.inputs[key][1]

    def _apply(self, term: Term, lane: int) -> int:
        function = term.detail
        if not (function.compute or self.may_guess):
            raise UncertainError(f"the result of {function.name}")
        values = [self.value(arg, lane) for arg in term.args]
        if self.may_guess:
            values[:2] = sorted(values[:2]) if function.commutes else values[:2]
            return Random(f"{function.name}{values}").getrandbits(term.width)
        value = function.compute(*values)
        if value is None:
            raise UncertainError(f"the result of {function.name}")
        return int(value)
