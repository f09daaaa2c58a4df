"""Sums, products, shifts and comparisons.

A sum is a constant plus multiples of terms, which are read as unsigned and may be narrower than
the sum. Sums whose parts cannot carry into each other become fields. That lets an address be
scaled, offset and scaled back without a solver.
"""

from pycheck.checks.equivalence.terms.bits import concat, extend, extract, fields
from pycheck.checks.equivalence.terms.logic import ite
from pycheck.checks.equivalence.terms.node import FALSE, TRUE, Term, const, make

_MAX_SUMMANDS = 40


class _Sum:
    def __init__(self, width: int, constant: int = 0) -> None:
        self.width, self.constant = width, constant
        self.factors: dict[Term, int] = {}

    def include(self, term: Term, factor: int) -> _Sum:
        factor &= (1 << self.width) - 1
        if not factor:
            return self
        useful = self.width - _trailing_zeros(factor)
        if term.op == "const":
            self.constant += factor * term.detail
        elif term.op == "concat":
            for low, part in fields(term):
                self.include(part, factor << low)
        elif term.op == "sum" and _can_open(term, useful):
            self.include_parts(term, factor)
        elif term.width > useful:
            self.include(extract(term, 0, useful), factor)
        else:
            if term.op == "extract" and not term.detail and term.width == useful:
                term = term.args[0]  # so that x and 2x, which needs one bit less, add up
            self.factors[term] = self.factors.get(term, 0) + factor
        return self

    def include_parts(self, total: Term, factor: int) -> _Sum:
        constant, factors = total.detail
        self.constant += factor * constant
        for part, own in zip(total.args, factors, strict=True):
            self.include(part, factor * own)
        return self

    def term(self) -> Term:
        mask = (1 << self.width) - 1
        constant = self.constant & mask
        parts = [
            (part[: self.width - _trailing_zeros(factor)], factor & mask)
            for part, factor in self.factors.items()
            if factor & mask
        ]
        if side_by_side := self._as_fields(constant, parts):
            return side_by_side
        parts.sort(key=lambda pair: pair[0].serial)
        args, factors = zip(*parts, strict=True)
        return make("sum", self.width, args, (constant, factors))

    def _as_fields(self, constant: int, parts: list[tuple[Term, int]]) -> Term | None:
        pieces, end = [], 0
        for part, factor in sorted(parts, key=lambda pair: pair[1]):
            low = _trailing_zeros(factor)
            if factor != 1 << low or low < end or constant >> low & (1 << part.width) - 1:
                return None
            if low > end:
                pieces.append(const(constant >> end, low - end))
            pieces.append(part)
            end = low + part.width
        if end < self.width:
            pieces.append(const(constant >> end, self.width - end))
        return extract(concat(*pieces), 0, self.width)


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


def _largest(total: Term) -> int:
    """The most that a sum can come to before it wraps."""
    constant, factors = total.detail
    tops = (
        factor * ((1 << part.width) - 1) for part, factor in zip(total.args, factors, strict=True)
    )
    return int(constant + sum(tops))


def _can_open(total: Term, useful_bits: int) -> bool:
    is_exact = total.width >= useful_bits or not _largest(total) >> total.width
    return is_exact and len(total.args) < _MAX_SUMMANDS


def field_of_sum(total: Term, low: int, width: int) -> Term | None:
    """A field of a sum as a sum, unless the bits below it may carry into it."""
    constant, factors = total.detail
    useful = (_largest(total) >> low).bit_length()
    if useful < width:
        return extend(extract(total, low, useful), width) if useful else const(0, width)
    field, remainder = _Sum(width, constant >> low), constant % (1 << low)
    for part, factor in zip(total.args, factors, strict=True):
        field.include(part, factor >> low)
        remainder += factor % (1 << low) * ((1 << part.width) - 1)
    return None if remainder >> low else field.term()


def add(*summands: Term) -> Term:
    total = _Sum(summands[0].width)
    for summand in summands:
        total.include(summand, 1)
    return total.term()


def scale(term: Term, factor: int) -> Term:
    return _Sum(term.width).include(term, factor).term()


def split_constant(term: Term) -> tuple[Term, int]:
    """The term as an unknown base plus a constant."""
    total = _Sum(term.width).include(term, 1)
    constant, total.constant = total.constant % (1 << term.width), 0
    return total.term(), constant


def multiply(left: Term, right: Term) -> Term:
    if right.op == "const":
        return scale(left, right.detail)
    if left.op == "const":
        return scale(right, left.detail)
    return make("multiply", left.width, _ordered(left, right))


def _ordered(left: Term, right: Term) -> tuple[Term, Term]:
    return (left, right) if left.serial < right.serial else (right, left)


def _known(amount: Term | int) -> Term | int:
    return amount if isinstance(amount, int) or amount.value is None else amount.value


def shift_left(term: Term, amount: Term | int) -> Term:
    if isinstance(amount := _known(amount), Term):
        return make("shift_left", term.width, (term, extend(amount, term.width)))
    if amount >= term.width:
        return term.like(0)
    return concat(const(0, amount), term[:-amount]) if amount else term


def shift_right(term: Term, amount: Term | int) -> Term:
    if isinstance(amount := _known(amount), Term):
        return make("shift_right", term.width, (term, extend(amount, term.width)))
    return extend(term[amount:], term.width) if amount < term.width else term.like(0)


def shift_right_signed(term: Term, amount: Term | int) -> Term:
    if isinstance(amount := _known(amount), Term):
        return make("shift_right_signed", term.width, (term, extend(amount, term.width)))
    return extend(term[min(amount, term.width - 1) :], term.width, is_signed=True)


def equal(left: Term, right: Term | int) -> Term:
    right = left.like(right)
    if left.op == "const":
        left, right = right, left
    if left is right:
        return TRUE
    if left.op == "const":
        return FALSE
    if left.width == 1:
        return ~(left ^ right)
    if right.op == "const" and (simple := _equal_to_constant(left, right)):
        return simple
    return make("equal", 1, _ordered(left, right))


def _equal_to_constant(term: Term, constant: Term) -> Term | None:
    if term.op == "ite" and term.args[1].op == term.args[2].op == "const":
        return ite(term.args[0], equal(term.args[1], constant), equal(term.args[2], constant))
    if term.op == "lane":
        parts = [(bit, term[bit]) for bit in range(term.width)]
    elif term.op == "concat" and any(part.op == "const" for part in term.args):
        parts = list(fields(term))
    else:
        return None
    result = TRUE
    for low, part in parts:
        result &= equal(part, constant.detail >> low)
    return result


def below(left: Term, right: Term | int) -> Term:
    """Less than, unsigned."""
    right = left.like(right)
    if left is right or right.value == 0:
        return FALSE
    if left.op == right.op == "const":
        return const(left.detail < right.detail, 1)
    return ~equal(right, 0) if left.value == 0 else make("below", 1, (left, right))


def less(left: Term, right: Term | int) -> Term:
    """Less than, signed."""
    sign = 1 << left.width - 1
    return below(left ^ sign, left.like(right) ^ sign)
