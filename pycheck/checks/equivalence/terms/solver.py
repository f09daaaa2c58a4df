"""Terms as z3 formulas. This is the only module that imports z3, which is slow to load."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import z3

from pycheck.checks.equivalence.terms.bits import BITWISE
from pycheck.checks.equivalence.terms.concrete import Input
from pycheck.checks.equivalence.terms.node import Term

MAX_MEGABYTES = 1000
_MAX_FORMULAS = 100_000


class GaveUpError(Exception):
    """The solver reached its limit of time or memory."""


class Model:
    """Inputs under which a condition holds in `lane`."""

    def __init__(self, model: Any, translation: _Translation) -> None:
        self._model, self._translation = model, translation
        self.lane = self._number(translation.any_lane)

    def choose(self, wanted: Input) -> int:
        return self._number(self._translation.input(wanted.leaf, wanted.place))

    def _number(self, formula: Any) -> int:
        return int(self._model.eval(formula, model_completion=True).as_long())


def satisfy(condition: Term, wave_size: int, seconds: float) -> Model | None:
    """None if the condition holds in no lane under any inputs."""
    translation = _Translation(wave_size)
    solver = z3.SolverFor("QF_UFBV")
    solver.set(timeout=max(1, int(seconds * 1000)), max_memory=MAX_MEGABYTES)
    try:
        solver.add(translation.formula(condition, translation.any_lane) == 1)
        answer = solver.check()
    except z3.Z3Exception as error:
        raise GaveUpError from error
    if answer == z3.unknown:
        if solver.reason_unknown() == "interrupted from keyboard":
            raise KeyboardInterrupt
        raise GaveUpError
    return Model(solver.model(), translation) if answer == z3.sat else None


def _bit(truth: Any) -> Any:
    return z3.If(truth, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _widen(formula: Any, width: int) -> Any:
    extra = width - formula.size()
    return z3.ZeroExt(extra, formula) if extra else formula


def _sum(term: Term, *parts: Any) -> Any:
    constant, factors = term.detail
    products = (_widen(part, term.width) * by for part, by in zip(parts, factors, strict=True))
    return sum(products, z3.BitVecVal(constant, term.width))


def _function(name: str, width: int, *args: Any) -> Any:
    return z3.Function(name, *(arg.sort() for arg in args), z3.BitVecSort(width))(*args)


def _apply(term: Term, *args: Any) -> Any:
    if term.detail.commutes:
        a, b, *rest = args
        args = (z3.If(z3.ULT(a, b), a, b), z3.If(z3.ULT(a, b), b, a), *rest)
    return _function(f"{term.detail.name}()", term.width, *args)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "const": lambda term: z3.BitVecVal(term.detail, term.width),
    "extract": lambda term, a: z3.Extract(term.detail + term.width - 1, term.detail, a),
    "concat": lambda term, *parts: z3.Concat(*reversed(parts)),
    "ite": lambda term, condition, a, b: z3.If(condition == 1, a, b),
    "sum": _sum,
    "multiply": lambda term, a, b: a * b,
    "shift_left": lambda term, a, b: a << b,
    "shift_right": lambda term, a, b: z3.LShR(a, b),
    "shift_right_signed": lambda term, a, b: a >> b,
    "equal": lambda term, a, b: _bit(a == b),
    "below": lambda term, a, b: _bit(z3.ULT(a, b)),
    "lookup": lambda term, key: _function(term.detail, term.width, key),
    "apply": _apply,
    "undefined": lambda term, witness: witness,
    "doubtful": lambda term, condition: condition,
    **dict.fromkeys(BITWISE, lambda term, *parts: reduce(BITWISE[term.op], parts)),
}


class _Translation:
    def __init__(self, wave_size: int) -> None:
        bits = wave_size.bit_length() - 1
        self.any_lane = z3.BitVec("the lane", bits)
        self._lanes = [z3.BitVecVal(lane, bits) for lane in range(wave_size)]
        self._formulas: dict[tuple[Term, int], Any] = {}

    def input(self, leaf: Term, index: int) -> Any:
        if leaf.op == "lookup":
            return _function(leaf.detail, leaf.width, z3.BitVecVal(index, leaf.args[0].width))
        return self.formula(leaf, self._lanes[index])

    def formula(self, term: Term, lane: Any) -> Any:
        key = (term, id(lane) if term.is_varying else 0)
        if key not in self._formulas:
            if len(self._formulas) > _MAX_FORMULAS:
                raise GaveUpError
            self._formulas[key] = self._translate(term, lane)
        return self._formulas[key]

    def _translate(self, term: Term, lane: Any) -> Any:
        args = term.args
        match term.op:
            case "variable":
                return z3.BitVec(term.detail, term.width)
            case "lanes":
                return _function(term.detail, term.width, lane)
            case "lane":
                return lane
            case "lane_bit":
                mask = self.formula(args[0], lane)
                return z3.Extract(0, 0, z3.LShR(mask, _widen(lane, mask.size())))
            case "ballot" | "wave":
                return z3.Concat(*(self.formula(args[0], each) for each in reversed(self._lanes)))
            case "at":
                return self.formula(args[0], self.formula(args[1], lane))
        return _OPERATIONS[term.op](term, *[self.formula(arg, lane) for arg in args])
