"""An MFMA or SMFMAC, with an instruction soon after or before it that uses one of its registers."""

from collections.abc import Callable

from pycheck.workflows.sweep import Case, registers, space
from pycheck.workflows.sweep.spaces import _matrix as matrix

PLAINEST = "V_MFMA_F32_16X16X16F16_vgprcd_e64"
OPCODES = {
    f"{name} on {mcpu}": (mcpu, name)
    for mcpu in ("gfx950", "gfx942", "gfx90a")
    for name in matrix.matrix_opcodes(mcpu, r"V_S?MFMAC?_\w+_e64", PLAINEST)
}
OPERANDS = {"result": "vdst", "A": "src0", "B": "src1", "C": "src2", "index": "idx"}
DISTANCES = [0, 1, 2, 3, 4, 7, 11, 17, 18, 19]

Other = Callable[[str, str, int], str | None]
"""The other instruction, from the MFMA's opcode and the bank and number of the shared register."""


def _plain(for_vgpr: str, for_agpr: str = "") -> Other:
    def line(_: str, bank: str, first: int) -> str | None:
        template = for_vgpr if bank == "v" else for_agpr
        return f"{template.format(registers(bank, first))}, implicit $exec" if template else None

    return line


def _mfma_reading(role: str, other: str = "", shift: int = 0) -> Other:
    def line(name: str, bank: str, first: int) -> str | None:
        name = other.format("_vgprcd" if bank == "v" else "") or name
        if matrix.bank_of(name, role) != bank:
            return None
        place = role if matrix.has_own_register(name, role) else "vdst"
        return matrix.matrix_line(name, matrix.ELSEWHERE | {place: first + shift})

    return line


WRITERS = {
    "valu writes": _plain("{} = V_NOT_B32_e32 $vgpr240", "{} = V_ACCVGPR_WRITE_B32_e64 0"),
    "dot writes": _plain("{0} = V_DOT2C_F32_F16_e32 $vgpr240, $vgpr241, {0}, implicit $mode"),
    "trans writes": _plain("{} = V_EXP_F32_e32 $vgpr240, implicit $mode"),
}
CONSUMERS = {
    **WRITERS,
    "valu reads": _plain("$vgpr240 = V_NOT_B32_e32 {}", "$vgpr240 = V_ACCVGPR_READ_B32_e64 {}"),
    "loaded": _plain("{} = DS_READ_B32_gfx9 $vgpr240, 0, 0"),
    "stored": _plain(*["GLOBAL_STORE_DWORD $vgpr240_vgpr241, {}, 0, 0"] * 2),
    "same mfma reads as A": _mfma_reading("src0"),
    "same mfma reads as C": _mfma_reading("src2"),
    "same mfma overlaps C": _mfma_reading("src2", shift=2),
    "f16 mfma reads as C": _mfma_reading("src2", "V_MFMA_F32_4X4X4F16{}_e64"),
    "f32 mfma reads as C": _mfma_reading("src2", "V_MFMA_F32_16X16X4F32{}_e64"),
    "f64 mfma reads as C": _mfma_reading("src2", "V_MFMA_F64_4X4X4F64{}_e64"),
}


def _pair(other: Other, operand: str, name: str) -> tuple[str, str] | None:
    if not matrix.has_own_register(name, operand):
        return None
    line = other(name, matrix.bank_of(name, operand), matrix.PLACES[operand])
    return (matrix.matrix_line(name, matrix.PLACES), line) if line else None


@space(
    shape=matrix.SHAPES,
    consumer=CONSUMERS,
    operand=OPERANDS,
    distance=DISTANCES,
    filler=matrix.FILLERS,
    opcode=OPCODES,
)
def mfma(
    shape: matrix.Shape,
    consumer: Other,
    operand: str,
    distance: int,
    filler: str,
    opcode: tuple[str, str],
) -> Case | None:
    mcpu, name = opcode
    pair = _pair(consumer, operand, name)
    return pair and matrix.hazard_case(mcpu, shape(pair[0], [filler] * distance, pair[1]))


@space(
    shape=matrix.SHAPES,
    producer=WRITERS,
    operand={label: role for label, role in OPERANDS.items() if role != "vdst"},
    distance=DISTANCES[:3],
    opcode=OPCODES,
)
def mfma_source(
    shape: matrix.Shape, producer: Other, operand: str, distance: int, opcode: tuple[str, str]
) -> Case | None:
    mcpu, name = opcode
    pair, fill = _pair(producer, operand, name), [matrix.FILLERS["salu"]] * distance
    return pair and matrix.hazard_case(mcpu, shape(pair[1], fill, pair[0]))
