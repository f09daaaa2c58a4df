"""Exact floating-point results for counterexamples.

Only zeros and normal numbers are handled. What the hardware does with NaNs, infinities and
denormals depends on the processor and on MODE, so there the result is None: not known.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_ROUNDINGS: tuple[Callable[[Fraction], int], ...] = (round, math.ceil, math.floor, math.trunc)
_DOWNWARD = 2


def _bias(width: int) -> int:
    return (1 << width - FRACTION_BITS[width] - 2) - 1


def decode(bits: int, width: int) -> float | None:
    size = FRACTION_BITS[width]
    sign, magnitude = divmod(bits, 1 << width - 1)
    exponent, fraction = divmod(magnitude, 1 << size)
    if magnitude and not 0 < exponent <= 2 * _bias(width):
        return None
    value = math.ldexp(fraction + (1 << size), exponent - _bias(width) - size) if magnitude else 0.0
    return -value if sign else value


def encode(value: Fraction, width: int, rounding: int = 0) -> int | None:
    if not value:
        return 0
    size = FRACTION_BITS[width]
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    significand = abs(_ROUNDINGS[rounding](value / Fraction(2) ** (exponent - size)))
    magnitude = (exponent + _bias(width) - 1 << size) + significand
    if exponent + _bias(width) < 1 or magnitude >> size > 2 * _bias(width):
        return None
    return (value < 0) << width - 1 | magnitude


def rounding_of(mode: int, width: int) -> int:
    return (mode if width == 32 else mode >> 2) & 3


def compute(
    formula: Callable[..., Any], operands: Sequence[int], widths: tuple[int, int], mode: int
) -> int | None:
    """`widths` are those of the operands and of the result. The formula may return None."""
    numbers = [decode(bits, widths[0]) for bits in operands]
    known = [number for number in numbers if number is not None]
    exact = formula(*map(Fraction, known)) if len(known) == len(numbers) else None
    if exact is None:
        return None
    rounding = rounding_of(mode, widths[1])
    if exact:
        return encode(Fraction(exact), widths[1], rounding)
    # A fraction has no signed zero, so the sign comes from the same formula on floats.
    zero = formula(*known)
    if rounding == _DOWNWARD or zero or not isinstance(zero, float):
        return None
    return (math.copysign(1, zero) < 0) << widths[1] - 1
