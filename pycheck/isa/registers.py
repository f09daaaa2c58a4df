"""Registers as sets of 16-bit units.

All register files share one numbering of dwords, and dword `d` has units `2d` (low) and `2d + 1`.
A set of units is a Python integer, so two registers overlap if `a.units & b.units`. Scalar
registers stand at their hardware encodings. Virtual registers are numbered after all real ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache


class File(StrEnum):
    SGPR = "sgpr"
    """All that a scalar operand can name: s0 to s105, VCC, TTMPs, M0, EXEC, FLAT_SCRATCH."""
    SPECIAL = "special"
    """SCC, MODE, and read-only sources such as `src_shared_base`."""
    VGPR = "vgpr"
    AGPR = "agpr"


SGPR_COUNT, VGPR_COUNT, AGPR_COUNT, TTMP_COUNT = 106, 1024, 256, 16
FIRST_TTMP, FIRST_SPECIAL, FIRST_VGPR = 108, 132, 165
FIRST_AGPR = FIRST_VGPR + VGPR_COUNT
FIRST_VIRTUAL = FIRST_AGPR + AGPR_COUNT


@dataclass(frozen=True, slots=True)
class Register:
    name: str
    """As assembly spells it (`v[2:3]`, `v1.h`, `vcc`), or as MIR spells a virtual one (`%3`)."""
    file: File
    first_unit: int
    bits: int
    units: int
    dwords: range
    """The dwords that it touches, in the numbering that all files share."""

    @property
    def index(self) -> int:
        """The number of its first dword within its own file: 2 for `v[2:3]`."""
        return self.dwords.start - _FILE_START.get(self.file, 0)

    @property
    def is_virtual(self) -> bool:
        return self.dwords.start >= FIRST_VIRTUAL

    def __str__(self) -> str:
        return self.name


_FILE_START = {File.VGPR: FIRST_VGPR, File.AGPR: FIRST_AGPR}


def span(first_unit: int, count: int) -> int:
    return ((1 << count) - 1) << first_unit


def make_register(name: str, file: File, first_unit: int, bits: int) -> Register:
    count = bits // 16
    dwords = range(first_unit // 2, (first_unit + count + 1) // 2)
    return Register(name, file, first_unit, bits, span(first_unit, count), dwords)


_BANKS = {
    "s": (File.SGPR, 0, SGPR_COUNT),
    "ttmp": (File.SGPR, FIRST_TTMP, TTMP_COUNT),
    "v": (File.VGPR, FIRST_VGPR, VGPR_COUNT),
    "a": (File.AGPR, FIRST_AGPR, AGPR_COUNT),
}


@cache
def numbered(prefix: str, index: int, count: int = 1, half: str = "") -> Register:
    """`numbered("v", 2, 2)` is `v[2:3]`, and `numbered("v", 1, half="h")` is `v1.h`.

    The prefix is `s`, `ttmp`, `v` or `a`. Raises ValueError past the end of the file.
    """
    file, start, size = _BANKS[prefix]
    name = f"{prefix}{index}" if count == 1 else f"{prefix}[{index}:{index + count - 1}]"
    if index < 0 or count < 1 or index + count > size:
        raise ValueError(f"there is no register {name}")
    if half:
        return make_register(f"{name}.{half}", file, 2 * (start + index) + (half == "h"), 16)
    return make_register(name, file, 2 * (start + index), 32 * count)


def _named_registers() -> Iterator[Register]:
    pairs = {"vcc": 106, "exec": 126, "flat_scratch": 128, "xnack_mask": 130}
    singles = ["scc", "mode", "src_scc", "src_vccz", "src_execz", "src_lds_direct", "asynccnt"]
    singles += ["tensorcnt", "src_pops_exiting_wave_id"]
    wide = ["src_shared_base", "src_shared_limit", "src_private_base", "src_private_limit"]
    wide += ["src_flat_scratch_base", "tba", "tma", "pc"]
    pairs |= {name: FIRST_SPECIAL + len(singles) + 2 * i for i, name in enumerate(wide)}
    for name, dword in pairs.items():
        file = File.SGPR if dword < FIRST_SPECIAL else File.SPECIAL
        yield make_register(name, file, 2 * dword, 64)
        yield make_register(f"{name}_lo", file, 2 * dword, 32)
        yield make_register(f"{name}_hi", file, 2 * dword + 2, 32)
    for offset, name in enumerate(singles):
        yield make_register(name, File.SPECIAL, 2 * (FIRST_SPECIAL + offset), 32)
    # MIR's stand-ins for the stack pointer, frame pointer and scratch descriptor.
    yield make_register("sp_reg", File.SPECIAL, 2 * (FIRST_VGPR - 6), 32)
    yield make_register("fp_reg", File.SPECIAL, 2 * (FIRST_VGPR - 5), 32)
    yield make_register("private_rsrc_reg", File.SPECIAL, 2 * (FIRST_VGPR - 4), 128)
    yield make_register("m0", File.SGPR, 2 * 124, 32)
    # The null register reads as zero and drops writes, so it overlaps nothing.
    yield Register("null", File.SGPR, 2 * 125, 32, 0, range(125, 125))


NAMED = {register.name: register for register in _named_registers()}
VCC, VCC_LO, VCC_HI = NAMED["vcc"], NAMED["vcc_lo"], NAMED["vcc_hi"]
EXEC, EXEC_LO, EXEC_HI = NAMED["exec"], NAMED["exec_lo"], NAMED["exec_hi"]
M0, SCC, MODE, NULL = NAMED["m0"], NAMED["scc"], NAMED["mode"], NAMED["null"]

SCALAR_UNITS = span(0, 2 * FIRST_SPECIAL)
VGPR_UNITS = span(2 * FIRST_VGPR, 2 * VGPR_COUNT)
AGPR_UNITS = span(2 * FIRST_AGPR, 2 * AGPR_COUNT)
VECTOR_UNITS = VGPR_UNITS | AGPR_UNITS


def unit_numbers(units: int) -> Iterator[int]:
    while units:
        lowest = units & -units
        yield lowest.bit_length() - 1
        units ^= lowest


def registers_in(units: int) -> list[Register]:
    """Real registers that cover exactly these units, as few as their names allow."""
    found = []
    for register in NAMED.values():
        if register.units and units & register.units == register.units:
            found.append(register)
            units ^= register.units
    for prefix, (_, start, size) in _BANKS.items():
        rest = (units >> 2 * start) & span(0, 2 * size)
        while rest:
            first = (rest & -rest).bit_length() - 1
            run = rest >> first
            length = (~run & (run + 1)).bit_length() - 1
            if first % 2 or length == 1:
                register = numbered(prefix, first // 2, half="lh"[first % 2])
            else:
                register = numbered(prefix, first // 2, length // 2)
            found.append(register)
            rest ^= register.units >> 2 * start
    return found


def describe(units: int) -> str:
    return ", ".join(register.name for register in registers_in(units))
