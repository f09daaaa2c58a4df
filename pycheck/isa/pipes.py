"""The pipe that an opcode issues on."""

import re

from pycheck.isa.opcodes import Opcode

_VMEM = frozenset({"MUBUF", "MTBUF", "MIMG", "VIMAGE", "VSAMPLE", "FLAT"})
_MULTI_PASS = re.compile(
    r"\w+_[BFIU]64(_\w+)?|V_CVT_SCALE\w*PK(8|16|32)_\w+|V_PERM_PK16_\w+|V_S_\w+|\w+_SWAP_B(16|32)"
    r"|V_MAD_U32|V_MUL_(HI|LO)_[IU]32"
)


def is_issued(opcode: Opcode) -> bool:
    """False for what the compiler writes down and the hardware never sees."""
    return "isMeta" not in opcode.traits and opcode.name != "BUNDLE"


def is_inline_assembly(opcode: Opcode) -> bool:
    return opcode.name.startswith("INLINEASM")


def is_vmem(opcode: Opcode) -> bool:
    return not _VMEM.isdisjoint(opcode.traits)


def is_lds_dma(opcode: Opcode) -> bool:
    """A copy between memory and LDS. LLVM's tables flag these as VALU, which they are not."""
    return "VALU" in opcode.traits and (is_vmem(opcode) or "TENSOR_CNT" in opcode.traits)


def is_valu(opcode: Opcode) -> bool:
    """Whether it takes a VALU slot, as `v_nop` and the matrix instructions do too."""
    return "VALU" in opcode.traits and not is_lds_dma(opcode)


def is_multi_pass(opcode: Opcode) -> bool:
    """A VALU instruction that gfx1250 does not issue in one pass over the lanes."""
    is_dpp = "DPP" in opcode.traits and "TRANS" not in opcode.traits
    return is_dpp or bool(_MULTI_PASS.fullmatch(opcode.base))
