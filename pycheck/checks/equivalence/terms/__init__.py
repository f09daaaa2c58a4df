"""Bit-vector terms for the values of one wave.

A term is *uniform*, with one value for the wave, or *varying*: a function of the lane number.
Equal terms are the same object, and every builder normalises, so most proofs end at `a is b`.
Builders fold constants, so a function over terms computes concrete values as well.
"""

from pycheck.checks.equivalence.terms.arithmetic import (
    add,
    below,
    equal,
    less,
    multiply,
    scale,
    shift_left,
    shift_right,
    shift_right_signed,
    split_constant,
)
from pycheck.checks.equivalence.terms.bits import bitwise, concat, extend, extract, replace
from pycheck.checks.equivalence.terms.lanes import at_lane, ballot, lane_bit, lane_number, wave
from pycheck.checks.equivalence.terms.logic import assume, ite, settle
from pycheck.checks.equivalence.terms.node import (
    FALSE,
    TRUE,
    Function,
    Term,
    TooLargeError,
    apply,
    const,
    doubtful,
    fresh_terms,
    lookup,
    undefined,
    variable,
)

__all__ = [
    "FALSE",
    "TRUE",
    "Function",
    "Term",
    "TooLargeError",
    "add",
    "apply",
    "assume",
    "at_lane",
    "ballot",
    "below",
    "bitwise",
    "concat",
    "const",
    "doubtful",
    "equal",
    "extend",
    "extract",
    "fresh_terms",
    "ite",
    "lane_bit",
    "lane_number",
    "less",
    "lookup",
    "multiply",
    "replace",
    "scale",
    "settle",
    "shift_left",
    "shift_right",
    "shift_right_signed",
    "split_constant",
    "undefined",
    "variable",
    "wave",
]
