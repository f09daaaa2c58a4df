"""How long the matrix instructions run: MFMA passes, and the VALU slots beside a WMMA."""

import re
from functools import cache

from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target

# The formats of an F8F6F4 instruction's A and B are FP8, BF8, FP6, BF6 and FP4, in this order.
_BF8, _FP4 = 1, 4

_Table = tuple[tuple[str, int], ...]
"""A number for each pattern of opcode names. The first that matches holds."""

_GFX908_PASSES: _Table = (("F64_4X4", 4), ("_4X4", 2), ("_16X16", 8), ("_32X32", 16))
_GFX942_PASSES: _Table = (
    ("F64_4X4", 4),
    ("_4X4", 2),
    ("_16X16X[14][BFI]", 8),
    ("_16X16", 4),
    ("_32X32X[124][BFI]", 16),
    ("_32X32", 8),
)
_GFX950_PASSES: _Table = (("F64_16X16", 16), *_GFX942_PASSES)

_GFX1250_SLOTS: _Table = (
    ("SWMMAC.*_IU[48]", 4),
    ("SWMMAC", 2),
    ("_IU[48]", 8),
    ("16X16X64_[BF][FP]8_", 1),
    ("", 4),
)
# Generic code must also run on gfx1251, whose matrix pipe is slower.
_GFX12_5_GENERIC_SLOTS: _Table = (("_IU[48]|V_WMMA.*X128_", 16), ("", 8))


def is_mfma(opcode: Opcode) -> bool:
    """MFMA or SMFMAC."""
    return opcode.base.startswith(("V_MFMA_", "V_SMFMAC_")) and "IsMAI" in opcode.traits


def is_dgemm(opcode: Opcode) -> bool:
    return "is_dgemm" in opcode.traits


def is_xdl(opcode: Opcode, target: Target) -> bool:
    """Whether an MFMA runs on the matrix pipe. From gfx942, f32 inputs run on the VALU."""
    if target.has("gfx940-insts"):
        return "is_gfx940_xdl" in opcode.traits
    return not is_dgemm(opcode)


@cache
def mfma_operation(opcode: Opcode) -> str:
    """The same for each way of placing C and the result: in AGPRs or VGPRs, tied or not."""
    return re.sub("_mac|_vgprcd", "", opcode.name)


@cache
def mfma_passes(opcode: Opcode, formats: tuple[int, int], target: Target) -> int:
    """`formats` are `cbsz` and `blgp`, which only an F8F6F4 instruction takes as formats."""
    table = _GFX942_PASSES if target.has("gfx940-insts") else _GFX908_PASSES
    passes = _look_up(_GFX950_PASSES if target.has("gfx950-insts") else table, opcode)
    return 2 * passes if "F8F6F4" in opcode.base and min(formats) <= _BF8 else passes


def is_wmma(opcode: Opcode) -> bool:
    """WMMA or SWMMAC."""
    return "IsWMMA" in opcode.traits or "IsSWMMAC" in opcode.traits


def is_coexecuting_wmma(opcode: Opcode) -> bool:
    """A gfx1250 WMMA that runs on the matrix pipe while the VALU goes on."""
    return "is_wmma_xdl" in opcode.traits


@cache
def wmma_slots(opcode: Opcode, formats: tuple[int, int], target: Target) -> int:
    """How many VALU instructions can issue while it runs. `formats` are those of A and B."""
    if not is_coexecuting_wmma(opcode):
        return 0
    is_generic = target.processor == "gfx12-5-generic"
    if "F8F6F4" in opcode.base and formats == (_FP4, _FP4):
        return 8 if is_generic else 1
    return _look_up(_GFX12_5_GENERIC_SLOTS if is_generic else _GFX1250_SLOTS, opcode)


def _look_up(table: _Table, opcode: Opcode) -> int:
    return next(number for pattern, number in table if re.search(pattern, opcode.base))
