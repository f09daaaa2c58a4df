"""Bit fields and bitwise operations. Masks and shifts by constants become fields side by side."""

import operator
import re
from collections.abc import Callable, Iterator

from pycheck.checks.equivalence import terms
from pycheck.checks.equivalence.terms.logic import ite
from pycheck.checks.equivalence.terms.node import FALSE, TRUE, Term, const, make, table, undefined

BITWISE: dict[str, Callable[..., int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_MAX_FIELDS = 8


def extract(term: Term, low: int, width: int) -> Term:
    if width == term.width:
        return term
    key = ("field", term, low, width)
    result = table.get(key)
    if result is None:
        result = table[key] = _extract(term, low, width)
    return result


def _extract(term: Term, low: int, width: int) -> Term:
    match term.op:
        case "const":
            return const(term.detail >> low, width)
        case "extract":
            return extract(term.args[0], term.detail + low, width)
        case "undefined":
            return undefined(extract(term.args[0], low, width))
        case "ite":
            condition, then, otherwise = term.args
            return ite(condition, extract(then, low, width), extract(otherwise, low, width))
        case "concat":
            return concat(*_overlap(term, low, low + width))
        case "sum" if field := terms.arithmetic.field_of_sum(term, low, width):
            return field
    return make("extract", width, (term,), low)


def fields(term: Term) -> Iterator[tuple[int, Term]]:
    """The parts that stand side by side in a term, each with its lowest bit."""
    low = 0
    for part in term.args if term.op == "concat" else (term,):
        yield low, part
        low += part.width


def _overlap(term: Term, low: int, high: int) -> Iterator[Term]:
    for start, part in fields(term):
        first, last = max(low - start, 0), min(high - start, part.width)
        if first < last:
            yield extract(part, first, last - first)


def concat(*parts: Term) -> Term:
    """Side by side, the lowest bits first."""
    merged: list[Term] = []
    for part in parts:
        for piece in part.args if part.op == "concat" else (part,):
            while merged and (whole := _rejoin(merged[-1], piece)):
                merged.pop()
                piece = whole
            merged.append(piece)
    if len(merged) == 1:
        return merged[0]
    return make("concat", sum(part.width for part in merged), tuple(merged))


def _rejoin(low: Term, high: Term) -> Term | None:
    width = low.width + high.width
    if high.op == "const" and low.op == "const":
        return const(high.detail << low.width | low.detail, width)
    if high.op == "extract" and (start := high.detail - low.width) >= 0:
        source = high.args[0]
        if extract(source, start, low.width) is low:
            whole = extract(source, start, width)
            return None if whole.op == "concat" else whole
    if high.op == low.op == "ite" and high.args[0] is low.args[0] and min(width, low.width) > 1:
        then, otherwise = (concat(low.args[arm], high.args[arm]) for arm in (1, 2))
        whole = ite(low.args[0], then, otherwise)
        return None if whole.op == "concat" else whole
    return None


def extend(term: Term, width: int, is_signed: bool = False) -> Term:
    """To another width: with zeros, with copies of the sign, or by dropping high bits."""
    extra = width - term.width
    if extra <= 0:
        return extract(term, 0, width)
    zeros = const(0, extra)
    return concat(term, ite(term[-1], const(-1, extra), zeros) if is_signed else zeros)


def replace(term: Term, low: int, field: Term) -> Term:
    high = low + field.width
    return concat(*_overlap(term, 0, low), field, *_overlap(term, high, term.width))


def bitwise(op: str, left: Term, right: Term) -> Term:
    if left.width == 1:
        if op == "xor":
            return ite(left, ite(right, FALSE, TRUE), right)
        return ite(left, right, FALSE) if op == "and" else ite(left, TRUE, right)
    if left.op == "const":
        left, right = right, left
    if left.op == "const":
        return const(BITWISE[op](left.detail, right.detail), left.width)
    if "ballot" in (left.op, right.op) and not (left.is_varying or right.is_varying):
        return terms.ballot(bitwise(op, terms.lane_bit(left), terms.lane_bit(right)), left.width)
    if right.op == "const" and (simple := _with_constant(op, left, right.detail)):
        return simple
    if edges := _edges(left, right):
        spans = list(zip([0, *edges], [*edges, left.width], strict=True))
        return concat(*(bitwise(op, left[low:high], right[low:high]) for low, high in spans))
    return _flatten(op, left, right)


def _with_constant(op: str, term: Term, mask: int) -> Term | None:
    if mask == 0:
        return term.like(0) if op == "and" else term
    if op == "xor":
        return None
    if mask == (1 << term.width) - 1:
        return term if op == "and" else term.like(mask)
    runs = [run.span() for run in re.finditer("0+|1+", f"{mask:0{term.width}b}"[::-1])]
    if len(runs) > _MAX_FIELDS:
        return None
    return concat(
        *(bitwise(op, term[low:high], const(mask >> low, high - low)) for low, high in runs)
    )


def _edges(left: Term, right: Term) -> list[int]:
    """Where to cut both, if some fields are constant, so that those can be folded."""
    gapped = [
        term
        for term in (left, right)
        if term.op == "concat" and any(part.op == "const" for part in term.args)
    ]
    return sorted({low for term in gapped for low, _ in fields(term) if low})


def _flatten(op: str, left: Term, right: Term) -> Term:
    identity = (1 << left.width) - 1 if op == "and" else 0
    constant, operands = identity, set[Term]()
    for side in (left, right):
        for operand in side.args if side.op == op else (side,):
            if operand.op == "const":
                constant = BITWISE[op](constant, operand.detail)
            elif op == "xor":
                operands ^= {operand}
            else:
                operands.add(operand)
    ordered = sorted(operands, key=lambda term: term.serial)
    if constant != identity or not ordered:
        ordered.append(left.like(constant))
    return ordered[0] if len(ordered) == 1 else make(op, left.width, tuple(ordered))
