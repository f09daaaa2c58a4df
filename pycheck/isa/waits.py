"""The counter fields in the immediate of each wait instruction."""

from collections.abc import Mapping
from functools import cache

from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target

Field = tuple[int, ...]
"""The bits of the immediate that hold a count, lowest first."""


def _bits(first: int, width: int) -> Field:
    return tuple(range(first, first + width))


_SINGLE_WIDTHS = {"loadcnt": 6, "storecnt": 6, "samplecnt": 6, "bvhcnt": 3, "expcnt": 3}
_SINGLE_WIDTHS |= {"dscnt": 6, "kmcnt": 5, "xcnt": 6, "asynccnt": 6, "tensorcnt": 6}

_FIELDS: dict[str, dict[str, Field]] = {
    **{f"S_WAIT_{name.upper()}": {name: _bits(0, bits)} for name, bits in _SINGLE_WIDTHS.items()},
    "S_WAIT_LOADCNT_DSCNT": {"loadcnt": _bits(8, 6), "dscnt": _bits(0, 6)},
    "S_WAIT_STORECNT_DSCNT": {"storecnt": _bits(8, 6), "dscnt": _bits(0, 6)},
    "S_WAITCNT_VSCNT": {"vscnt": _bits(0, 6)},
    "S_WAITCNT_VMCNT": {"vmcnt": _bits(0, 6)},
    "S_WAITCNT_EXPCNT": {"expcnt": _bits(0, 3)},
    "S_WAITCNT_LGKMCNT": {"lgkmcnt": _bits(0, 6)},
    "S_WAITCNT_DEPCTR": {
        "va_vdst": _bits(12, 4),
        "va_sdst": _bits(9, 3),
        "va_ssrc": _bits(8, 1),
        "hold_cnt": _bits(7, 1),
        "vm_vsrc": _bits(2, 3),
        "va_vcc": _bits(1, 1),
        "sa_sdst": _bits(0, 1),
    },
}


@cache
def _waitcnt_fields(generation: int) -> dict[str, Field]:
    if generation >= 11:
        return {"vmcnt": _bits(10, 6), "expcnt": _bits(0, 3), "lgkmcnt": _bits(4, 6)}
    return {
        "vmcnt": _bits(0, 4) + (_bits(14, 2) if generation >= 9 else ()),
        "expcnt": _bits(4, 3),
        "lgkmcnt": _bits(8, 6 if generation == 10 else 4),
    }


def wait_fields(opcode: Opcode, target: Target) -> Mapping[str, Field]:
    """The counters that the opcode can wait for; none if it is not a wait."""
    if opcode.base == "S_WAITCNT":
        return _waitcnt_fields(target.generation)
    return _FIELDS.get(opcode.base, {})


def decode_wait(opcode: Opcode, immediate: int, target: Target) -> dict[str, int]:
    """The count that each counter must fall to. A field of all ones waits for nothing."""
    counts = {}
    for counter, field in wait_fields(opcode, target).items():
        count = sum((immediate >> bit & 1) << place for place, bit in enumerate(field))
        if count != 2 ** len(field) - 1:
            counts[counter] = count
    return counts


def encode_wait(opcode: Opcode, counts: Mapping[str, int], target: Target) -> int:
    """The immediate for these counts. Raises ValueError for one that the opcode cannot hold."""
    fields = wait_fields(opcode, target)
    for counter, count in counts.items():
        if counter not in fields or not 0 <= count < 2 ** len(fields[counter]):
            raise ValueError(f"{opcode.base} on {target} cannot wait for {counter}({count})")
    return sum(
        (counts.get(counter, -1) >> place & 1) << bit
        for counter, field in fields.items()
        for place, bit in enumerate(field)
    )
