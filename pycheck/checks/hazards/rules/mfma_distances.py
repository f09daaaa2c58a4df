"""The wait states after an MFMA, by its passes and by what follows it."""

from enum import Enum, auto
from typing import NamedTuple

from pycheck.checks.hazards.model import Table
from pycheck.isa.matrix import is_dgemm, is_xdl, mfma_operation, mfma_passes
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_valu
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction


class Pipe(Enum):
    XDL = auto()
    SGEMM = auto()
    DGEMM = auto()


class Mfma(NamedTuple):
    operation: str
    pipe: Pipe
    passes: int
    result: int


def _pipe(opcode: Opcode, target: Target) -> Pipe:
    if is_dgemm(opcode):
        return Pipe.DGEMM
    return Pipe.XDL if is_xdl(opcode, target) else Pipe.SGEMM


def _describe(mfma: Instruction, target: Target) -> Mfma:
    formats = mfma.immediate("cbsz"), mfma.immediate("blgp")
    passes = mfma_passes(mfma.opcode, formats, target)
    return Mfma(mfma_operation(mfma.opcode), _pipe(mfma.opcode, target), passes, mfma.defs)


def _is_gfx908(target: Target) -> bool:
    return not target.has("gfx90a-insts")


def _until_written(mfma: Mfma, target: Target) -> int:
    """Until the result is in its registers."""
    if mfma.pipe is Pipe.DGEMM:
        return {4: 6, 8: 11, 16: 19}[mfma.passes]
    if mfma.pipe is Pipe.SGEMM or _is_gfx908(target):
        return mfma.passes + 2
    return mfma.passes + 3 + (target.has("gfx950-insts") and mfma.passes > 2)


def _as_source(mfma: Mfma, _reader: Instruction, _units: int, target: Target) -> int:
    return 4 if _is_gfx908(target) else _until_written(mfma, target)


def _as_accumulator(mfma: Mfma, reader: Instruction, _units: int, target: Target) -> int:
    is_same_operation = mfma.operation == mfma_operation(reader.opcode)
    if reader.units("src2") != mfma.result:
        return _unforwarded(mfma, _pipe(reader.opcode, target), target)
    forwarded = 0
    if mfma.pipe is Pipe.DGEMM and mfma.passes == 4 and is_same_operation:
        forwarded = 4
    elif mfma.passes == 2 and target.has("gfx940-insts"):
        forwarded = 2
    if is_same_operation or not target.has("gfx940-insts"):
        return forwarded
    return max(forwarded, _unforwarded(mfma, _pipe(reader.opcode, target), target))


def _unforwarded(mfma: Mfma, reader: Pipe, target: Target) -> int:
    if _is_gfx908(target):
        return 2
    if reader is Pipe.XDL and mfma.pipe is not Pipe.XDL:
        return 0
    if mfma.pipe is Pipe.DGEMM:
        return {4: 4, 8: 9, 16: 17}[mfma.passes]
    if mfma.pipe is Pipe.SGEMM:
        return mfma.passes
    if not target.has("gfx940-insts"):
        return mfma.passes + (reader is Pipe.DGEMM)
    is_slower = target.has("gfx950-insts") and (reader is Pipe.XDL or mfma.passes > 2)
    return mfma.passes + 1 + is_slower


def _disputed_accumulator(mfma: Mfma, reader: Instruction, _units: int, target: Target) -> int:
    is_mixed = mfma.pipe is Pipe.SGEMM and _pipe(reader.opcode, target) is Pipe.XDL
    return mfma.passes if is_mixed and reader.units("src2") != mfma.result else 0


def _read(mfma: Mfma, reader: Instruction, _units: int, target: Target) -> int:
    if mfma.pipe is Pipe.DGEMM and not is_valu(reader.opcode):
        return 9 if mfma.passes == 4 else 18
    return _until_written(mfma, target)


def _overwritten(mfma: Mfma, writer: Instruction, _units: int, target: Target) -> int:
    if mfma.pipe is Pipe.DGEMM and mfma.passes == 16 and not is_valu(writer.opcode):
        return 11  # gfx950's manual gives its longer distance for a VALU only
    return mfma.passes - 1 if _is_gfx908(target) else _until_written(mfma, target)


def _accumulator_overwritten(mfma: Mfma, _writer: Instruction, _units: int, target: Target) -> int:
    if mfma.pipe is not Pipe.XDL:
        return 0
    return max(mfma.passes - 3, 0) if _is_gfx908(target) else mfma.passes - 1


_WRITTEN = (
    "passes + 3 on the matrix pipe (+ 4 on gfx950 above 2 passes), passes + 2 for f32 inputs from "
    "gfx942"
)

AS_SOURCE = Table(f"{_WRITTEN}, 6, 11 or 19 for f64, and 4 on gfx908", 20, _describe, _as_source)
AS_ACCUMULATOR = Table(
    "if forwarded, 0 (2 after 2 passes from gfx942, 4 between f64 4x4); if not, passes to passes "
    "+ 2, 0 for a matrix-pipe reader of another pipe's result, and 2 on gfx908",
    18,
    _describe,
    _as_accumulator,
)
DISPUTED_ACCUMULATOR = Table(
    "passes, if C overlaps the result", 16, _describe, _disputed_accumulator
)
READ = Table(
    f"{_WRITTEN} and on gfx908; for f64, 6, 11 or 19 before a VALU and 9 or 18 before memory",
    20,
    _describe,
    _read,
)
OVERWRITTEN = Table(
    f"{_WRITTEN}, 6, 11 or 19 for f64, and passes - 1 on gfx908", 20, _describe, _overwritten
)
ACCUMULATOR_OVERWRITTEN = Table(
    "passes - 1, and passes - 3 on gfx908", 15, _describe, _accumulator_overwritten
)
