import pytest

from pycheck.isa.targets import parse_target
from pycheck.program.mir import read_mir
from pycheck.program.query import Code, QueryError

DIAMOND = """\
---
name: diamond
body: |
  bb.0:
    $vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec
    S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
    V_NOP_e32 implicit $exec
    V_NOP_e32 implicit $exec
    S_WAITCNT .Vmcnt_0_Lgkmcnt_0
    S_BRANCH %bb.3
  bb.2:
    S_NOP 7
    V_NOP_e32 implicit $exec
    S_WAITCNT 3953
  bb.3:
    $vgpr1 = V_ADD_U32_e32 $vgpr0, $vgpr4, implicit $exec
    $vgpr5 = V_ADD_U32_e32 $vgpr0, $vgpr1, implicit $exec
    S_ENDPGM 0
...
"""


@pytest.fixture(scope="module")
def code():
    return Code(read_mir(DIAMOND, "diamond.mir", parse_target("gfx942")).functions[0])


def test_distances_are_the_least_over_all_paths(code):
    assert code.valu_slots("GLOBAL_LOAD*", "V_ADD*") == 1
    assert code.wait_states("GLOBAL_LOAD*", "V_ADD*") == 5
    assert code.valu_slots("GLOBAL_LOAD*", code.find("V_ADD*")[1]) == 2


def test_patterns_take_either_case_and_need_no_encoding(code):
    assert code.count("v_nop") == 3
    assert code.count("V_NOP_e32 | S_NOP") == 4
    assert code.one("V_ADD*", defs="v5").line == 18


def test_waits_count_only_where_every_path_has_them(code):
    assert code.waits("S_WAITCNT") == {"vmcnt": 0, "lgkmcnt": 0}
    assert code.waits_between("GLOBAL_LOAD*", code.readers("GLOBAL_LOAD*")) == {"vmcnt": 1}


def test_order_must_hold_on_every_path(code):
    assert code.order("GLOBAL_LOAD*", "S_WAITCNT", "V_ADD*")
    assert not code.order("S_NOP", "V_ADD*")
    assert not code.order("V_ADD*", "GLOBAL_LOAD*")


def test_between_keeps_to_paths_that_arrive(code):
    assert [item.line for item in code.between("GLOBAL_LOAD*", "S_NOP")] == [6]


def test_registers_compare_with_names(code):
    assert code.defs("V_ADD*") == "v1, $vgpr5"
    assert "v3.h" in code.uses("GLOBAL_LOAD*")
    assert "v[3:4]" not in code.uses("GLOBAL_LOAD*")
    assert code.defs("GLOBAL_LOAD*") & code.uses("V_ADD*") == "v0"


def test_absence_is_asked_for_by_name(code):
    assert code.absent("V_MFMA*")
    assert not code.absent("S_NOP")
    assert code.absent("V_ADD*", defs="v9")


@pytest.mark.parametrize(
    "ask",
    [
        lambda code: code.count("V_MFMA*"),
        lambda code: code.find("V_ADD*", uses="v9"),
        lambda code: code.valu_slots("V_WMMA*", "V_ADD*"),
        lambda code: code.wait_states("V_ADD*", "GLOBAL_LOAD*"),
        lambda code: code.order([], "V_ADD*"),
        lambda code: code.absent("V_MFAM*"),
        lambda code: code.one("V_NOP"),
        lambda code: code.defs("V_ADD*") == "w1",
    ],
)
def test_nothing_is_vacuously_true(code, ask):
    with pytest.raises(QueryError):
        ask(code)
