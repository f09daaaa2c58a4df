import pytest

from pycheck.base.results import Side
from pycheck.checks.waits import check_obligations
from tests.checks.waits.snippets import assembly, mir, unmet

WORDS = {
    "data": "global_store_b32 v[0:1], v2, off",
    "more": "global_store_b32 v[0:1], v3, off offset:4",
    "flag": "global_store_b32 v[4:5], v6, off scope:SCOPE_DEV",
    "load": "global_load_b32 v8, v[0:1], off",
    "poll": "global_load_b32 v9, v[4:5], off scope:SCOPE_DEV",
    "atomic": "global_atomic_add_u32 v[4:5], v6, off",
    "async": "global_load_async_to_lds_b32 v2, v[0:1], off",
    "alu": "v_mov_b32 v20, 0",
    "wb": "global_wb scope:SCOPE_DEV",
    "mark": "; asyncmark",
    "await": "; wait_asyncmark(0)",
    "skip": "s_cbranch_scc0 .Lend",
    "end:": ".Lend: s_nop 0",
    "top:": ".Ltop: s_nop 0",
    "again": "s_cbranch_scc0 .Ltop",
}


def function(words):
    """`store1` is `s_wait_storecnt 1`, and so on."""
    lines = (WORDS.get(word) or f"s_wait_{word[:-1]}cnt {word[-1]}" for word in words.split())
    return assembly("gfx1250", "|".join(lines))


@pytest.mark.parametrize(
    ("before", "after", "rules"),
    [
        ("data store0 flag", "data flag", {"dropped"}),
        ("data store0 flag", "data store1 flag", {"dropped"}),
        ("data store0 flag", "data flag store0", {"dropped"}),
        ("data store0 alu flag", "data alu store0 flag", set()),
        ("data store0 store0 flag", "data store0 flag", set()),
        ("store0 flag", "flag", set()),
        ("data more store1 flag", "data more store2 flag", {"dropped"}),
        ("data store1 flag", "data flag", set()),
        ("data more store0 flag", "more data store0 flag", set()),
        ("data store0 load flag", "data flag store0 load", {"dropped"}),
        ("data skip store0 end: flag", "data skip alu end: flag", {"dropped"}),
        ("data skip store0 end: flag", "data skip end: flag", {"dropped"}),
        ("data store0 skip store0 end: flag", "data store0 skip end: flag", set()),
        ("top: store0 flag data again", "top: flag data again", {"dropped"}),
        ("top: store2 data again", "top: data again", {"dropped"}),
        ("load load0 data", "load data", {"relaxed?"}),
        ("load load0 flag", "load flag", {"dropped"}),
        ("poll load0 load", "poll load", {"dropped"}),
        ("load x0 data", "load data", {"dropped"}),
        ("load x0 data", "load load0 data", set()),
        ("load skip end: x0 data", "load skip end: data", set()),
        ("atomic x0 atomic", "atomic atomic", set()),
        ("atomic x0 flag", "atomic flag", {"dropped"}),
        ("wb store0 flag", "store0 flag", {"write-back-dropped"}),
        ("store0 flag", "wb flag", set()),
        ("async mark async await load", "async async async1 load", set()),
        ("async mark async await load", "async async async2 load", {"dropped"}),
    ],
)
def test_pairs(before, after, rules):
    assert unmet(function(before), function(after)) == rules


def test_a_single_group_ends_by_itself():
    before, after = function("load alu x0 flag"), function("load alu flag")
    assert unmet(before, after) == {"dropped"}
    assert not unmet(before, after, replay="single")


def test_a_finding_points_into_both_versions():
    (finding,) = check_obligations(function("data alu store0 flag"), function("data flag")).findings
    marks = [(mark.side, mark.line) for mark in finding.marks]
    assert marks == [(Side.OUTPUT, 1), (Side.INPUT, 3), (Side.OUTPUT, 2)]
    assert "s_wait_storecnt 0" in finding.fix


def test_a_wait_whose_block_is_gone_is_a_doubt():
    before, after = function("data skip store0 end: flag"), function("data flag")
    assert check_obligations(before, after).verdict == "inconclusive"


def test_a_callers_stores_may_be_in_flight():
    assert unmet(mir("gfx1100", "S_WAITCNT_VSCNT_soft $sgpr_null, 0"), mir("gfx1100", "S_NOP 0"))


def test_the_soft_wait_for_dma_binds():
    dma = "GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 0, 0"
    before = mir("gfx942", f"{dma}|S_WAITCNT_lds_direct|S_BARRIER")
    assert not unmet(before, before)
    assert not unmet(before, mir("gfx942", f"{dma}|S_WAITCNT 3952|S_BARRIER"))
    assert unmet(before, mir("gfx942", f"{dma}|S_BARRIER")) == {"dropped"}


@pytest.mark.parametrize(
    ("fence", "rules"), [("5, 3", {"dropped"}), ("5, 4", set()), ("4, 3", set())]
)
def test_a_lowered_release_still_publishes_dma(fence, rules):
    code = "GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 0, 0|{}|S_BARRIER"
    before = mir("gfx942", code.format(f"ATOMIC_FENCE {fence}"))
    assert not unmet(before, before)
    assert unmet(before, mir("gfx942", code.format("S_NOP 0"))) == rules
