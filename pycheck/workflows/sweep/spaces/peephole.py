"""The patterns of the peepholes that run after register allocation."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pycheck.isa.opcodes import opcode_names
from pycheck.isa.targets import Target, parse_target
from pycheck.workflows.sweep import Case, registers, space
from pycheck.workflows.sweep.spaces._valu import valu

EXEC = "implicit $exec"
FLOAT = f"implicit $mode, {EXEC}"
SETS_SCC = "implicit-def $scc"
READ_SCC = "$sgpr12 = S_CSELECT_B32 11, 22, implicit $scc"
OBSERVED = (registers("v", 0, 16), registers("v", 130, 2), registers("s", 0, 16))
LIVE = (*OBSERVED, "$vcc", "$scc")

# A wave's size decides the names of its masks, and of the opcodes that work on them.
WAVES = {
    "gfx942": {"mcpu": "gfx942", "B": "B64", "exec": "$exec", "vcc": "$vcc"}
    | {"mask": "$sgpr0_sgpr1", "other": "$sgpr2_sgpr3"},
    "gfx1100": {"mcpu": "gfx1100", "B": "B32", "exec": "$exec_lo", "vcc": "$vcc_lo"}
    | {"mask": "$sgpr0", "other": "$sgpr2"},
}
WAVES["gfx1030"] = WAVES["gfx1100"] | {"mcpu": "gfx1030"}

TRUE16 = parse_target("gfx1100", "+real-true16")
TARGETS = {name: parse_target(name) for name in ("gfx1200", "gfx1030", "gfx942")}
TARGETS |= {"gfx1100": TRUE16, "gfx1250": parse_target("gfx1250", "+real-true16")}
OPCODES = set(opcode_names())

BETWEEN = {
    "nothing": "",
    "writes v0": f"$vgpr0 = V_NOT_B32_e32 $vgpr5, {EXEC}",
    "writes v1": f"$vgpr1 = V_NOT_B32_e32 $vgpr5, {EXEC}",
    "clobbers v2": f"S_NOP 0, implicit-def $vgpr2, {EXEC}",
    "reads v0": f"$vgpr6 = V_NOT_B32_e32 $vgpr0, {EXEC}",
    "reads v1": f"$vgpr6 = V_NOT_B32_e32 $vgpr1, {EXEC}",
    "writes exec": "{exec} = S_MOV_{B} {other}",
    "writes the mask": "{mask} = S_MOV_{B} 5",
    "reads the mask": "$sgpr13 = S_MOV_B32 $sgpr0",
    "writes the other mask": "{other} = S_MOV_{B} 5",
    "writes vcc": "{vcc} = S_MOV_{B} {other}",
    "reads vcc": f"$vgpr6 = V_CNDMASK_B32_e32 0, $vgpr5, implicit $vcc, {EXEC}",
    "reads scc": READ_SCC,
    "writes scc": f"S_CMP_EQ_U32 $sgpr8, 0, {SETS_SCC}",
}


def _case(code: Sequence[str], passes: str, wave: dict[str, str], *observed: str) -> Case:
    end = ", ".join(["S_ENDPGM 0", *(f"implicit {name}" for name in (*OBSERVED, *observed))])
    lines = [line.format_map(wave) for line in (*code, end)]
    return Case(lines, mcpu=wave["mcpu"], passes=passes, live_in=LIVE)


def _case_on(target: Target, code: Sequence[str | None], passes: str) -> Case | None:
    if None in code:
        return None
    wave = WAVES["gfx942" if target.wave_size == 64 else "gfx1100"]
    case = _case([line or "" for line in code], passes, wave, "{vcc}")
    return replace(case, mcpu=target.processor, mattr=target.mattr)


def _skipping(branch: str, *skipped: str) -> list[str]:
    return [branch, "bb.1:", *(skipped or ["$sgpr14 = S_MOV_B32 1"]), "bb.2:"]


@space(
    source={
        "all ones": "{mask} = S_MOV_{B} -1",
        "zero": "{mask} = S_MOV_{B} 0",
        "compare": f"{{mask}} = V_CMP_EQ_U32_e64 $vgpr0, $vgpr1, {EXEC}",
        "compare into vcc": f"V_CMP_EQ_U32_e32 $vgpr0, $vgpr1, implicit-def $vcc, {EXEC}",
    },
    operation=["AND", "ANDN2"],
    before=BETWEEN,
    after=BETWEEN,
    branch=["VCCZ", "VCCNZ"],
    wave=WAVES,
)
def vcc_branch(
    source: str, operation: str, before: str, after: str, branch: str, wave: dict[str, str]
) -> Case:
    mask = "{vcc}" if "$vcc" in source else "{mask}"
    masking = f"{{vcc}} = S_{operation}_{{B}} {{exec}}, {mask}, {SETS_SCC}"
    jump = _skipping(f"S_CBRANCH_{branch} %bb.2, implicit $vcc")
    return _case([source, before, masking, after, *jump], "si-pre-emit-peephole", wave)


@space(
    skipped={
        "valu": f"$vgpr0 = V_NOT_B32_e32 $vgpr5, {EXEC}",
        "store": f"GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0, {EXEC}",
        "first lane": f"$sgpr8 = V_READFIRSTLANE_B32 $vgpr0, {EXEC}",
        "lane write": "$vgpr0 = V_WRITELANE_B32 $sgpr8, 3, $vgpr0",
        "message": f"S_SENDMSG 3, {EXEC}, implicit $m0",
        "mode": "S_SETREG_IMM32_B32 3, 2177, implicit-def $mode, implicit $mode",
    },
    wave=WAVES,
)
def skipped_block(skipped: str, wave: dict[str, str]) -> Case:
    jump = _skipping(f"S_CBRANCH_EXECZ %bb.2, {EXEC}", skipped)
    return _case(["$m0 = S_MOV_B32 0", *jump], "si-pre-emit-peephole", wave)


@space(
    operation=["ADD", "MUL", "FMA"],
    result=[2, 4, 6, 8],
    first={str(bits): bits for bits in (8, 0, 4, 12, 9, 10, 15)},
    second={str(bits): bits for bits in (8, 0, 4, 12, 11)},
    operand={"vgprs": "$vgpr6_vgpr7", "sgprs": "$sgpr8_sgpr9", "one": "1065353216", "two": "2"},
    clamp=[0, 1],
)
def unpacking(
    operation: str, result: int, first: int, second: int, operand: str, clamp: int
) -> Case:
    accumulator = registers("a", 0, 4)
    third = "8, $vgpr8_vgpr9, " if operation == "FMA" else ""
    code = [
        f"{accumulator} = V_MFMA_F32_16X16X16F16_e64 $vgpr12_vgpr13, $vgpr14_vgpr15, 0, 0, 0, 0, "
        + FLOAT,
        f"{registers('v', result, 2)} = nofpexcept V_PK_{operation}_F32 {first}, $vgpr4_vgpr5, "
        f"{second}, {operand}, {third}{clamp}, 0, 0, 0, 0, {FLOAT}",
    ]
    return _case(code, "si-pre-emit-peephole", WAVES["gfx942"], accumulator)


@space(
    moved={
        "dwords": ("$vgpr0", "$vgpr1", "$vgpr2"),
        "pairs": ("$vgpr0_vgpr1", "$vgpr4_vgpr5", "$vgpr2_vgpr3"),
        "halves": ("$vgpr0_lo16", "$vgpr1_hi16", "$vgpr2_lo16"),
        "high halves": ("$vgpr130_lo16", "$vgpr1_hi16", "$vgpr2_lo16"),
    },
    first=BETWEEN,
    second=BETWEEN,
    target={name: TARGETS[name] for name in ("gfx1100", "gfx942", "gfx1030")},
)
def swap(moved: tuple[str, str, str], first: str, second: str, target: Target) -> Case | None:
    x, y, spare = moved
    if x.endswith("16") and target is not TRUE16:
        return None
    moves = [f"{to} = COPY {source}" for to, source in ((spare, x), (x, y), (y, spare))]
    return _case_on(target, [moves[0], first, moves[1], second, moves[2]], "si-shrink-instructions")


CONSTANTS = (1, 128, -129, 4096, 32767, 32768, 65535, -32768, -(2**31), 2**31 - 1, -65, -17)


@space(
    operation=[
        *("AND_B32", "OR_B32", "XOR_B32", "ADD_I32", "MUL_I32", "MOV_B32"),
        *(f"CMP_{test}_{kind}32" for test in ("EQ", "LG", "LT", "GE") for kind in "IU"),
    ],
    constant=CONSTANTS,
    place={"second": "$sgpr8, {}", "first": "{}, $sgpr8"},
    result=["$sgpr8", "$sgpr9"],
    scc={"dead": "", "read": READ_SCC},
    wave=WAVES,
)
def scalar_constant(
    operation: str, constant: int, place: str, result: str, scc: str, wave: dict[str, str]
) -> Case:
    sources = constant if operation == "MOV_B32" else place.format(constant)
    flag = "" if operation.startswith("M") else f", implicit-def {'' if scc else 'dead '}$scc"
    output = "" if operation.startswith("CMP") else f"{result} = "
    return _case([f"{output}S_{operation} {sources}{flag}", scc], "si-shrink-instructions", wave)


SOURCES = {
    "vgprs": ("v4", "v6", "v8"),
    "sgpr first": ("s4", "v6", "v8"),
    "sgpr second": ("v4", "s6", "v8"),
    "inline second": ("v4", "3", "v8"),
    "literal first": ("4660", "v6", "v8"),
    "literal second": ("v4", "4660", "v8"),
    "literal third": ("v4", "s6", "4660"),
    "high halves": ("v4.h", "v6.h", "v8.h"),
    "beyond v127": ("v4", "v130", "v8"),
}
# Each choice but the first keeps most opcodes from shrinking, so one is taken at a time.
SETTINGS = {
    "none": ((0, 0, 0), {}),
    "negated second": ((0, 1, 0), {}),
    "absolute third": ((0, 0, 2), {}),
    "op_sel on the second": ((0, 4, 0), {}),
    "op_sel on the result": ((8, 0, 0), {}),
    "clamp": ((0, 0, 0), {"clamp": 1}),
    "omod": ((0, 0, 0), {"omod": 1}),
}
Setting = tuple[Sequence[int], dict[str, int]]
SHRINKABLE = sorted(
    name
    for name in OPCODES
    if name.replace("_e64", "_e32") in OPCODES or re.match(r"V_(FMA|MAD)_F\d", name)
    if name.endswith("_e64")
    and not re.search(
        "MOVREL|NOP|PERMLANE|CLREX|PIPE|MFMA|CMPS|BF16_e|OP_SEL|CMP.*_(?!LT|NGE|CLASS)[A-Z]+_[FIU]",
        name,
    )
)


@space(
    operation=["V_SUB_F32_e64", *(name for name in SHRINKABLE if name != "V_SUB_F32_e64")],
    sources=SOURCES,
    setting=SETTINGS,
    target=TARGETS,
)
def short_encoding(
    operation: str, sources: Sequence[str], setting: Setting, target: Target
) -> Case | None:
    line = valu(operation, target, ["v2", *sources], setting[0], "", **setting[1])
    return _case_on(target, [line, "$sgpr14 = COPY $exec_lo"], "si-shrink-instructions")


@space(
    operation=["AND", "OR", "XOR", "ANDN2", "ORN2", "NAND"],
    sources={"copy first": "{mask}, {vcc}", "copy second": "{vcc}, {mask}"},
    before=BETWEEN,
    after=BETWEEN,
    wave=WAVES,
)
def save_exec(operation: str, sources: str, before: str, after: str, wave: dict[str, str]) -> Case:
    code = ["{mask} = COPY {exec}", before]
    code += [f"$sgpr20_sgpr21 = S_{operation}_{{B}} {sources}, {SETS_SCC}", after]
    code += ["{exec} = S_MOV_{B}_term killed $sgpr20_sgpr21", "bb.1:", "$sgpr14 = COPY $exec_lo"]
    if wave["B"] == "B32":
        code = [line.replace("$sgpr20_sgpr21", "$sgpr20") for line in code]
    return _case(code, "si-optimize-exec-masking", wave)


@space(
    saved={"in place": "{mask}", "elsewhere": "{other}"},
    sources={"exec first": "{exec}, {mask}", "exec second": "{mask}, {exec}"},
    between=BETWEEN,
    after=BETWEEN,
    wave=WAVES,
)
def else_exec(saved: str, sources: str, between: str, after: str, wave: dict[str, str]) -> Case:
    saving = f"{{mask}} = S_OR_SAVEEXEC_{{B}} {saved}, implicit-def $exec, {SETS_SCC}, {EXEC}"
    flipping = f"{{exec}} = S_XOR_{{B}} {sources}, {SETS_SCC}"
    code = [saving, between, flipping, after, "$sgpr14 = COPY $exec_lo"]
    return _case(code, "si-optimize-exec-masking", wave)


@space(
    compare={
        "integer": f"$sgpr20 = V_CMP_LT_U32_e64 $vgpr0, $sgpr2, {EXEC}",
        "float": f"$sgpr20 = V_CMP_LT_F32_e64 1, $vgpr0, 2, $vgpr1, 0, {FLOAT}",
        "reads the mask": f"$sgpr20 = V_CMP_LT_U32_e64 $sgpr0, $vgpr1, {EXEC}",
    },
    before=BETWEEN,
    after=BETWEEN,
    mcpu=["gfx1100", "gfx1030"],
)
def compare_exec(compare: str, before: str, after: str, mcpu: str) -> Case:
    saving = f"$sgpr0 = S_AND_SAVEEXEC_B32 killed $sgpr20, implicit-def $exec, {SETS_SCC}, {EXEC}"
    code = [compare, before, saving, after, "$sgpr14 = COPY $exec_lo"]
    return _case(code, "si-optimize-exec-masking", WAVES[mcpu])


DUAL = [
    name
    for operation in (
        *("MUL_F32", "MOV_B32", "SUB_F32", "SUBREV_F32", "FMAC_F32", "FMAAK_F32", "FMAMK_F32"),
        *("FMA_F32", "MAX_F32", "CNDMASK_B32", "DOT2C_F32_F16", "DOT2_F32_F16", "ADD_U32"),
        *("SUB_U32", "LSHLREV_B32", "ASHRREV_I32", "MIN_I32", "AND_B32", "XNOR_B32", "BITOP3_B32"),
        *("FMA_F64", "ADD_F64_pseudo"),
    )
    for name in (f"V_{operation}_e32", f"V_{operation}_e64", f"V_{operation}")
    if name in OPCODES
]


@space(
    first=DUAL,
    second=DUAL,
    first_source=["v4", "s4", "1234"],
    result=["v1", "v0", "v4", "v9", "v2"],
    sources={
        "other banks": ("v7", "v11", "v13"),
        "same parity": ("v6", "v10", "v14"),
        "same registers": ("v4", "v8", "v12"),
        "crossed": ("v5", "v12", "v8"),
        "the first result": ("v2", "v11", "v13"),
        "the last vgpr": ("v143", "v11", "v13"),
        "sgpr": ("s6", "v11", "v13"),
        "literal": ("777", "v11", "v13"),
        "zero third": ("v7", "v11", "0"),
    },
    negated=[0, 1],
    target={name: TARGETS[name] for name in ("gfx1100", "gfx1200", "gfx1250")},
)
def dual_issue(
    first: str,
    second: str,
    first_source: str,
    result: str,
    sources: Sequence[str],
    negated: int,
    target: Target,
) -> Case | None:
    if target.processor != "gfx1250" and "_e64" in first + second:
        return None
    code = [
        valu(name, target, operands, (plain, plain | negated, plain), "s12", imm=999, bitop3=0x6C)
        for name, operands in (
            (first, ["v2", first_source, "v8", "v12"]),
            (second, [result, *sources]),
        )
        for plain in [8 * ("DOT2_" in name)]  # op_sel_hi
    ]
    return _case_on(target, ["$vgpr143 = IMPLICIT_DEF", *code], "gcn-create-vopd")


@space(
    files=["vv", "vs", "ss", "av", "va", "aa", "as"],
    width=[1, 2, 3, 4, 5, 8],
    to=[4, 0, 1, 2, 6, 8],
    source=[8, 0, 1, 2, 4],
    mcpu=["gfx942", "gfx908", "gfx90a", "gfx1100", "gfx1250"],
)
def copy(files: str, width: int, to: int, source: int, mcpu: str) -> Case | None:
    steps = {"s": min(width, 2) if width < 3 else 4, "v": 1}
    if width > 1 and parse_target(mcpu).has("vgpr-align2"):
        steps["v"] = 2
    places = list(zip(files, (to, source), strict=True))
    is_aligned = not any(index % steps.get(file, steps["v"]) for file, index in places)
    if not is_aligned or ("a" in files and not mcpu.startswith("gfx9")):
        return None
    written, read = (registers(file, index, width) for file, index in places)
    code = [f"{written} = COPY {read}, {EXEC}", f"S_ENDPGM 0, implicit {written}, implicit {read}"]
    spare = ["vgprForAGPRCopy: '$vgpr63'"] if mcpu == "gfx908" else []
    return Case(code, mcpu=mcpu, passes="postrapseudos", live_in=[read], information=spare)


@space(
    move={
        "scalar": "$sgpr2_sgpr3 = S_MOV_B64_IMM_PSEUDO <k>",
        "vector": f"$vgpr2_vgpr3 = V_MOV_B64_PSEUDO <k>, {EXEC}",
    },
    high=[0, -1, 1, 0x1234, 0x3F800000, 0x3FF00000, -(2**31)],
    low=[0, 1, 65, 0x1234, 0x3F800000, 2**31, 2**32 - 16, 2**32 - 17],
    target=TARGETS,
)
def wide_constant(move: str, high: int, low: int, target: Target) -> Case | None:
    return _case_on(target, [move.replace("<k>", str(high << 32 | low))], "postrapseudos")
