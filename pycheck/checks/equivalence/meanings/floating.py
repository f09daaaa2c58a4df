"""Floating-point operations: uninterpreted in proofs, and computed exactly in counterexamples.

Each takes MODE first. Spellings of one operation, such as SUB and SUBREV, share one function.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from pycheck.checks.equivalence.meanings import ieee
from pycheck.checks.equivalence.meanings.integer import Operation
from pycheck.checks.equivalence.terms import (
    FALSE,
    Function,
    Term,
    apply,
    concat,
    equal,
    extend,
    ite,
    replace,
)
from pycheck.checks.equivalence.terms.concrete import signed

_HALF_DENORMALS = slice(6, 8)


def negate(a: Term) -> Term:
    return replace(a, a.width - 1, ~a[-1])


def absolute(a: Term) -> Term:
    return replace(a, a.width - 1, FALSE)


def _rounded(
    name: str, formula: Callable[..., Any], commutes: bool = False, result_width: int = 0
) -> Operation:
    def operation(mode: Term, *sources: Term) -> Term:
        widths = (sources[0].width, result_width or sources[0].width)

        def compute(*values: int) -> int | None:
            return ieee.compute(formula, values[:-1], widths, values[-1])

        function = Function(f"{name} of f{widths[0]}", compute, commutes)
        return apply(function, widths[1], *sources, mode)

    return operation


def _unless_both_zero(choose: Callable[..., Any]) -> Callable[..., Any]:
    """Processors differ on whether -0 is less than +0."""
    return lambda a, b: choose(a, b) if a or b else None


def _power_of_two(a: Any) -> int | None:
    mantissa, exponent = math.frexp(a)
    return exponent - 1 if mantissa == 0.5 else None


def _at_powers_of_two(result: Callable[[int], Any]) -> Callable[[Any], Any]:
    """The transcendental unit is an approximation, but is exact there."""
    return lambda a: None if (power := _power_of_two(a)) is None else result(power)


def _root(power: int) -> Fraction | None:
    return None if power % 2 else Fraction(2) ** (power // 2)


_add = _rounded("the sum", operator.add, commutes=True)
_multiply = _rounded("the product", operator.mul, commutes=True)
_fused = _rounded("the fused multiply-add", lambda a, b, c: a * b + c, commutes=True)
_smaller = _rounded("the minimum", _unless_both_zero(min), commutes=True)
_larger = _rounded("the maximum", _unless_both_zero(max), commutes=True)
_flushed = _rounded("the flushed value", lambda a: a)
_clamped = _rounded("the clamped value", lambda a: min(a, 1) if a > 0 else None)


def _unfused(mode: Term, *sources: Term) -> Term:
    a, b, c = sources
    return _flushed(mode, _add(mode, _flushed(mode, _multiply(mode, a, b)), c))


def _pack(mode: Term, low: Term, high: Term) -> Term:
    def flushed(half: Term) -> Term:
        is_kept = equal(mode[_HALF_DENORMALS], 3) | ~equal(half[10:15], 0)
        return ite(is_kept, half, half & 0x8000)

    return concat(flushed(low), flushed(high))


def _from_integer(width: int, is_signed: bool) -> Operation:
    def operation(mode: Term, a: Term) -> Term:
        def compute(value: int, mode: int) -> int | None:
            number = Fraction(signed(value, a.width) if is_signed else value)
            return ieee.encode(number, width, ieee.rounding_of(mode, width))

        kind = "signed" if is_signed else "unsigned"
        return apply(Function(f"the f{width} of a {kind} integer", compute), width, a, mode)

    return operation


def _to_integer(is_signed: bool) -> Operation:
    limits = (-(2**31), 2**31 - 1) if is_signed else (0, 2**32 - 1)

    def operation(mode: Term, a: Term) -> Term:
        def compute(value: int, _: int) -> int | None:
            number = ieee.decode(value, a.width)
            return None if number is None else min(max(int(number), limits[0]), limits[1])

        kind = "signed" if is_signed else "unsigned"
        return apply(Function(f"the {kind} integer of an f{a.width}", compute), 32, a, mode)

    return operation


def _from_byte(index: int) -> Operation:
    return lambda mode, a: _from_integer(32, False)(mode, extend(a[8 * index :][:8], 32))


def _dot(kind: str) -> Operation:
    def element(bits: int) -> float | None:
        return ieee.decode(bits << 16, 32) if kind == "BF16" else ieee.decode(bits, 16)

    def compute(a: int, b: int, c: int, _: int) -> int | None:
        """The hardware's rounding is not documented, so only a sum that needs none is known."""
        numbers = [*map(element, (*divmod(a, 1 << 16), *divmod(b, 1 << 16))), ieee.decode(c, 32)]
        if None in numbers:
            return None
        a1, a0, b1, b0, addend = (Fraction(number or 0) for number in numbers)
        exact = a0 * b0 + a1 * b1 + addend
        bits = ieee.encode(exact, 32)
        return bits if bits and ieee.decode(bits, 32) == exact else None

    function = Function(f"the dot product of {kind.lower()}", compute, commutes=True)
    return lambda mode, *sources: apply(function, 32, *sources, mode)


FLOATING: dict[str, Operation] = {
    "ADD_F": _add,
    "SUB_F": lambda mode, a, b: _add(mode, a, negate(b)),
    "SUBREV_F": lambda mode, a, b: _add(mode, b, negate(a)),
    "MUL_F": _multiply,
    "MUL_LEGACY_F": _rounded("the legacy product", lambda a, b: a * b or None, commutes=True),
    **dict.fromkeys(("FMA_F", "FMAC_F", "FMAAK_F", "FMAMK_F"), _fused),
    **dict.fromkeys(("MAD_F", "MAC_F", "MADAK_F", "MADMK_F"), _unfused),
    **dict.fromkeys(
        ("FMA_LEGACY_F", "FMAC_LEGACY_F"),
        _rounded("the legacy multiply-add", lambda a, b, c: a * b + c or None, commutes=True),
    ),
    "MIN_F": _smaller,
    "MAX_F": _larger,
    "MINIMUM_F": _rounded("the IEEE minimum", _unless_both_zero(min), commutes=True),
    "MAXIMUM_F": _rounded("the IEEE maximum", _unless_both_zero(max), commutes=True),
    "MIN3_F": _rounded("the least", lambda *all: min(all) or None, commutes=True),
    "MAX3_F": _rounded("the greatest", lambda *all: max(all) or None, commutes=True),
    "MED3_F": _rounded("the median", lambda *all: sorted(all)[1] or None, commutes=True),
    "FLOOR_F": _rounded("the floor", math.floor),
    "CEIL_F": _rounded("the ceiling", math.ceil),
    "TRUNC_F": _rounded("the whole part", math.trunc),
    "RNDNE_F": _rounded("the nearest whole number", round),
    "RCP_F": _rounded("the reciprocal", _at_powers_of_two(lambda power: Fraction(2) ** -power)),
    "SQRT_F": _rounded("the square root", _at_powers_of_two(_root)),
    "RSQ_F": _rounded("the reciprocal root", _at_powers_of_two(lambda power: _root(-power))),
    "LOG_F": _rounded("the logarithm", _at_powers_of_two(int)),
    "EXP_F": _rounded("the power", lambda a: Fraction(2) ** int(a) if a in range(-9, 10) else None),
    "PACK_B_F": _pack,
    **{
        f"V_CVT_F{to}_F{of}": _rounded(f"the f{to}", lambda a: a, result_width=to)
        for to, of in ((16, 32), (32, 16), (32, 64), (64, 32))
    },
    **{f"V_CVT_F{to}_{of}32": _from_integer(to, of == "I") for to in (32, 64) for of in "IU"},
    **{f"V_CVT_F16_{of}16": _from_integer(16, of == "I") for of in "IU"},
    **{f"V_CVT_F32_UBYTE{index}": _from_byte(index) for index in range(4)},
    **{f"V_DOT2{form}_F32_{of}": _dot(of) for form in ("", "C") for of in ("F16", "BF16")},
    **{f"V_CVT_{to}32_F{of}": _to_integer(to == "I") for to in "IU" for of in (32, 64)},
}


def clamp(mode: Term, a: Term) -> Term:
    # Compilers spell a bare clamp as the clamped maximum of a value and itself.
    is_bare = a.op == "apply" and a is _larger(mode, a.args[0], a.args[0])
    return _clamped(mode, a.args[0] if is_bare else a)


def output_scaled(mode: Term, a: Term, omod: int) -> Term:
    """Whether the hardware heeds `omod` depends on MODE and the processor."""
    return apply(Function(f"omod {omod}"), a.width, a, mode)


def _relation(name: str, holds: Callable[[float, float], bool], commutes: bool) -> Operation:
    def operation(mode: Term, a: Term, b: Term) -> Term:
        def compute(left: int, right: int, _: int) -> int | None:
            x, y = ieee.decode(left, a.width), ieee.decode(right, a.width)
            return None if x is None or y is None else holds(x, y)

        return apply(Function(f"{name} of f{a.width}", compute, commutes), 1, a, b, mode)

    return operation


_less = _relation("the order", operator.lt, commutes=False)
_equal = _relation("the equality", operator.eq, commutes=True)

_OUTCOMES = {
    "F": "",
    "LT": "<",
    "EQ": "=",
    "LE": "<=",
    "GT": ">",
    "LG": "<>",
    "GE": ">=",
    "O": "<=>",
}
_OPPOSITES = {"U": "O", "T": "F", "TRU": "F", **{f"N{name}": name for name in _OUTCOMES}}


def _is_in_class(a: Term, classes: Term) -> Term:
    """The bits stand for two kinds of NaN, then for each kind of number from -inf to +inf."""
    size = ieee.FRACTION_BITS[a.width]
    exponent, is_round = a[size:-1], equal(a[:size], 0)

    def with_sign(positive: int) -> Term:
        return ite(a[-1], classes[11 - positive], classes[positive])

    special = ite(is_round, with_sign(9), ite(a[size - 1], classes[1], classes[0]))
    tiny = ite(is_round, with_sign(6), with_sign(7))
    return ite(equal(exponent, -1), special, ite(equal(exponent, 0), tiny, with_sign(8)))


def compare(relation: str, mode: Term, a: Term, b: Term) -> Term:
    if relation == "CLASS":
        return _is_in_class(a, b)
    if relation in _OPPOSITES:
        return ~compare(_OPPOSITES[relation], mode, a, b)
    outcomes = {"<": _less(mode, a, b), "=": _equal(mode, a, b), ">": _less(mode, b, a)}
    result = FALSE
    for outcome in _OUTCOMES[relation]:
        result |= outcomes[outcome]
    return result
