"""Integer operations, for any width. The scalar, vector and packed instructions all use these.

A key is an opcode's name without its prefix, and without its widths where any width will do.
"""

import re
from collections.abc import Callable
from functools import cache, reduce

from pycheck.checks.equivalence.terms import (
    Term,
    add,
    below,
    concat,
    const,
    equal,
    extend,
    ite,
    less,
    shift_right_signed,
)

Operation = Callable[..., Term]


@cache
def stem(base: str) -> str:
    """`MAD_U_U24` for `V_MAD_U32_U24`, and `ADD_F` for `V_PK_ADD_F16`."""
    name = re.sub(r"^[SV]_(PK_)?|_NC|_NUM|_PSEUDO", "", base)
    return re.sub(r"(?<=_[BFIU])(16|32|64)(?=_|$)", "", name)


def amount(shift: Term, of: Term) -> Term:
    """A shift uses only as many bits as it takes to count the bits of what it shifts."""
    return extend(shift[: of.width.bit_length() - 1], of.width)


def shift_left(a: Term, by: Term) -> Term:
    return a << amount(by, a)


def shift_right(a: Term, by: Term) -> Term:
    return a >> amount(by, a)


def shift_signed(a: Term, by: Term) -> Term:
    return shift_right_signed(a, amount(by, a))


def min_u(*values: Term) -> Term:
    return reduce(lambda a, b: ite(below(a, b), a, b), _in_any_order(values))


def max_u(*values: Term) -> Term:
    return reduce(lambda a, b: ite(below(a, b), b, a), _in_any_order(values))


def min_i(*values: Term) -> Term:
    return reduce(lambda a, b: ite(less(a, b), a, b), _in_any_order(values))


def max_i(*values: Term) -> Term:
    return reduce(lambda a, b: ite(less(a, b), b, a), _in_any_order(values))


def _in_any_order(values: tuple[Term, ...]) -> list[Term]:
    return sorted(values, key=lambda term: term.serial)


def low_bits(a: Term, count: int, is_signed: bool = False) -> Term:
    return extend(a[:count], a.width, is_signed)


def high_product(a: Term, b: Term, is_signed: bool = False) -> Term:
    return (extend(a, 64, is_signed) * extend(b, 64, is_signed))[32:]


def mask_of(count: Term) -> Term:
    return (count.like(1) << count) - 1


def field_u(a: Term, offset: Term, count: Term) -> Term:
    return shift_right(a, offset) & mask_of(extend(count, a.width))


def field_i(a: Term, offset: Term, count: Term) -> Term:
    count = min_u(extend(count, a.width), a.like(a.width))
    spare = a.like(a.width) - count
    return shift_right_signed(shift_signed(a, offset) << spare, spare)


def ones(a: Term) -> Term:
    return add(*(extend(a[bit], 32) for bit in range(a.width)))


def reverse(a: Term) -> Term:
    return concat(*(a[bit] for bit in reversed(range(a.width))))


def first_one(a: Term) -> Term:
    """The number of the lowest set bit, or -1."""
    found = const(-1)
    for bit in reversed(range(a.width)):
        found = ite(a[bit], const(bit), found)
    return found


def first_unlike_sign(a: Term) -> Term:
    return first_one(reverse(a ^ shift_right_signed(a, a.width - 1)))


def permute(high: Term, low: Term, selectors: Term) -> Term:
    both = concat(low, high)

    def byte(selector: Term) -> Term:
        if selector.value is not None and selector.value < 8:
            return both[8 * selector.value :][:8]
        sign = (both >> extend(selector[:2], 64) * 16 + 15)[0]
        special = ite(below(selector, 12), sign, ~equal(selector, 12))
        chosen = (both >> extend(selector[:3], 64) * 8)[:8]
        return ite(below(selector, 8), chosen, extend(special, 8, is_signed=True))

    return concat(*(byte(selectors[low : low + 8]) for low in range(0, 32, 8)))


def truth_table(a: Term, b: Term, c: Term, table: Term) -> Term:
    def choose(selector: Term, one: Term, zero: Term) -> Term:
        return one if one is zero else (selector & one) | (~selector & zero)

    rows = [extend(table[row], a.width, is_signed=True) for row in range(8)]
    for selector in (c, b, a):
        rows = [choose(selector, rows[row + 1], rows[row]) for row in range(0, len(rows), 2)]
    return rows[0]


def _distances(a: Term, b: Term, step: int) -> Term:
    pairs = [(a[low : low + step], b[low : low + step]) for low in range(0, 32, step)]
    return add(*(extend(max_u(*pair) - min_u(*pair), a.width) for pair in pairs))


def _dot(count: int, is_signed: bool) -> Operation:
    def operation(a: Term, b: Term, c: Term) -> Term:
        step = 32 // count
        left, right = (
            [extend(each[low : low + step], c.width, is_signed) for low in range(0, 32, step)]
            for each in (a, b)
        )
        return add(c, *(x * y for x, y in zip(left, right, strict=True)))

    return operation


def saturate(exact: Term, width: int, is_signed: bool) -> Term:
    """`exact` is wide enough not to have wrapped, and is read as signed."""
    lowest, highest = (-(1 << width - 1), (1 << width - 1) - 1) if is_signed else (0, 2**width - 1)
    return min_i(max_i(exact, exact.like(lowest)), exact.like(highest))[:width]


ARITHMETIC: dict[str, Operation] = {
    **dict.fromkeys(("ADD_U", "ADD_I", "ADD_CO_U"), lambda a, b: a + b),
    **dict.fromkeys(("SUB_U", "SUB_I", "SUB_CO_U"), lambda a, b: a - b),
    **dict.fromkeys(("SUBREV_U", "SUBREV_CO_U"), lambda a, b: b - a),
    "ADDC_U": lambda a, b, carry: a + b + carry,
    "SUBB_U": lambda a, b, borrow: a - b - borrow,
    "SUBBREV_U": lambda a, b, borrow: b - a - borrow,
    **dict.fromkeys(("MAD_U", "MAD_I", "MAD_U_U", "MAD_I_I"), lambda a, b, c: a * b + c),
    "MUL_U_U24": lambda a, b: low_bits(a, 24) * low_bits(b, 24),
    "MUL_I_I24": lambda a, b: low_bits(a, 24, True) * low_bits(b, 24, True),
    "MAD_U_U24": lambda a, b, c: low_bits(a, 24) * low_bits(b, 24) + c,
    "MAD_I_I24": lambda a, b, c: low_bits(a, 24, True) * low_bits(b, 24, True) + c,
    "SAD_U8": lambda a, b, c: _distances(a, b, 8) + c,
    "V_SAD_U16": lambda a, b, c: _distances(a, b, 16) + c,
    "V_SAD_U32": lambda a, b, c: _distances(a, b, 32) + c,
    **{
        f"V_DOT{count}{form}_{kind}32_{kind}{32 // count}": _dot(count, kind == "I")
        for count in (2, 4, 8)
        for form in ("", "C")
        for kind in "IU"
    },
}
"""These take operands of one width and are exact if it is enough, which gives carry and clamp."""

LOGIC: dict[str, Operation] = {
    **dict.fromkeys(("MOV_B", "ACCVGPR_MOV_B", "ACCVGPR_READ_B", "ACCVGPR_WRITE_B"), lambda a: a),
    "V_MOV_B64_DPP_PSEUDO": lambda a: a,
    "CNDMASK_B": lambda a, b, bit: ite(bit, b, a),
    "NOT_B": lambda a: ~a,
    "AND_B": lambda a, b: a & b,
    "OR_B": lambda a, b: a | b,
    "XOR_B": lambda a, b: a ^ b,
    "NAND_B": lambda a, b: ~(a & b),
    "NOR_B": lambda a, b: ~(a | b),
    "XNOR_B": lambda a, b: ~(a ^ b),
    "ANDN1_B": lambda a, b: ~a & b,
    "ANDN2_B": lambda a, b: a & ~b,
    "ORN1_B": lambda a, b: ~a | b,
    "ORN2_B": lambda a, b: a | ~b,
    "OR3_B": lambda a, b, c: a | b | c,
    "XOR3_B": lambda a, b, c: a ^ b ^ c,
    "AND_OR_B": lambda a, b, c: a & b | c,
    "BITOP3_B": truth_table,
    "LSHL_B": shift_left,
    "LSHR_B": shift_right,
    "ASHR_I": shift_signed,
    "LSHLREV_B": lambda by, a: shift_left(a, by),
    "LSHRREV_B": lambda by, a: shift_right(a, by),
    "ASHRREV_I": lambda by, a: shift_signed(a, by),
    "LSHL_OR_B": lambda a, by, c: shift_left(a, by) | c,
    "V_LSHL_ADD_U32": lambda a, by, c: shift_left(a, by) + c,
    "V_LSHL_ADD_U64": lambda a, by, c: (a << extend(by[:3], 64)) + c,
    "ADD_LSHL_U": lambda a, b, by: shift_left(a + b, by),
    "ADD3_U": add,
    "XAD_U": lambda a, b, c: (a ^ b) + c,
    **dict.fromkeys(("MUL_I", "MUL_U", "MUL_LO_U", "MUL_LO_I"), lambda a, b: a * b),
    "MUL_HI_U": high_product,
    "MUL_HI_I": lambda a, b: high_product(a, b, True),
    "MUL_HI_U_U24": lambda a, b: high_product(a[:24], b[:24]),
    "MUL_HI_I_I24": lambda a, b: high_product(a[:24], b[:24], True),
    **dict.fromkeys(("MIN_U", "MIN3_U"), min_u),
    **dict.fromkeys(("MAX_U", "MAX3_U"), max_u),
    **dict.fromkeys(("MIN_I", "MIN3_I"), min_i),
    **dict.fromkeys(("MAX_I", "MAX3_I"), max_i),
    "MED3_U": lambda a, b, c: max_u(min_u(a, b), min_u(max_u(a, b), c)),
    "MED3_I": lambda a, b, c: max_i(min_i(a, b), min_i(max_i(a, b), c)),
    "MINMAX_U": lambda a, b, c: max_u(min_u(a, b), c),
    "MINMAX_I": lambda a, b, c: max_i(min_i(a, b), c),
    "MAXMIN_U": lambda a, b, c: min_u(max_u(a, b), c),
    "MAXMIN_I": lambda a, b, c: min_i(max_i(a, b), c),
    "V_BFE_U32": lambda a, offset, count: field_u(a, offset, count[:5]),
    "V_BFE_I32": lambda a, offset, count: field_i(a, offset, count[:5]),
    "BFI_B": lambda mask, a, b: mask & a | ~mask & b,
    "V_BFM_B32": lambda count, offset: shift_left(mask_of(amount(count, count)), offset),
    "ALIGNBIT_B": lambda high, low, by: (concat(low, high) >> extend(by[:5], 64))[:32],
    "ALIGNBYTE_B": lambda high, low, by: (concat(low, high) >> extend(by[:2], 64) * 8)[:32],
    "PERM_B": permute,
    **dict.fromkeys(("BFREV_B", "BREV_B"), reverse),
    "BCNT_U_B": lambda a, b: ones(a) + b,
    **dict.fromkeys(("FFBL_B", "FF1_I_B"), first_one),
    **dict.fromkeys(("FFBH_U", "FLBIT_I_B"), lambda a: first_one(reverse(a))),
    **dict.fromkeys(("FFBH_I", "FLBIT_I", "FLBIT_I_I"), first_unlike_sign),
    "V_CVT_U32_U16": lambda a: extend(a[:16], 32),
    "V_CVT_I32_I16": lambda a: extend(a[:16], 32, is_signed=True),
    "V_CVT_PK_U16_U32": lambda a, b: concat(*(saturate(extend(x, 33), 16, False) for x in (a, b))),
    "V_CVT_PK_I16_I32": lambda a, b: concat(*(saturate(x, 16, True) for x in (a, b))),
}

_COMPARISONS: dict[str, Callable[[Operation, Term, Term], Term]] = {
    "F": lambda _, a, b: const(0, 1),
    "T": lambda _, a, b: const(1, 1),
    "EQ": lambda _, a, b: equal(a, b),
    **dict.fromkeys(("NE", "LG"), lambda _, a, b: ~equal(a, b)),
    "LT": lambda precedes, a, b: precedes(a, b),
    "GT": lambda precedes, a, b: precedes(b, a),
    "LE": lambda precedes, a, b: ~precedes(b, a),
    "GE": lambda precedes, a, b: ~precedes(a, b),
}


def compare(relation: str, is_signed: bool, a: Term, b: Term) -> Term:
    return _COMPARISONS[relation](less if is_signed else below, a, b)


def find(table: dict[str, Operation], base: str) -> Operation | None:
    return table.get(base) or table.get(stem(base))
