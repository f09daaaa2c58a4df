"""The patterns of the peepholes that run after register allocation."""

from collections.abc import Sequence

from pycheck.workflows.sweep import Case, registers, space

EXEC = "implicit $exec"
FLOAT = f"implicit $mode, {EXEC}"
SETS_SCC = "implicit-def $scc"
READ_SCC = "$sgpr12 = S_CSELECT_B32 11, 22, implicit $scc"
OBSERVED = (registers("v", 0, 16), registers("s", 0, 16))
LIVE = (*OBSERVED, "$vcc", "$scc")

# A wave's size decides the names of its masks, and of the opcodes that work on them.
WAVES = {
    "gfx942": {"mcpu": "gfx942", "B": "B64", "exec": "$exec", "vcc": "$vcc"}
    | {"mask": "$sgpr0_sgpr1", "other": "$sgpr2_sgpr3"},
    "gfx1100": {"mcpu": "gfx1100", "B": "B32", "exec": "$exec_lo", "vcc": "$vcc_lo"}
    | {"mask": "$sgpr0", "other": "$sgpr2"},
}
WAVES["gfx1030"] = WAVES["gfx1100"] | {"mcpu": "gfx1030"}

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


@space(first=BETWEEN, second=BETWEEN, width=[1, 2], wave=WAVES)
def swap(first: str, second: str, width: int, wave: dict[str, str]) -> Case:
    x, y, spare = (registers("v", index, width) for index in ((0, 1, 2), (0, 4, 2))[width - 1])
    moves = [f"{to} = COPY {source}" for to, source in ((spare, x), (x, y), (y, spare))]
    return _case([moves[0], first, moves[1], second, moves[2]], "si-shrink-instructions", wave)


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


@space(
    operation={
        "sub": f"$vgpr2 = V_SUB_U32_e64 <a>, <b>, <flag>, {EXEC}",
        "shift": f"$vgpr2 = V_LSHLREV_B32_e64 <a>, <b>, {EXEC}",
        "mul24": f"$vgpr2 = V_MUL_I32_I24_e64 <a>, <b>, <flag>, {EXEC}",
        "carry": f"$vgpr2, {{vcc}} = V_SUB_CO_U32_e64 <a>, <b>, <flag>, {EXEC}",
        "compare": f"{{vcc}} = V_CMP_LT_I32_e64 <a>, <b>, {EXEC}",
        "float compare": f"{{vcc}} = V_CMP_NGE_F32_e64 <flag>, <a>, 0, <b>, 0, {FLOAT}",
        "float sub": f"$vgpr2 = V_SUB_F32_e64 0, <a>, <flag>, <b>, 0, 0, {FLOAT}",
        "fmac": f"$vgpr2 = V_FMAC_F32_e64 0, <a>, 0, <b>, <flag>, $vgpr2, 0, 0, {FLOAT}",
    },
    first=["$vgpr0", "$sgpr8", "7"],
    second=["$vgpr1", "$vgpr2", "-3"],
    flag=["0", "1"],
    wave=WAVES,
)
def short_encoding(
    operation: str, first: str, second: str, flag: str, wave: dict[str, str]
) -> Case:
    line = operation.replace("<a>", first).replace("<b>", second).replace("<flag>", flag)
    return _case([line], "si-shrink-instructions", wave, "{vcc}")


TEN = "1092616192"


@space(
    sources={
        "literal addend": ("$vgpr0", "$vgpr1", TEN),
        "literal second": ("$vgpr0", TEN, "$vgpr1"),
        "literal first": (TEN, "$vgpr0", "$vgpr1"),
        "sgpr and literal addend": ("$vgpr0", "$sgpr8", TEN),
        "sgpr and literal factor": ("$sgpr8", TEN, "$vgpr1"),
        "literal twice": (TEN, "$vgpr0", TEN),
    },
    negated=[None, 0, 1, 2],
    output={"plain": "0, 0", "clamped": "1, 0", "doubled": "0, 1"},
    mcpu=["gfx1100", "gfx1030", "gfx1250"],
)
def literal_fma(sources: Sequence[str], negated: int | None, output: str, mcpu: str) -> Case:
    operands = [f"{int(place == negated)}, {source}" for place, source in enumerate(sources)]
    line = f"$vgpr2 = V_FMA_F32_e64 {', '.join(operands)}, {output}, {FLOAT}"
    return _case([line], "si-shrink-instructions", WAVES["gfx1100"] | {"mcpu": mcpu})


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


DUAL = {
    "mul": f"$vgpr<d> = V_MUL_F32_e32 $vgpr<a>, $vgpr<b>, {FLOAT}",
    "mov": f"$vgpr<d> = V_MOV_B32_e32 $vgpr<a>, {EXEC}",
    "sub": f"$vgpr<d> = V_SUB_F32_e32 $sgpr8, $vgpr<b>, {FLOAT}",
    "fmac": f"$vgpr<d> = V_FMAC_F32_e32 $vgpr<a>, $vgpr<b>, $vgpr<d>, {FLOAT}",
    "literal": f"$vgpr<d> = V_ADD_F32_e32 <a>000, $vgpr<b>, {FLOAT}",
    "select": f"$vgpr<d> = V_CNDMASK_B32_e32 $vgpr<a>, $vgpr<b>, implicit $vcc, {EXEC}",
    "shift": f"$vgpr<d> = V_LSHLREV_B32_e32 $vgpr<a>, $vgpr<b>, {EXEC}",
}


@space(
    first=DUAL,
    second=DUAL,
    result=[11, 10, 12, 4],
    source=[7, 6, 8, 10, 15],
    other_source=[2, 3, 5, 10],
    mcpu=["gfx1100", "gfx1200", "gfx1250"],
)
def dual_issue(
    first: str, second: str, result: int, source: int, other_source: int, mcpu: str
) -> Case:
    code = [
        template.replace("<d>", str(d)).replace("<a>", str(a)).replace("<b>", str(b))
        for template, d, a, b in ((first, 10, 4, 5), (second, result, source, other_source))
    ]
    return _case(code, "gcn-create-vopd", WAVES["gfx1100"] | {"mcpu": mcpu})


@space(
    files=["vv", "vs", "ss", "av", "va", "aa", "as"],
    width=[1, 2, 4, 8],
    to=[4, 0, 8],
    source=[8, 0, 4],
    mcpu=["gfx942", "gfx908", "gfx90a", "gfx1100", "gfx1250"],
)
def copy(files: str, width: int, to: int, source: int, mcpu: str) -> Case | None:
    if "a" in files and not mcpu.startswith("gfx9"):
        return None
    written, read = registers(files[0], to, width), registers(files[1], source, width)
    code = [f"{written} = COPY {read}, {EXEC}", f"S_ENDPGM 0, implicit {written}, implicit {read}"]
    spare = ["vgprForAGPRCopy: '$vgpr63'"] if mcpu == "gfx908" else []
    return Case(code, mcpu=mcpu, passes="postrapseudos", live_in=[read], information=spare)
