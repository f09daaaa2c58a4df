"""A WMMA or SWMMAC, and an instruction soon after it that uses one of its registers."""

from collections.abc import Callable

from pycheck.workflows.sweep import Case, registers, space
from pycheck.workflows.sweep.spaces import _matrix as matrix

PLAINEST = "V_WMMA_F32_16X16X32_F16_w32_threeaddr"
OPCODES = {
    f"{name} on {mcpu}": (mcpu, name)
    for mcpu in ("gfx1250", "gfx1200", "gfx1100")
    for name in matrix.matrix_opcodes(mcpu, r"V_S?WMMAC?_\w+_w32\w*", PLAINEST)
}
OPERANDS = {"result": "vdst", "A": "src0", "B": "src1", "C or index": "src2", "scale": "scale_src0"}


def _valu(template: str) -> Callable[[str, int], str]:
    return lambda _, first: f"{template.format(registers('v', first))}, implicit $exec"


def _wmma_reading(role: str) -> Callable[[str, int], str]:
    return lambda name, first: matrix.matrix_line(name, matrix.ELSEWHERE | {role: first})


DUAL = "V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx1250 $vgpr241, $vgpr242, implicit $exec, implicit $exec"
CONSUMERS = {
    "valu writes": _valu("{} = V_NOT_B32_e32 $vgpr240"),
    "valu reads": _valu("$vgpr240 = V_NOT_B32_e32 {}"),
    "trans writes": _valu("{} = V_EXP_F32_e32 $vgpr240, implicit $mode"),
    "trans reads": _valu("$vgpr240 = V_EXP_F32_e32 {}, implicit $mode"),
    "vopd writes": _valu("$vgpr243, {} = " + DUAL),
    "swap": _valu("$vgpr240, {0} = V_SWAP_B32 {0}, $vgpr240"),
    "lane read": _valu("$sgpr4 = V_READFIRSTLANE_B32 {}"),
    "stored": _valu("DS_WRITE_B32_gfx9 $vgpr240, {}, 0, 0"),
    "wmma reads as A": _wmma_reading("src0"),
    "wmma reads as B": _wmma_reading("src1"),
    "wmma reads as C or index": _wmma_reading("src2"),
}
LOAD_TO_LDS = (
    "GLOBAL_LOAD_ASYNC_TO_LDS_B32 $vgpr246, $vgpr248_vgpr249, 0, 0, "
    "implicit-def $asynccnt, implicit $exec, implicit $asynccnt"
)


@space(
    shape=matrix.SHAPES,
    consumer=CONSUMERS,
    operand=OPERANDS,
    distance=[0, 1, 2, 3, 4, 7, 8],
    filler={**matrix.FILLERS, "load to lds": LOAD_TO_LDS},
    opcode=OPCODES,
)
def wmma(
    shape: matrix.Shape,
    consumer: Callable[[str, int], str],
    operand: str,
    distance: int,
    filler: str,
    opcode: tuple[str, str],
) -> Case | None:
    mcpu, name = opcode
    last = consumer(name, matrix.PLACES[operand])
    needs_gfx1250 = filler == LOAD_TO_LDS or DUAL in last
    if not matrix.has_own_register(name, operand) or (needs_gfx1250 and mcpu != "gfx1250"):
        return None
    first = matrix.matrix_line(name, matrix.PLACES)
    return matrix.hazard_case(mcpu, shape(first, [filler] * distance, last))
