"""Between lane masks, which are uniform, and values that vary with the lane."""

from functools import reduce

from pycheck.checks.equivalence.terms.bits import BITWISE, bitwise, concat, extract
from pycheck.checks.equivalence.terms.logic import ite
from pycheck.checks.equivalence.terms.node import Term, const, make, table, undefined


def lane_number(wave_size: int) -> Term:
    return make("lane", wave_size.bit_length() - 1)


def lane_bit(mask: Term) -> Term:
    """Each lane's own bit of a mask."""
    key = ("own bit", mask)
    result = table.get(key)
    if result is None:
        result = table[key] = _lane_bit(mask)
    return result


def _lane_bit(mask: Term) -> Term:
    if mask.op == "ballot":
        return mask.args[0]
    if mask.op == "const":
        return _constant_bit(mask.detail, mask.width, lane_number(mask.width))
    if mask.op == "ite":
        return ite(mask.args[0], lane_bit(mask.args[1]), lane_bit(mask.args[2]))
    if mask.op in BITWISE:
        return reduce(lambda left, right: bitwise(mask.op, left, right), map(lane_bit, mask.args))
    return make("lane_bit", 1, (mask,))


def _constant_bit(bits: int, count: int, lane: Term) -> Term:
    if bits in (0, (1 << count) - 1):
        return const(bits, 1)
    half = count // 2
    high, low = (_constant_bit(part, half, lane) for part in divmod(bits, 1 << half))
    return ite(lane[half.bit_length() - 1], high, low)


def ballot(bit: Term, wave_size: int) -> Term:
    """The mask of the lanes in which the bit is set."""
    if not bit.is_varying:
        return ite(bit, const(-1, wave_size), const(0, wave_size))
    return bit.args[0] if bit.op == "lane_bit" else make("ballot", wave_size, (bit,))


def wave(term: Term) -> Term:
    """All lanes of a value at once, as the argument of a function that mixes lanes."""
    return make("wave", term.width, (term,)) if term.is_varying else term


def at_lane(term: Term, lane: Term) -> Term:
    """The value that a term has in another lane."""
    if not term.is_varying or lane.op == "lane":
        return term
    key = ("in lane", term, lane)
    result = table.get(key)
    if result is None:
        result = table[key] = _at_lane(term, lane)
    return result


def _at_lane(term: Term, lane: Term) -> Term:
    match term.op:
        case "lane":
            return lane
        case "ite":
            condition, then, otherwise = term.args
            choice = at_lane(condition, lane)
            if choice.op == "const":
                return at_lane(then if choice.detail else otherwise, lane)
            return ite(choice, at_lane(then, lane), at_lane(otherwise, lane))
        case "extract":
            return extract(at_lane(term.args[0], lane), term.detail, term.width)
        case "concat":
            return concat(*(at_lane(part, lane) for part in term.args))
        case "undefined":
            return undefined(at_lane(term.args[0], lane))
    return make("at", term.width, (term, lane))
