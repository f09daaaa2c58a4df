"""A written constant as the number that MIR holds for the operand that it fills."""

import re
import struct
from functools import lru_cache

from pycheck.program.assembly.expressions import signed
from pycheck.program.model import Kind, Operand

_INLINE_INTEGERS = range(-16, 65)
_INLINE_BF16_RECIPROCAL = (0.15915494, 0x3E22)


@lru_cache(maxsize=1 << 14, typed=True)
def constant_operand(text: str, number: int | float, kind: str, role_type: str) -> Operand:
    """`kind` and `role_type` are the `constant` and `type` of the role."""
    if isinstance(number, float):
        value = _float_bits(number, kind)
    elif kind.endswith(("FP64", "KIMM64")):
        # A 32-bit literal is the high half of a double.
        is_high_half = number not in _INLINE_INTEGERS and -(2**31) <= number < 2**32
        is_whole = text.lower().startswith("lit64")
        value = signed(number << 32, 64) if is_high_half and not is_whole else number
    elif role_type in ("s16imm", "i16imm") and number < 2**16:
        value = signed(number, 16)
    elif re.search(r"(INT|FP|KIMM)32$", kind) and 0 <= number < 2**32:
        value = signed(number, 32)
    else:
        value = number
    return Operand(Kind.IMMEDIATE, text, None, value)


def _float_bits(number: float, kind: str) -> int:
    """Integer operands of 16 bits take the bits of a single-precision constant."""
    try:
        if kind.endswith("64"):
            return int.from_bytes(struct.pack("<d", number), "little", signed=True)
        if kind.endswith(("FP16", "KIMM16")):
            return int.from_bytes(struct.pack("<e", number), "little")
        single = int.from_bytes(struct.pack("<f", number), "little")
    except OverflowError:
        raise ValueError(f"{number} is too large for its operand") from None
    if not kind.endswith("BF16"):
        return signed(single, 32)
    if number == _INLINE_BF16_RECIPROCAL[0]:
        return _INLINE_BF16_RECIPROCAL[1]
    return (single + 0x7FFF + (single >> 16 & 1)) >> 16


@lru_cache(maxsize=4096)
def immediate(value: int) -> Operand:
    """An operand that the text implies but does not spell."""
    return Operand(Kind.IMMEDIATE, str(value), None, value)
