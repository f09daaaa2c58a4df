"""MIR's register names, real and virtual."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from pycheck.isa.registers import FIRST_VIRTUAL, NAMED, File, Register, make_register, numbered
from pycheck.program.mir.syntax import MalformedError

MAX_VIRTUAL_DWORDS = 100_000

_NUMBERED = re.compile(r"(sgpr|vgpr|agpr|ttmp)(\d{1,4})")
_ALIASES = {"sgpr_null": "null", "sgpr_null64": "null", "sgpr_null_hi": "null", "pc_reg": "pc"}
_ALIASES |= {f"flat_scr{half}": f"flat_scratch{half}" for half in ("", "_lo", "_hi")}
_ALIASES |= {"lds_direct": "src_lds_direct"}

_DECLARATION = re.compile(
    r"%(?!bb\.)([\w$-]+)(?:\.\w+)?(?:\s*:\s*(\w+)|(?=\())(?:\(((?!tied-def)[\w<> ]+)\))?"
)
_SUBREGISTER = re.compile(r"(?:sub(\d\d?)(?:_(lo|hi)16)?|(lo|hi)16)(?:_|$)")
_CLASS_WIDTH = re.compile(r"_(?:lo|hi)?(\d{1,4})")
_TYPE = re.compile(r"(?:<(\d{1,4}) x )?([a-z]+)(\d{1,4})>?")
_POINTER_BITS = {2: 32, 3: 32, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192}


@cache
def physical_register(name: str) -> Register:
    """`vgpr0_vgpr1`, `vgpr3_hi16` or `vcc_lo`, without the `$`."""
    stem, half = (name[:-5], name[-4]) if name.endswith(("_lo16", "_hi16")) else (name, "")
    if named := NAMED.get(_ALIASES.get(stem, stem)):
        if not (half and named.units):
            return named
        return make_register(f"{named}.{half}", named.file, named.first_unit + (half == "h"), 16)
    if first := _NUMBERED.match(stem):
        bank, index, count = first[1], int(first[2]), stem.count("_") + 1
        if stem == "_".join(f"{bank}{index + step}" for step in range(count)):
            try:
                return numbered(bank if bank == "ttmp" else bank[0], index, count, half)
            except ValueError as error:
                raise MalformedError(str(error)) from error
    raise MalformedError(f"unknown register ${name}")


def type_bits(text: str) -> int | None:
    """The width of `s32`, `p1` or `<2 x s16>`."""
    match = _TYPE.fullmatch(text)
    if not match:
        return None
    element = _POINTER_BITS.get(int(match[3]), 64) if match[2] == "p" else int(match[3])
    return int(match[1] or 1) * element


def subregister(register: Register, index: str) -> Register:
    """The part that `sub0_sub1`, `lo16` or `sub1_hi16_sub3` selects. It may have gaps."""
    parts = [part.groups() for part in _SUBREGISTER.finditer(index)]
    if _SUBREGISTER.sub("", index):
        raise MalformedError(f"unknown subregister index {index}")
    masks = {None: 0b11, "lo": 0b01, "hi": 0b10}
    units = 0
    for dword, half, lone_half in parts:
        units |= masks[half or lone_half] << register.first_unit + 2 * int(dword or 0)
    first = (units & -units).bit_length() - 1
    name, bits = f"{register.name}.{index}", 16 * (units.bit_length() - first)
    return replace(make_register(name, register.file, first, bits), units=units)


def virtual_registers(
    listed: Iterable[Mapping[str, Any]], body: str, wave_size: int, like: Mapping[str, Register]
) -> dict[str, Register]:
    """Gives each virtual register its units: those that it has in `like`, if it is as wide."""
    classes = {str(entry["id"]): (str(entry["class"]), "") for entry in listed}
    for name, kind, low_level_type in _DECLARATION.findall(body) if "%" in body else ():
        known_kind, known_type = classes.get(name, ("_", ""))
        classes[name] = (kind or known_kind, low_level_type or known_type)
    free = max((register.dwords.stop for register in like.values()), default=FIRST_VIRTUAL)
    registers = {}
    for name, (kind, low_level_type) in classes.items():
        file, bits = _file_and_bits(kind, low_level_type, wave_size)
        twin = like.get(f"%{name}")
        first_unit = twin.first_unit if twin and twin.bits == bits else 2 * free
        registers[f"%{name}"] = register = make_register(f"%{name}", file, first_unit, bits)
        free = max(free, register.dwords.stop)
        if free - FIRST_VIRTUAL > MAX_VIRTUAL_DWORDS:
            raise MalformedError(f"virtual registers take over {MAX_VIRTUAL_DWORDS} dwords")
    return registers


def _file_and_bits(kind: str, low_level_type: str, wave_size: int) -> tuple[File, int]:
    width = _CLASS_WIDTH.search(kind)
    if kind == "vcc" or (width and width[1] == "1"):
        return File.SGPR, wave_size  # a lane mask
    bits = int(width[1]) if width else type_bits(low_level_type) or 32
    is_vector = kind == "_" or kind.startswith(("vgpr", "vreg", "av_", "vs_"))
    file = File.AGPR if kind.startswith(("agpr", "areg")) else File.VGPR if is_vector else File.SGPR
    return file, -(-bits // 16) * 16
