import re

import pytest

from pycheck.isa.opcodes import opcode
from pycheck.isa.targets import parse_target
from pycheck.isa.waits import decode_wait, encode_wait
from pycheck.llvm.process import run_tool


@pytest.mark.parametrize("mcpu", ["gfx803", "gfx942", "gfx1030", "gfx1100"])
def test_waitcnt_fields_agree_with_the_assembler(pinned, mcpu):
    cases = [{"vmcnt": 9}, {"lgkmcnt": 5, "expcnt": 2}, {"vmcnt": 0, "lgkmcnt": 14}]
    cases += [{"vmcnt": 40}] if mcpu != "gfx803" else []
    text = "".join(
        f"s_waitcnt {' '.join(f'{name}({count})' for name, count in case.items())}\n"
        for case in cases
    )
    argv = [pinned(22).tool("llvm-mc"), "-triple=amdgcn", f"-mcpu={mcpu}", "-show-encoding"]
    encodings = re.findall(r"\[0x(..),0x(..),", run_tool(argv, input=text, timeout=60).stdout)
    immediates = [int(high + low, 16) for low, high in encodings]
    wait, target = opcode("S_WAITCNT"), parse_target(mcpu)
    assert [decode_wait(wait, immediate, target) for immediate in immediates] == cases
    assert [encode_wait(wait, case, target) for case in cases] == immediates


def test_unused_depctr_bits_make_no_difference():
    depctr, target = opcode("S_WAITCNT_DEPCTR"), parse_target("gfx1200")
    assert decode_wait(depctr, 0xFFFE, target) == decode_wait(depctr, 0xFF9E, target)
    assert decode_wait(depctr, 0xFFFE, target) == {"sa_sdst": 0}


def test_a_count_that_does_not_fit_is_refused():
    with pytest.raises(ValueError, match=r"cannot wait for lgkmcnt\(16\)"):
        encode_wait(opcode("S_WAITCNT"), {"lgkmcnt": 16}, parse_target("gfx942"))
