"""What the two matrix sweeps share: any matrix opcode as MIR, and the shapes of control flow."""

import re
from collections.abc import Callable, Mapping, Sequence

from pycheck.isa.opcodes import Opcode, opcode, opcode_names
from pycheck.isa.syntax import is_encodable
from pycheck.isa.targets import parse_target
from pycheck.workflows.sweep import Case, registers

PLACES = {"vdst": 0, "src0": 32, "src1": 48, "src2": 64, "idx": 96}
PLACES |= {"scale_src0": 98, "scale_src1": 100}
"""The first register of each of the producer's operands."""
ELSEWHERE = {role: first + 136 for role, first in PLACES.items()}

_FORMATS = {"8": 0, "6": 2, "4": 4}
_PACKED = 8


def matrix_opcodes(mcpu: str, pattern: str, plainest: str) -> list[str]:
    """The opcodes of the processor that match, with `plainest` first if it is one of them."""
    names = filter(re.compile(pattern).fullmatch, opcode_names())
    target = parse_target(mcpu)
    encodable = (name for name in names if is_encodable(_encoded_as(name), target))
    return sorted(encodable, key=lambda name: name != plainest)


def _encoded_as(name: str) -> str:
    return name.replace("_mac", "").replace("threeaddr", "twoaddr")


def bank_of(name: str, role: str) -> str:
    """An MFMA keeps C and its result in AGPRs, unless its name says otherwise."""
    in_agprs = name.startswith("V_MFMA") and "vgprcd" not in name
    return "a" if in_agprs and role in ("vdst", "src2") else "v"


def matrix_line(name: str, places: Mapping[str, int]) -> str:
    operands: dict[str, str] = {}
    for role in (described := opcode(name)).roles:
        if role.tied_to:
            operands[role.name] = operands[role.tied_to]
        elif role.bits:
            bank = bank_of(name, role.name)
            operands[role.name] = registers(bank, places[role.name], role.bits // 32)
        else:
            operands[role.name] = str(_immediate(described, role.name))
    result, *sources = operands.values()
    clobber = "early-clobber " * ("earlyClobber" in described.traits)
    mode = "implicit $mode, " * ("IsMAI" in described.traits)
    return f"{clobber}{result} = {name} {', '.join(sources)}, {mode}implicit $exec"


def _immediate(described: Opcode, role: str) -> int:
    if formats := re.search(r"F8F6F4_f(\d)_f(\d)", described.name):
        a, b = (_FORMATS[bits] for bits in formats.groups())
        if role in (given := {"cbsz": a, "blgp": b, "matrix_a_fmt": a, "matrix_b_fmt": b}):
            return given[role]
    return _PACKED if role.endswith("_modifiers") and "IsMAI" not in described.traits else 0


def has_own_register(name: str, role: str) -> bool:
    return any(each.name == role and each.bits and not each.tied_to for each in opcode(name).roles)


def _branch(block: int) -> str:
    return f"S_CBRANCH_SCC1 %bb.{block}, implicit $scc"


def _bundle(*lines: str) -> list[str]:
    return ["BUNDLE {", *lines, "}"]


_SCALAR = "$sgpr20 = S_MOV_B32 0"
_VECTOR = "$vgpr250 = V_MOV_B32_e32 0, implicit $exec"
_DETOUR = [_VECTOR] * 3

Shape = Callable[[str, list[str], str], Sequence[str]]
"""Lays out the producer, the fillers and the consumer."""

SHAPES: dict[str, Shape] = {
    "straight": lambda first, fill, last: [first, *fill, last],
    "bundle": lambda first, fill, last: [*_bundle(first, *fill), *_bundle(last)],
    "loop": lambda first, fill, last: ["bb.0:", "bb.1:", last, first, *fill, _branch(1), "bb.2:"],
    "bundle in loop": lambda first, fill, last: [
        *("bb.0:", "bb.1:", *_bundle(first, *fill), last, _branch(1), "bb.2:")
    ],
    "long arm first": lambda first, fill, last: [
        *("bb.0:", first, _branch(2), "bb.1:", *_DETOUR, *fill, "S_BRANCH %bb.3"),
        *("bb.2:", *fill, "bb.3:", last),
    ],
    "short arm first": lambda first, fill, last: [
        *("bb.0:", first, _branch(2), "bb.1:", *fill, "S_BRANCH %bb.3"),
        *("bb.2:", *_DETOUR, *fill, "bb.3:", last),
    ],
    "two branches": lambda first, fill, last: [
        *("bb.0:", first, *fill, _branch(2), "S_BRANCH %bb.1"),
        *("bb.1:", "S_ENDPGM 0", "bb.2:", last),
    ],
    "sibling loops": lambda first, fill, last: [
        *("bb.0:", "bb.1:", _SCALAR, "bb.2:", first, *fill, _branch(2), "bb.3:", _SCALAR),
        *("bb.4:", last, _branch(4), "bb.5:", _branch(1), "bb.6:"),
    ],
}

FILLERS = {"valu": _VECTOR, "salu": _SCALAR, "s_nop": "S_NOP 0", "no time": "WAVE_BARRIER"}


def hazard_case(mcpu: str, code: Sequence[str]) -> Case:
    return Case([*code, "S_ENDPGM 0"], mcpu=mcpu, passes="post-RA-hazard-rec")
