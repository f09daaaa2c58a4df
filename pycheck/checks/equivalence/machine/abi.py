"""What the calling conventions promise about registers and the stack."""

from typing import Any

from pycheck.isa.registers import NAMED, File, Register, numbered
from pycheck.isa.targets import Target
from pycheck.program.model import Function

STACK_ALIGNMENT = 16
STACK_POINTER, FRAME_POINTER, BASE_POINTER = (numbered("s", index) for index in (32, 33, 34))
RETURN_ADDRESS = numbered("s", 30, 2)
VECTOR_ARGUMENTS, SCALAR_ARGUMENTS = numbered("v", 0, 32), numbered("s", 0, 30)
FLAT_SCRATCH = NAMED["flat_scratch"]


def _stripes(prefix: str, first: int, end: int) -> int:
    return sum(numbered(prefix, index, 8).units for index in range(first, end, 16))


_SAVED_VGPRS = _stripes("v", 40, 256)
_SAVED_AGPRS = numbered("a", 32, 224).units
_SAVED_SGPRS = numbered("s", 30, 10).units | _stripes("s", 48, 96) | numbered("s", 96, 10).units
_SAVED_SGPRS_TO_20 = numbered("s", 30, 76).units
_SAVED_GRAPHICS_SGPRS = numbered("s", 4, 30).units | numbered("s", 64, 42).units


def information(function: Function) -> dict[str, Any]:
    return function.properties.get("machineFunctionInfo") or {}


def is_chain(function: Function) -> bool:
    return function.calling_convention.startswith("amdgpu_cs_chain")


def starts_stack(function: Function) -> bool:
    """Whether its frame is at address 0. A chain function's was, until it got a stack pointer."""
    if not is_chain(function):
        return bool(function.is_entry)
    for instruction in function.instructions():
        if instruction.uses & STACK_POINTER.units or instruction.opcode.name == "CFI_INSTRUCTION":
            return False
        if instruction.defs & STACK_POINTER.units:
            break
    return True


def _saved_vectors(target: Target) -> int:
    return _SAVED_VGPRS | (_SAVED_AGPRS if target.has("gfx90a-insts") else 0)


def callee_saved(function: Function) -> int:
    """The units that the function must give back as it got them, in every LLVM version."""
    if function.is_entry or is_chain(function):
        return 0
    is_graphics = function.calling_convention.startswith("amdgpu_gfx")
    return _saved_vectors(function.target) | (
        _SAVED_GRAPHICS_SGPRS if is_graphics else _SAVED_SGPRS
    )


def kept_by_call(register_mask: str, target: Target) -> int:
    """The units that a callee gives back, in any LLVM version."""
    is_graphics = "si_gfx" in register_mask
    scalars = _SAVED_GRAPHICS_SGPRS | BASE_POINTER.units if is_graphics else _SAVED_SGPRS_TO_20
    return _saved_vectors(target) | scalars | numbered("s", 0, 4).units


def stack_scale(target: Target) -> int:
    """Under MUBUF the stack and frame pointers count the bytes of all lanes together."""
    is_flat = target.has("architected-flat-scratch") or target.has("enable-flat-scratch")
    return 1 if is_flat else target.wave_size


def lane_stack_bits(target: Target) -> int:
    """The width of the largest scratch address that a lane can have."""
    wave_bits = 26 if target.generation >= 12 else 23
    return wave_bits - (target.wave_size.bit_length() - 1)


def real_or(register: Register | None, usual: Register) -> Register:
    """MIR names a placeholder until a register has been chosen."""
    return register if register and register.file is File.SGPR else usual
