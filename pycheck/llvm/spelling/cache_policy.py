"""The bit of a memory instruction's `cpol` that scales its offset, which LLVM 24 moved."""

import re
from dataclasses import replace

from pycheck.llvm.builds import Build
from pycheck.llvm.spelling.draft import Draft, rewrite_instructions
from pycheck.llvm.spelling.operands import Operands

# Each means nothing in the MIR of a build that uses the other.
_OLD_BIT, _NEW_BIT = 1 << 11, 1 << 9
_ACCESSES = r"(?:GLOBAL|FLAT|SCRATCH|CLUSTER|S_LOAD)_\w+"
_PROBE = f"""---
name: f
body: |
  bb.0:
    $vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, {_OLD_BIT}, implicit $exec
...
"""


def to_build(draft: Draft) -> None:
    if _can_scale(draft):
        draft.text = _with_bit(draft, draft.text, _bit_of(draft.build), "")


def to_test(draft: Draft, output: str) -> str:
    if not _can_scale(draft) or not draft.is_mir:
        return output
    own = _bit_of(draft.build)
    is_respelt = _with_bit(Draft(draft.build, [], ""), draft.written, own, "") != draft.written
    other = own ^ _OLD_BIT ^ _NEW_BIT
    return _with_bit(draft, output, other, " in the output") if is_respelt else output


def _can_scale(draft: Draft) -> bool:
    return any(re.search(r"gfx12-?5|amdgpu12\.5", word) for word in draft.argv)


def _bit_of(build: Build) -> int:
    target = ("-mtriple=amdgcn", "-mcpu=gfx1250", "-start-after=branch-relaxation")
    answer = build.probe(*target, "-x=mir", "-o=-", input=_PROBE)
    return _NEW_BIT if not answer.status and "scale_offset" not in answer.stdout else _OLD_BIT


def _with_bit(draft: Draft, text: str, bit: int, where: str) -> str:
    other = bit ^ _OLD_BIT ^ _NEW_BIT

    def respell(name: str, rest: str) -> str:
        operands = Operands.read(name, rest)
        for place, (role, value) in enumerate(operands.explicit if operands else ()):
            if operands and role.name == "cpol" and value.isdigit() and int(value) & other:
                explicit = list(operands.explicit)
                explicit[place] = role, str(int(value) ^ other | bit)
                draft.note(f"the bit that scales an offset{where}")
                return name + replace(operands, explicit=tuple(explicit)).text
        return name + rest

    return rewrite_instructions(text, _ACCESSES, respell)
