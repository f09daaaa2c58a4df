"""The bit of a memory instruction's `cpol` that scales its offset, which LLVM 24 moved."""

import re
from dataclasses import replace

from pycheck.isa.variants import NEW_SCALED_OFFSET, OLD_SCALED_OFFSET
from pycheck.llvm.builds import Build
from pycheck.llvm.spelling.draft import Draft, rewrite_instructions
from pycheck.llvm.spelling.operands import Operands

# Each means nothing in the MIR of a build that uses the other.
_BOTH = OLD_SCALED_OFFSET | NEW_SCALED_OFFSET
_CHANGE = "the bit that scales an offset"
_ACCESSES = r"(?:GLOBAL|FLAT|SCRATCH|CLUSTER|S_LOAD)_\w+"
_PROBE = f"""---
name: f
body: |
  bb.0:
    $vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, {OLD_SCALED_OFFSET}, implicit $exec
...
"""


def to_build(draft: Draft) -> None:
    if _can_scale(draft):
        draft.text = _with_bit(draft, draft.text, _bit_of(draft.build), "")


def to_test(draft: Draft, output: str) -> str:
    if not draft.has_noted(_CHANGE):
        return output
    return _with_bit(draft, output, _bit_of(draft.build) ^ _BOTH, " in the output")


def _can_scale(draft: Draft) -> bool:
    return any(re.search(r"gfx12-?5|amdgpu12\.5", word) for word in draft.argv)


def _bit_of(build: Build) -> int:
    target = ("-mtriple=amdgcn", "-mcpu=gfx1250", "-start-after=branch-relaxation")
    answer = build.probe(*target, "-x=mir", "-o=-", input=_PROBE)
    is_new = not answer.status and "scale_offset" not in answer.stdout
    return NEW_SCALED_OFFSET if is_new else OLD_SCALED_OFFSET


def _with_bit(draft: Draft, text: str, bit: int, where: str) -> str:
    other = bit ^ _BOTH

    def respell(name: str, rest: str) -> str:
        if not (operands := Operands.read(name, rest)):
            return name + rest
        for place, (role, value) in enumerate(operands.explicit):
            if role.name == "cpol" and value.isdigit() and int(value) & other:
                explicit = list(operands.explicit)
                explicit[place] = role, str(int(value) ^ other | bit)
                draft.note(_CHANGE + where)
                return name + replace(operands, explicit=tuple(explicit)).text
        return name + rest

    return rewrite_instructions(text, _ACCESSES, respell)
