"""The named modifiers of an instruction and its symbolic immediates, as MIR's numbers."""

import re
from collections.abc import Mapping

from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.isa.variants import OLD_SCALED_OFFSET
from pycheck.isa.waits import encode_wait, wait_fields
from pycheck.program.assembly.expressions import Lookup, constant, evaluate


class NotUnderstoodError(Exception):
    """Text that may be right for a newer assembler, so it is a doubt and not an error."""


def _numbered(names: str, first: int = 0) -> dict[str, int]:
    """Numbers the names in order. `A/B` gives two names one number, and `-` skips one."""
    groups = enumerate(names.split(), first)
    return {name: number for number, group in groups for name in group.split("/") if name != "-"}


_CACHE_BITS = {"glc": 1, "sc0": 1, "slc": 2, "nt": 2, "dlc": 4, "sc1": 16, "nv": 32}
_CACHE_BITS |= {"scale_offset": OLD_SCALED_OFFSET}
_SWITCHES = "clamp gds tfe lwe unorm da d16 r128 high compr vm matrix_a_reuse matrix_b_reuse"
_SWITCHES += " offen idxen lds done row_en"

FLAGS: dict[str, tuple[str, int]] = {
    **{name: ("cpol", bit) for name, bit in _CACHE_BITS.items()},
    **{name: (name, 1) for name in _SWITCHES.split()},
    "row_mirror": ("dpp_ctrl", 0x140),
    "row_half_mirror": ("dpp_ctrl", 0x141),
}
"""The role and value of each modifier that is a bare word."""
FLAGS |= {f"no{name}": (role, 0) for name, (role, _) in FLAGS.items()}

_ROLES = {
    **dict.fromkeys(("th", "scope"), "cpol"),
    **dict.fromkeys(("mul", "div"), "omod"),
    **dict.fromkeys(("dfmt", "nfmt"), "format"),
    **dict.fromkeys(("wait_vdst", "wait_va_vdst"), "waitvdst"),
    "wait_vm_vsrc": "waitvsrc",
    "wait_exp": "waitexp",
    "inst_offset": "offset",
    "neg": "blgp",
}
_SELECTS = _numbered("BYTE_0 BYTE_1 BYTE_2 BYTE_3 WORD_0 WORD_1 DWORD")
_DIMENSIONS = _numbered("1D 2D 3D CUBE 1D_ARRAY 2D_ARRAY 2D_MSAA 2D_MSAA_ARRAY")
_HINTS = _numbered("RT NT HT LU/WB/RT_WB/BYPASS NT_RT RT_NT NT_HT NT_WB")
_ATOMIC_HINTS = _numbered("RT RETURN/RT_RETURN NT NT_RETURN CASCADE_RT - CASCADE_NT")


def _prefixed(prefix: str, names: Mapping[str, int]) -> dict[str, int]:
    return {prefix + name: number for name, number in names.items()}


_NAMED_VALUES: dict[str, Mapping[str, int]] = {
    **dict.fromkeys(("dst_sel", "src0_sel", "src1_sel"), _SELECTS),
    "dst_unused": _numbered("UNUSED_PAD UNUSED_SEXT UNUSED_PRESERVE"),
    "dim": _DIMENSIONS | _prefixed("SQ_RSRC_IMG_", _DIMENSIONS),
    "scope": _numbered("SCOPE_CU SCOPE_SE SCOPE_DEV SCOPE_SYS"),
    "th": {"TH_DEFAULT": 0}
    | _prefixed("TH_LOAD_", _HINTS)
    | _prefixed("TH_STORE_", _HINTS)
    | _prefixed("TH_ATOMIC_", _ATOMIC_HINTS),
}
for _side in "ab":
    _NAMED_VALUES |= {
        f"matrix_{_side}_fmt": _prefixed("MATRIX_FMT_", _numbered("FP8 BF8 FP6 BF6 FP4")),
        f"matrix_{_side}_scale": _prefixed("MATRIX_SCALE_", _numbered("ROW0 ROW1")),
        f"matrix_{_side}_scale_fmt": _prefixed("MATRIX_SCALE_FMT_", _numbered("E8 E5M3 E4M3")),
    }
_SHIFTS = {"scope": 3, "nfmt": 4}
_OUTPUT_SCALES = {("mul", 1): 0, ("div", 1): 0, ("mul", 2): 1, ("mul", 4): 2, ("div", 2): 3}
_LIST_WIDTHS = {"quad_perm": 2, "dpp8": 3}
# What each kind of DPP control adds to its argument.
_DPP_CONTROLS = {"quad_perm": 0, "row_shl": 0x100, "row_shr": 0x110, "row_ror": 0x120}
_DPP_CONTROLS |= {"wave_shl": 0x12F, "wave_rol": 0x133, "wave_shr": 0x137, "wave_ror": 0x13B}
_DPP_CONTROLS |= {"row_share": 0x150, "row_newbcast": 0x150, "row_xmask": 0x160}


def read_modifier(name: str, text: str, target: Target, lookup: Lookup) -> tuple[str, int | None]:
    """The role that `name:text` sets, and its value; None for one that is kept as a symbol."""
    role = _ROLES.get(name, name)
    if role == "format" and text.startswith("["):
        return role, None
    if role == "offset":
        return role, evaluate(text, lookup)
    if text.startswith("[") and text.endswith("]"):
        width = _LIST_WIDTHS.get(name, 1)
        items = enumerate(text[1:-1].split(","))
        value = sum(constant(item, lookup) << width * place for place, item in items)
    else:
        value = _named(text, _NAMED_VALUES.get(name, {}), lookup)
    if name in _DPP_CONTROLS:
        return "dpp_ctrl", _DPP_CONTROLS[name] + value
    if name == "row_bcast":
        return "dpp_ctrl", 0x142 + (value == 31)
    if role == "omod":
        if (name, value) not in _OUTPUT_SCALES:
            raise ValueError(f"there is no output modifier {name}:{value}")
        return role, _OUTPUT_SCALES[name, value]
    if name == "bound_ctrl" and target.generation < 11:
        return role, 1  # there `bound_ctrl:0` sets the bit too
    return role, value << _SHIFTS.get(name, 0)


def _named(text: str, names: Mapping[str, int], lookup: Lookup) -> int:
    value = names.get(text.strip().upper())
    if value is None and (value := evaluate(text, lookup)) is None:
        raise NotUnderstoodError(f"the value '{text.strip()}' is not known")
    return value


_HARDWARE_REGISTERS = _numbered(
    """MODE STATUS TRAPSTS HW_ID/STATE_PRIV GPR_ALLOC LDS_ALLOC IB_STS - - PERF_SNAPSHOT_DATA
    PERF_SNAPSHOT_PC_LO PERF_SNAPSHOT_PC_HI - - SH_MEM_BASES/PERF_SNAPSHOT_DATA1
    TBA_LO/PERF_SNAPSHOT_DATA2 TBA_HI/EXCP_FLAG_PRIV TMA_LO/EXCP_FLAG_USER TMA_HI/TRAP_CTRL
    FLAT_SCR_LO/SCRATCH_BASE_LO/XCC_ID FLAT_SCR_HI/SCRATCH_BASE_HI/SQ_PERF_SNAPSHOT_DATA
    XNACK_MASK/SQ_PERF_SNAPSHOT_DATA1 HW_ID1/SQ_PERF_SNAPSHOT_PC_LO HW_ID2/SQ_PERF_SNAPSHOT_PC_HI
    POPS_PACKER SCHED_MODE - IB_STS2 SHADER_CYCLES/SHADER_CYCLES_LO SHADER_CYCLES_HI
    DVGPR_ALLOC_LO DVGPR_ALLOC_HI XNACK_STATE_PRIV""",
    first=1,
)
_MOVED_REGISTERS = {
    10: {"HW_ID": 23},
    11: {"PERF_SNAPSHOT_DATA": 27, "PERF_SNAPSHOT_PC_LO": 18, "PERF_SNAPSHOT_PC_HI": 19},
    12: {"XNACK_MASK": 34},
}
_MESSAGES = _numbered(
    """INTERRUPT GS/HS_TESSFACTOR GS_DONE/DEALLOC_VGPRS SAVEWAVE STALL_WAVE_GEN HALT_WAVES
    ORDERED_PS_DONE EARLY_PRIM_DEALLOC GS_ALLOC_REQ GET_DOORBELL/SAVEWAVE_HAS_TDM GET_DDID - - -
    SYSMSG""",
    first=1,
) | _numbered(
    """RTN_GET_DOORBELL RTN_GET_DDID RTN_GET_TMA RTN_GET_REALTIME RTN_SAVE_WAVE RTN_GET_TBA
    RTN_GET_TBA_TO_PC RTN_GET_SE_AID_ID RTN_GET_CLUSTER_BARRIER_STATE""",
    first=128,
)
_MESSAGE_OPERATIONS = _prefixed("GS_OP_", _numbered("NOP CUT EMIT EMIT_CUT")) | _prefixed(
    "SYSMSG_OP_", _numbered("- ECC_ERR_INTERRUPT REG_RD HOST_TRAP_ACK TTRACE_PC")
)
_INDEXED_OPERANDS = _numbered("SRC0 SRC1 SRC2 DST")
_EVENTS = {"dont_wait_export_ready": 0, "export_ready": 1}
_CALL = re.compile(r"(hwreg|sendmsg|gpr_idx)\s*\((.*)\)", re.IGNORECASE)


def read_symbolic(text: str, target: Target, lookup: Lookup) -> int | None:
    """The value of `hwreg(...)`, `sendmsg(...)` or `gpr_idx(...)`; None for any other text."""
    if text.startswith("{") and text.endswith("}"):
        return _structured(text[1:-1], target, lookup)
    match = _CALL.fullmatch(text)
    if not match:
        return None
    first, *rest = arguments = match[2].split(",")
    name = re.sub(r"^(HW_REG_(WAVE_)?|MSG_)", "", first.strip().upper())
    if match[1].lower() == "hwreg":
        names = _HARDWARE_REGISTERS | _MOVED_REGISTERS.get(target.generation, {})
        if len(rest) not in (0, 2):
            raise ValueError("hwreg takes a register, or a register, an offset and a width")
        offset, width = [constant(argument, lookup) for argument in rest] or (0, 32)
        return (names.get(name) or _named(first, {}, lookup)) | offset << 6 | (width - 1) << 11
    if match[1].lower() == "sendmsg":
        operation, stream, *_ = [
            *(_named(part, _MESSAGE_OPERATIONS, lookup) for part in rest),
            0,
            0,
        ]
        return (_MESSAGES.get(name) or _named(first, {}, lookup)) | operation << 4 | stream << 8
    return sum(1 << _named(part, _INDEXED_OPERANDS, lookup) % 4 for part in arguments if part)


def _structured(text: str, target: Target, lookup: Lookup) -> int | None:
    """`{id: 1, offset: 4, size: 2}` for a hardware register, or the events of `s_wait_event`."""
    fields = dict(re.findall(r"\b(\w++)\s*:([^,]*)", text))
    if "id" in fields:
        arguments = (fields["id"], fields.get("offset", "0"), fields.get("size", "32"))
        return read_symbolic(f"hwreg({','.join(arguments)})", target, lookup)
    if fields.keys() - _EVENTS:
        raise NotUnderstoodError(f"the fields of {{{text}}} are not known")
    return sum(constant(value, lookup) << _EVENTS[name] for name, value in fields.items())


_FIELD = re.compile(r"\b(\w++)\s*\(((?:[^()]|\([^()]*\))*)\)\s*[&|,]?\s*")
_DELAYS = _numbered(
    """NO_DEP VALU_DEP_1 VALU_DEP_2 VALU_DEP_3 VALU_DEP_4 TRANS32_DEP_1 TRANS32_DEP_2
    TRANS32_DEP_3 FMA_ACCUM_CYCLE_1 SALU_CYCLE_1 SALU_CYCLE_2 SALU_CYCLE_3"""
) | _numbered("SAME NEXT SKIP_1 SKIP_2 SKIP_3 SKIP_4")
_DELAY_SHIFTS = {"instid0": 0, "instskip": 4, "instid1": 7}


def read_fields(text: str, opcode: Opcode, target: Target, lookup: Lookup) -> int:
    """The immediate of a wait or `s_delay_alu`: a list such as `vmcnt(0) & lgkmcnt(1)`."""
    if _FIELD.sub("", text):
        return constant(text, lookup)
    fields = {name.lower(): value for name, value in _FIELD.findall(text)}
    if not fields:
        raise ValueError("it needs an operand")
    if opcode.base == "S_DELAY_ALU":
        if unknown := fields.keys() - _DELAY_SHIFTS:
            raise ValueError(f"it has no field '{min(unknown)}'")
        return sum(
            _named(value, _DELAYS, lookup) << _DELAY_SHIFTS[n] for n, value in fields.items()
        )
    counts = {}
    for name, value in fields.items():
        counter = name.removeprefix("depctr_").removesuffix("_sat")
        counts[counter] = constant(value, lookup)
        if name.endswith("_sat"):
            largest = 2 ** len(wait_fields(opcode, target).get(counter, ())) - 1
            counts[counter] = min(counts[counter], largest)
    return encode_wait(opcode, counts, target)


EXPORT_TARGETS = {
    **{f"mrt{number}": number for number in range(8)},
    **{f"pos{number}": 12 + number for number in range(5)},
    **{f"param{number}": 32 + number for number in range(32)},
    **{f"invalid_target_{number}": number for number in range(64)},
    **{"mrtz": 8, "null": 9, "prim": 20, "dual_src_blend0": 21, "dual_src_blend1": 22},
}
INTERPOLATION_SLOTS = _numbered("p10 p20 p0")
