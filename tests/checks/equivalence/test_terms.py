"""Normalised terms, their concrete values and their z3 formulas against plain Python integers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.checks.equivalence import terms as t
from pycheck.checks.equivalence.proof.structural import is_evident
from pycheck.checks.equivalence.terms import node
from pycheck.checks.equivalence.terms.concrete import Valuation, signed
from pycheck.checks.equivalence.terms.solver import satisfy

WAVE = 32
MASK = 2**32 - 1


def choose(condition, a, b):
    return a if condition else b


# Each operation as a builder, and on integers.
BINARY = {
    "add": (lambda a, b: a + b, lambda a, b: a + b),
    "subtract": (lambda a, b: a - b, lambda a, b: a - b),
    "multiply": (lambda a, b: a * b, lambda a, b: a * b),
    "and": (lambda a, b: a & b, lambda a, b: a & b),
    "or": (lambda a, b: a | b, lambda a, b: a | b),
    "xor": (lambda a, b: a ^ b, lambda a, b: a ^ b),
    "left": (lambda a, b: a << (b & 63), lambda a, b: a << (b & 63)),
    "right": (lambda a, b: a >> (b & 63), lambda a, b: a >> (b & 63)),
    "signed right": (
        lambda a, b: t.shift_right_signed(a, b & 63),
        lambda a, b: signed(a, 32) >> (b & 63),
    ),
    "halves": (lambda a, b: t.concat(a[16:], b[:16]), lambda a, b: a >> 16 | b << 16),
    "carry": (
        lambda a, b: t.extend((t.extend(a, 33) + t.extend(b, 33))[32], 32),
        lambda a, b: a + b >> 32,
    ),
    "sign": (lambda a, b: t.extend(a[:8], 32, True) + b, lambda a, b: signed(a & 255, 8) + b),
    "lesser": (
        lambda a, b: t.ite(t.less(a, b), a, b),
        lambda a, b: min(signed(a, 32), signed(b, 32)),
    ),
    "below": (lambda a, b: t.ite(t.below(a, b), a + 1, b), lambda a, b: choose(a < b, a + 1, b)),
    "equal": (lambda a, b: t.extend(t.equal(a, b), 32), lambda a, b: int(a == b)),
    "bit": (lambda a, b: t.ite(a[0] ^ b[1], a, b), lambda a, b: choose((a ^ b >> 1) & 1, a, b)),
}

words = st.sampled_from([0, 1, 4, 6, 16, 31, 64, 200, 0xFF00, 0xFFFF, 2**31, MASK - 63, MASK])
words |= st.integers(0, MASK)
expressions = st.recursive(
    words | st.sampled_from(["s", "m", "v", "w", "lane"]),
    lambda inner: (
        st.tuples(st.sampled_from(sorted(BINARY)), inner, inner)
        | st.tuples(st.sampled_from(["masked", "ballot", "read"]), inner, inner)
    ),
    max_leaves=8,
)
inputs = st.fixed_dictionaries(dict.fromkeys("smvw", words))


def input_value(values, name, lane):
    return values[name] * (lane + 1) & MASK if name in "vw" else values[name]


def build(expression, values=None):
    """With `values`, the uniform inputs are constants."""
    if isinstance(expression, int):
        return t.const(expression)
    if expression == "lane":
        return t.extend(t.lane_number(WAVE), 32)
    if isinstance(expression, str):
        is_varying = expression in "vw"
        is_known = values and not is_varying
        return t.const(values[expression]) if is_known else t.variable(expression, 32, is_varying)
    name, a, b = expression[0], build(expression[1], values), build(expression[2], values)
    if name == "masked":
        return t.ite(t.lane_bit(t.at_lane(a, t.const(0, 5))), b, ~b)
    if name == "ballot":
        return t.ballot(t.below(a, b), WAVE)
    return t.at_lane(a, b[:5]) if name == "read" else BINARY[name][0](a, b)


def reference(expression, values):
    """The value in every lane."""
    if isinstance(expression, int):
        return [expression] * WAVE
    if isinstance(expression, str):
        lanes = range(WAVE)
        return (
            list(lanes)
            if expression == "lane"
            else [input_value(values, expression, i) for i in lanes]
        )
    name, a, b = expression[0], reference(expression[1], values), reference(expression[2], values)
    if name == "masked":
        return [choose(a[0] >> lane & 1, b[lane], ~b[lane] & MASK) for lane in range(WAVE)]
    if name == "ballot":
        return [sum((a[lane] < b[lane]) << lane for lane in range(WAVE))] * WAVE
    if name == "read":
        return [a[index % WAVE] for index in b]
    return [BINARY[name][1](x, y) & MASK for x, y in zip(a, b, strict=True)]


def lanes_of(term, values):
    valuation = Valuation(lambda wanted: input_value(values, wanted.name, wanted.place))
    return [valuation.value(term, lane) for lane in range(WAVE)]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(expressions, inputs)
def test_normalising_keeps_the_value(expression, values):
    with t.fresh_terms():
        expected = reference(expression, values)
        assert lanes_of(build(expression), values) == expected
        assert lanes_of(build(expression, values), values) == expected


@settings(max_examples=40, derandomize=True, deadline=None)
@given(expressions, inputs, st.integers(0, WAVE - 1))
def test_the_solver_reads_a_term_as_evaluation_does(expression, values, lane):
    with t.fresh_terms():
        fixed = t.equal(t.lane_number(WAVE), lane)
        for name in values:
            for each in range(WAVE if name in "vw" else 1):
                leaf = t.at_lane(build(name), t.const(each, 5))
                fixed &= t.equal(leaf, input_value(values, name, each))
        is_right = t.equal(build(expression), reference(expression, values)[lane])
        assert satisfy(fixed & ~is_right, WAVE, 60) is None


@settings(max_examples=200, derandomize=True, deadline=None)
@given(expressions, expressions, expressions, inputs)
def test_what_is_evident_is_true(first, second, shared, values):
    with t.fresh_terms():
        where, common = build(shared)[0], build(shared)
        before = t.ite(where, build(first) + common, build(second))
        for after in (build(first) + common, build(second) + common, build(second)):
            if is_evident(where, before, after):
                assert not any(lanes_of(where & ~t.equal(before, after), values))


def test_a_model_replays():
    with t.fresh_terms():
        condition = t.equal(build(("multiply", "v", 3)) + build("lane"), 0x12345) & build("lane")[4]
        model = satisfy(condition, WAVE, 60)
        assert Valuation(model.choose).value(condition, model.lane) == 1


def test_a_scaled_address_comes_back_to_itself():
    with t.fresh_terms():
        pointer = t.variable("sp") & 0x7FFC00
        assert ((pointer >> 6) + 200) * 64 - 12800 is pointer


def test_terms_are_bounded_and_forgotten(monkeypatch):
    monkeypatch.setattr(node, "MAX_TERMS", 100)
    with pytest.raises(t.TooLargeError), t.fresh_terms():
        [t.const(number) for number in range(200)]
    assert len(node.table) == 2
