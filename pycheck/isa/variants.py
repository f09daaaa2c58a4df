"""How the opcodes of other LLVM versions differ from those in the generated table."""

import re
from collections.abc import Sequence


class Like:
    """Opcodes that the table lacks, described by one that it has.

    `model` and `base` may refer to the pattern's groups. `bits` is the width of every register
    operand, and `roles` the whole operand list, where those differ from the model's.
    """

    def __init__(
        self,
        names: str,
        model: str,
        *,
        base: str = "",
        traits: Sequence[str] = (),
        bits: int = 0,
        roles: Sequence[str] | None = None,
    ) -> None:
        self.names = re.compile(names)
        self.model, self.base, self.bits, self.roles = model, base, bits, roles
        self.traits = frozenset(traits)


class OperandChange:
    """Another operand list: the table's, `without` some roles and `then` with more."""

    def __init__(self, opcodes: str, *, without: str = "", then: str = "") -> None:
        self.opcodes = re.compile(opcodes)
        self.without, self.then = without.split(), then.split()


_DPP8 = ("vdst", "old", "src0", "dpp8", "fi")
_DPP8_MODIFIED = ("vdst", "old", "src0_modifiers", "src0", "dpp8", "fi")

LIKENESSES = (
    # From 23
    Like("ASYNCMARK", "WAVE_BARRIER", base="ASYNCMARK"),
    Like("WAIT_ASYNCMARK", "WAVE_BARRIER", base="WAIT_ASYNCMARK", roles=["simm16"]),
    Like(r"(TENSOR_\w+_LDS)_d2", r"\1_D2"),
    Like(r"(TENSOR_\w+_LDS)_d4", r"\1"),
    Like(r"(SI_\w*SPILL_\w+)_CFI_SAVE", r"\1_SAVE"),
    Like(r"(BUFFER_\w+)_t16(_\w+)", r"\1\2", traits=["IsTrue16"]),
    Like(r"(V_CMPX_\w+)_term", r"\1", traits=["isTerminator"]),
    Like(r"(V_ASHR_PK_\w8_I32)_(?:fake16|t16)(_\w+)", r"\1\2"),
    Like(r"(V_(?:\w+_B32|CVT_F32_[IU]32|FFB\w+))_dpp8", r"\1_dpp", roles=_DPP8),
    Like(r"(V_\w+)_dpp8", r"\1_dpp", roles=_DPP8_MODIFIED),
    Like(r"V_PK_(ADD|MUL|M(?:AX|IN)_NUM)_F64", "V_PK_ADD_F32", base=r"\g<0>", bits=128),
    Like(r"V_PK_(ADD|SUB)_NC_U64", "V_PK_ADD_U16", base=r"\g<0>", bits=128),
    Like("V_PK_FMA_F64", "V_PK_FMA_F32", base=r"\g<0>", bits=128),
    Like("S_BARRIER_LEAVE_IMM", "S_BARRIER_LEAVE", roles=["simm16"]),
    Like("S_WAKEUP_imm", "S_WAKEUP", roles=["simm16"]),
    Like("GET_STACK_BASE", "GET_GROUPSTATICSIZE", base="GET_STACK_BASE"),
    Like(r"(G_CT[LT]Z)_ZERO_POISON", r"\1_ZERO_UNDEF"),
    # From 24
    Like(r"(T?BUFFER_\w+_VBUFFER)_indexed(_\w+)", r"\1\2"),
    Like(r"(V_PK_\w+_F32)_gfx1250", r"\1"),
    Like(r"(V_S_\w+_F16)_noinline_e64", r"\1_e64"),
    Like(r"(V_CVT_F32_[BF][FP]8)_op_sel(_\w+)", r"\1_OP_SEL\2"),
    Like(r"(V_CVT_PK_[BF][FP]8_F16)((?:_t16|_fake16)?_\w+)", r"V_CVT_F16_F32\2", base=r"\1"),
    Like(r"(IMAGE_GATHER4\w*)_V3(_V\w+)", r"\1_V4\2"),
    # Up to 21
    Like(r"(DS_\w+)_gfx9", r"\1"),
    Like(r"V_CVT_F32_BF16_gfx1250_(e32|e64|dpp|e64_dpp)", r"V_CVT_F32_BF16_gfx1250_fake16_\1"),
    Like(r"(V_INTERP_\w+_F16_F32)_inreg", r"\1_inreg_fake16"),
    Like(r"(V_CNDMASK_B16)(_e32|_e64|_dpp|_e64_dpp)", r"\1_fake16\2"),
    # Encodings, which MIR may name in place of their pseudos
    Like(r"(\w+)_(?:si|ci|vi|gfx6_gfx7|gfx10|gfx11|gfx12|gfx1250)", r"\1"),
)

_MODIFIERS = "src0_modifiers src1_modifiers src2_modifiers"

OPERAND_CHANGES = (
    # From 23
    OperandChange(r"V_WMMA_\w+_w32_\w+", without="src0_modifiers src1_modifiers"),
    OperandChange(r"BUFFER_LOAD_\w+_LDS_\w+|GLOBAL_LOAD_LDS_\w+", then="IsAsync"),
    OperandChange(r"S_ATC_PROBE\w*|S_(BUFFER_)?PREFETCH_\w+", then="cpol"),
    OperandChange(r"V_[A-Z]+_BF16(_fake16)?_e64", then="clamp omod"),
    OperandChange(r"V_[A-Z]+_BF16_t16_e64", without="op_sel", then="clamp omod op_sel"),
    OperandChange(r"BUFFER_LOAD_\w+_D16_t16_\w+", without="vdata_in"),
    OperandChange("SUBREG_TO_REG", without="implsrc"),
    # From 24
    OperandChange(r"V_[A-Z]+_BF16_fake16_e64", then="clamp omod op_sel"),
    OperandChange(r"V_CVT_SR_[BF][FP]8_F16\w*_e64", without="op_sel"),
    # Up to 21
    OperandChange(r"V_S?WMMAC?_I32_\w+_IU8_w32_\w+", without="clamp"),
    # Up to 19
    OperandChange(r"V_\w+_t16\w*_e64", without=f"{_MODIFIERS} op_sel"),
    OperandChange("V_SET_INACTIVE_B32", without=f"{_MODIFIERS} src2"),
    OperandChange(r"V_\w+_t16\w*_e64|V_M(AX|IN)(IMUM|MIN|MAX)_F16_e64", without="op_sel"),
    OperandChange(r"V_CMPX?_CLASS_\w+_e64", without="src1_modifiers op_sel"),
    OperandChange(r"V_DOT[48]_\w+", without="neg_lo neg_hi", then="op_sel op_sel_hi neg_lo neg_hi"),
)

OLD_SCALED_OFFSET, NEW_SCALED_OFFSET = 1 << 11, 1 << 9
"""The bit of `cpol` that scales an offset, up to 23 and from 24."""
