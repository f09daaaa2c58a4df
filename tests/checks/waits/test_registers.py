import pytest

from pycheck.checks.waits import WaitPolicy, check_waits
from tests.checks.waits.snippets import assembly, broken, mir

LOAD = "global_load_dword v1, v[8:9], off"
OTHER_LOAD = "global_load_dword v2, v[8:9], off"
STORE = "global_store_dword v[8:9], v7, off"
USE = "v_not_b32 v0, v1"
SAMPLE = "image_sample v1, v4, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D"
EXPORT = "exp mrt0 v1, v1, v1, v1"
HIGH_HALF = "global_load_d16_hi_b16 v1, v[8:9], off"
EXPERT = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2"
IS_FIRST = "s_barrier_signal_isfirst -1"

# The target, code with a hole for a wait, the weakest wait that will do, one that will not, and
# the rule.
GUARDED = [
    ("gfx942", f"{LOAD}|{STORE}|@|{USE}", "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2)", "read"),
    ("gfx1030", f"{LOAD}|{STORE}|@|{USE}", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", "read"),
    ("gfx942", f"{LOAD}|buffer_inv sc1|@|{USE}", "s_waitcnt vmcnt(1)", "s_nop 7", "read"),
    ("gfx90a", f"{LOAD}|buffer_invl2|@|{USE}", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", "read"),
    ("gfx90a", f"{LOAD}|@|v_mov_b32 v1, 0", "s_waitcnt vmcnt(0)", "s_nop 0", "overwrite"),
    (
        "gfx90a",
        f"{LOAD}|flat_load_dword v2, v[8:9]|@|{USE}",
        "s_waitcnt vmcnt(0)",
        "s_waitcnt vmcnt(1)",
        "read",
    ),
    (
        "gfx90a",
        f"ds_read_b32 v1, v3|s_load_dword s0, s[2:3], 0|ds_write_b32 v3, v4|@|{USE}",
        "s_waitcnt lgkmcnt(1)",
        "s_waitcnt lgkmcnt(2)",
        "read",
    ),
    (
        "gfx90a",
        f"{LOAD}|" + f"{OTHER_LOAD}|" * 70 + f"@|{USE}",
        "s_waitcnt vmcnt(62)",
        "s_waitcnt vmcnt(63)",
        "read",
    ),
    (
        "gfx1030",
        "s_load_dword s0, s[2:3], 0|s_load_dword s1, s[2:3], 4|@|s_not_b32 s4, s0",
        "s_waitcnt lgkmcnt(0)",
        "s_waitcnt_lgkmcnt s9, 0",
        "read",
    ),
    ("gfx1100", f"{SAMPLE}|@|{LOAD}", "s_waitcnt vmcnt(0)", "s_nop 0", "overwrite"),
    ("gfx1200", f"{SAMPLE}|@|{USE}", "s_wait_samplecnt 0", "s_wait_loadcnt 0", "read"),
    ("gfx1200", f"{LOAD}|@|{LOAD}", "s_wait_loadcnt 0", "s_wait_loadcnt 1", "overwrite"),
    ("gfx1100", f"{EXPORT}|@|s_mov_b32 exec_lo, 0", "s_waitcnt expcnt(0)", "s_nop 0", "source"),
    (
        "gfx1100",
        f"{EXPORT}|exp pos0 v2, v2, v2, v2|@|v_mov_b32 v1, 0",
        "s_waitcnt expcnt(0)",
        "s_waitcnt expcnt(1)",
        "source",
    ),
    ("gfx1100", f"{HIGH_HALF}|@|v_not_b16 v0.l, v1.l", "s_waitcnt vmcnt(0)", "s_nop 0", "read"),
    (
        "gfx1100",
        f"{HIGH_HALF}|@|ds_load_u16_d16 v1, v3",
        "s_waitcnt vmcnt(0)",
        "s_nop 0",
        "overwrite",
    ),
    (
        "gfx90a",
        "s_mov_b32 vcc_lo, 0|.Lhere: @|s_cbranch_vccz .Lend|.Lend: s_nop 0",
        "s_mov_b64 vcc, vcc",
        "s_nop 7",
        "vccz",
    ),
    (
        "gfx1200",
        f"{IS_FIRST}|@|s_cselect_b32 s0, 1, 0",
        "s_wait_kmcnt 0",
        "s_barrier_wait 2",
        "read",
    ),
    (
        "gfx1200",
        f"{EXPERT}|v_mov_b32 v7, 0|v_mov_b32 v6, 0|v_rcp_f32 v5, v4|@|{STORE}",
        "s_wait_alu depctr_va_vdst(1)",
        "s_wait_alu depctr_va_vdst(2)",
        "va-vdst",
    ),
    (
        "gfx1200",
        f"{EXPERT}|{STORE}|ds_store_b32 v2, v3|@|v_mov_b32 v7, 0",
        "s_wait_alu depctr_vm_vsrc(0)",
        "s_wait_dscnt 0",
        "vm-vsrc",
    ),
]


@pytest.mark.parametrize(("mcpu", "code", "enough", "too_weak", "rule"), GUARDED)
def test_the_weakest_wait_is_needed_and_named(mcpu, code, enough, too_weak, rule):
    assert not broken(assembly(mcpu, code.replace("@", enough)))
    (finding,) = check_waits(assembly(mcpu, code.replace("@", too_weak))).findings
    assert finding.rule == f"wait-{rule}"
    assert f"`{enough}`" in finding.fix


@pytest.mark.parametrize(
    ("mcpu", "code"),
    [
        ("gfx90a", f"{LOAD}|{LOAD}"),
        ("gfx90a", "ds_read_b32 v1, v3|ds_read_b32 v1, v4"),
        ("gfx90a", f"{STORE}|v_mov_b32 v7, 0"),
        ("gfx1100", f"{HIGH_HALF}|global_store_b16 v[8:9], v1, off"),
        ("gfx1200", f"{HIGH_HALF}|global_load_d16_b16 v1, v[8:9], off"),
        ("gfx1100", f"{EXPORT}|" + "exp mrt1 v2, v2, v2, v2|" * 7 + "v_mov_b32 v1, 0"),
        ("gfx1100", "lds_param_load v1, attr0.x|v_interp_p10_f32 v0, v1, v2, v1 wait_exp:0"),
        ("gfx1200", f"{IS_FIRST}|s_barrier_wait -1|s_cselect_b32 s0, 1, 0"),
        ("gfx1200", f"{LOAD}|s_wait_idle|{USE}"),
        ("gfx1200", f"v_mov_b32 v7, 0|{STORE}|v_mov_b32 v7, 1"),
        ("gfx1200", f"{EXPERT}|{STORE}|s_wait_storecnt 0|v_mov_b32 v7, 1"),
        ("gfx1200", f"{EXPERT}|{STORE}|s_setreg_imm32_b32 hwreg(26, 0, 2), 0|v_mov_b32 v7, 1"),
    ],
)
def test_near_misses_need_no_wait(mcpu, code):
    assert not broken(assembly(mcpu, code))


def test_a_finding_shows_the_producer_and_the_path():
    code = f"{LOAD}|s_cbranch_scc0 .Lskip|s_waitcnt vmcnt(0)|.Lskip: {OTHER_LOAD}|{USE}|{USE}"
    function = assembly("gfx90a", code)
    (finding,) = check_waits(function).findings
    assert [mark.line for mark in finding.marks] == [1, 5]
    assert finding.path == (function.blocks[0].name, ".Lskip")
    assert "v1" in finding.message
    assert "vmcnt(1)" in finding.fix


def test_the_policy_can_turn_on_expert_mode():
    function = assembly("gfx1200", f"v_mov_b32 v7, 0|{STORE}")
    assert broken(function, expert_scheduling=True) == {"va-vdst"}


@pytest.mark.parametrize(
    ("mcpu", "code"),
    [
        ("gfx1200", "s_setreg_b32 hwreg(26, 0, 2), s0"),
        ("gfx1100", f"{OTHER_LOAD}|v_movrels_b32 v0, v1"),
    ],
)
def test_what_the_code_does_not_say_is_a_doubt(mcpu, code):
    assert check_waits(assembly(mcpu, code)).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"ds_read_b32 v2, v3\0As_waitcnt 0", "pass"),
        (r"flat_load_dword v2, v[4:5]\0As_waitcnt vmcnt(0)", "inconclusive"),
        ("v_nop", "fail"),
    ],
)
def test_inline_assembly_in_mir_is_read(text, verdict):
    load = "$vgpr1 = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 0, 0"
    code = f'{load}|INLINEASM &"{text}", 1|$vgpr0 = V_NOT_B32_e32 $vgpr1'
    assert check_waits(mir("gfx90a", code)).verdict == verdict


def test_mir_can_say_that_flat_misses_lds_or_that_a_read_is_idle():
    load = "$vgpr1 = FLAT_LOAD_DWORD $vgpr8_vgpr9, 0, 0 :: (load (s32), addrspace {})"
    use = "S_WAITCNT 3952|$vgpr0 = V_NOT_B32_e32 {}$vgpr1"
    assert broken(mir("gfx90a", f"{load}|{use}".format(0, ""))) == {"read"}
    assert not broken(mir("gfx90a", f"{load}|{use}".format(1, "")))
    assert not broken(mir("gfx90a", f"{load}|{use}".format(0, "undef ")))


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (f"{LOAD}|{OTHER_LOAD}|s_waitcnt vmcnt(0)|{USE}", "`s_waitcnt vmcnt(1)` would do"),
        (f"{LOAD}|s_waitcnt vmcnt(0) lgkmcnt(0)|{USE}", "nothing needs its lgkmcnt"),
        (f"{LOAD}|s_waitcnt vmcnt(0)|{USE}", None),
        ("ds_write_b32 v1, v2|s_waitcnt lgkmcnt(0)|s_barrier", None),
    ],
)
def test_strict_waits_are_reported_on_request(code, advice):
    function = assembly("gfx90a", code)
    assert not broken(function)
    messages = [
        finding.message
        for finding in check_waits(function, WaitPolicy(report_strict=True)).findings
    ]
    assert [message.rpartition(": ")[2] for message in messages] == ([advice] if advice else [])


def test_a_valu_may_use_the_other_half_where_loads_write_only_their_own():
    function = assembly("gfx1200", f"{HIGH_HALF}|v_not_b16 v0.l, v1.l")
    assert broken(function)
    function.target = function.target.with_features("-d16-write-vgpr32")
    assert not broken(function)
