"""Each rule beside its nearest miss, with a real assembler as the second opinion."""

import re
import subprocess

import pytest

from pycheck.base.results import Severity
from pycheck.checks.legality import check_errata, check_legality
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir
from pycheck.workflows.sweep import registers

PAIR = "v_dual_mul_f32 v0, v4, v5 :: v_dual_add_f32 {}"

# The rule, a line with a gap, what fills it legally, and what does not.
CASES = {
    "gfx942": [
        ("encoding-offset", "scratch_load_dword v0, off, s0 offset:{}", 4095, 4096),
        ("encoding-offset", "global_load_dword v0, v[0:1], off offset:{}", -4096, -4097),
        ("encoding-offset", "flat_load_dword v0, v[0:1] offset:{}", 0, -1),
        ("encoding-offset", "ds_read_b32 v0, v1 offset:{}", 65535, 65536),
        ("encoding-offset", "ds_read2_b32 v[0:1], v1 offset1:{}", 255, 256),
        ("encoding-offset", "s_load_dword s0, s[0:1], {}", -(2**20), 2**20),
        ("encoding-offset", "s_buffer_load_dword s0, s[0:3], {}", 2**20 - 1, -4),
        ("encoding-immediate", "s_movk_i32 s0, {}", 65535, 65536),
        ("encoding-immediate", "s_mov_b64 s[0:1], {}", 2**32 - 1, 2**32),
        ("operand-class", "s_mov_b32 s0, {}", "s1", "v1"),
        ("operand-class", "v_add_f32_e32 v0, v1, {}", "v2", "s2"),
        ("operand-class", "v_fma_f32 v0, v1, v2, {}", "4.0", "3.0"),
        ("operand-class", "buffer_load_dword v0, off, s[0:3], {}", 64, 65),
        ("operand-alignment", "global_load_dwordx2 {}, v[0:1], off", "v[2:3]", "v[3:4]"),
        ("operand-alignment", "s_load_dwordx4 {}, s[0:1], 0", "s[4:7]", "s[2:5]"),
        ("operand-range", "s_mov_b32 {}, 0", "s101", "s102"),
        ("operand-constant-bus", "v_fma_f32 v0, s0, v1, {}", "s0", "s1"),
        ("operand-constant-bus", "v_cndmask_b32_e32 v0, {}, v1, vcc", 64, 65),
        ("operand-literals", "s_add_u32 s0, 100, {}", 100, 101),
    ],
    "gfx1030": [("encoding-offset", "global_load_dword v0, v[0:1], off offset:{}", 2047, 2048)],
    "gfx1100": [
        ("operand-constant-bus", "v_fma_f32 v0, s0, 3.0, {}", "s0", "s1"),
        ("operand-constant-bus", "v_lshlrev_b64 v[0:1], s0, {}", "v[2:3]", "s[2:3]"),
        ("operand-literals", "v_fma_f32 v0, v1, 3.0, {}", "3.0", "5.0"),
        ("vopd-pair", PAIR.format("{}, v7, v6"), "v1", "v2"),
        ("vopd-banks", PAIR.format("v1, {}, v6"), "v7", "v8"),
        ("vopd-banks", PAIR.format("v1, v7, {}"), "v6", "v5"),
        ("vopd-banks", "v_dual_fmamk_f32 v0, v4, 9, {} :: v_dual_fmac_f32 v1, v5, v6", "v6", "v7"),
    ],
    "gfx1200": [
        ("encoding-offset", "flat_load_b32 v0, v[0:1] offset:{}", -(2**23), 2**23),
        ("encoding-offset", "buffer_load_b32 v0, off, s[0:3], s0 offset:{}", 2**23 - 1, -1),
        ("vopd-banks", PAIR.format("v1, {}, v6"), "v4", "v8"),
        ("vopd-pair", "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 {}, v8", "v1", "v2"),
    ],
    "gfx1250": [
        ("vopd-pair", "v_dual_add_f64 v[0:1], v[4:5], v[8:9] :: v_dual_mov_b32 {}, v6", "v2", "v1"),
        (
            "vopd-banks",
            "v_dual_add_f64 v[0:1], v[4:5], v[8:9] :: v_dual_mov_b32 v2, {}",
            "v6",
            "v9",
        ),
        ("operand-class", PAIR.format("v2, {}, v6"), "1.0", "3.0"),
        ("encoding-immediate", "v_add_nc_u64{} v[0:1], 0x123456789, v[2:3]", "_e32", "_e64"),
    ],
}


def judged(text, mcpu, check=check_legality):
    (function,) = read_assembly(text, "k.s", parse_target(mcpu)).functions
    assert not function.doubts
    return check(function).findings


def rules(text, mcpu, check=check_legality):
    return [finding.rule for finding in judged(text, mcpu, check)]


def mir_rules(line, mcpu):
    text = f"name: f\nbody: |\n  bb.0:\n    {line}\n"
    (function,) = read_mir(text, "f.mir", parse_target(mcpu)).functions
    return [finding.rule for finding in check_legality(function).findings]


@pytest.mark.parametrize(
    ("mcpu", "rule", "line", "legal", "illegal"),
    [(mcpu, *case) for mcpu, cases in CASES.items() for case in cases],
)
def test_a_rule_fires_just_past_the_limit(mcpu, rule, line, legal, illegal):
    assert rules(line.format(legal), mcpu) == []
    assert rules(line.format(illegal), mcpu) == [rule]


@pytest.mark.parametrize("mcpu", CASES)
def test_llvm_s_assembler_draws_the_same_lines(pinned, mcpu):
    lines = [line.format(filling) for _, line, *fillings in CASES[mcpu] for filling in fillings]
    argv = [pinned(24).tool("llvm-mc"), "-triple=amdgcn", f"-mcpu={mcpu}"]
    said = subprocess.run(argv, input="\n".join(lines), capture_output=True, text=True).stderr
    refused = {lines[int(number) - 1] for number in re.findall(r":(\d+):\d+: error", said)}
    assert refused == set(lines[1::2])


@pytest.mark.parametrize(
    ("mcpu", "line", "expected"),
    [
        ("gfx942", "$vgpr0 = V_MOV_B32_e32 $noreg", ["operand-missing"]),
        ("gfx942", "$vgpr0 = V_MOV_B32_e32 %stack.0", []),
        ("gfx942", "$vgpr256 = V_MOV_B32_e32 0", ["operand-range"]),
        ("gfx1250", "$vgpr256 = V_MOV_B32_e32 0", []),
        ("gfx942", "$vgpr0 = DS_READ_B32_gfx9 $vgpr1, -4, 0", []),
        ("gfx1100", "$vgpr0 = V_PACK_B32_F16_e64 0, $vgpr1, 0, $vgpr2, 0, 0", []),
        ("gfx1100", "$vgpr0 = V_MAC_F32_e32 $vgpr1, $vgpr2, $vgpr0", ["encoding-opcode"]),
        ("gfx90a", "$vgpr0 = BUFFER_LOAD_DWORD_OFFSET $private_rsrc_reg, 0, 4095, 0, 0", []),
        (
            "gfx90a",
            "$vgpr0 = BUFFER_LOAD_DWORD_OFFSET $private_rsrc_reg, 0, 4096, 0, 0",
            ["encoding-offset"],
        ),
        ("gfx942", "$sgpr0_sgpr1 = S_MOV_B64_IMM_PSEUDO 81985529216486895", []),
        ("gfx942", "$sgpr0_sgpr1 = S_MOV_B64 -100", ["encoding-immediate"]),
        ("gfx942", "$sgpr0_sgpr1 = S_ASHR_I64 -100, $sgpr2", []),
        ("gfx1250", "$sgpr0_sgpr1 = S_MOV_B64 -100", []),
        ("gfx1200", f"SCRATCH_STORE_BLOCK_SADDR {registers('v', 232, 32)}, $sgpr32, 0, 0", []),
        ("gfx1100", "V_CMPX_LT_U16_t16_nosdst_e32 $vgpr0_lo16, $vgpr1_lo16", []),
        (
            "gfx1250",
            "$vgpr0, $vgpr257 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx1250 0, 0",
            ["vopd-pair"],
        ),
    ],
)
def test_what_only_mir_can_say(mcpu, line, expected):
    assert mir_rules(line, mcpu) == expected


SETTLE = "s_nop 0\n" * 32
SAME_PARITY = PAIR.format("v1, v6, v8")


@pytest.mark.parametrize(
    ("before", "severity"),
    [
        ("", Severity.ERROR),
        (f"{SETTLE}v_mov_b32 v6, 0\n", Severity.ERROR),
        (f"{SETTLE}v_mov_b32 v4, 0\ns_cbranch_scc0 pair\n{SETTLE}pair:\n", Severity.ERROR),
        (f"{SETTLE}v_mov_b32 v7, 0\n", Severity.WARNING),
        ("v_mov_b32 v6, 0\ns_waitcnt_depctr depctr_va_vdst(0)\n", Severity.WARNING),
    ],
    ids=range(5),
)
def test_equal_parity_is_an_error_where_a_source_may_be_fresh(before, severity):
    (finding,) = judged(before + SAME_PARITY, "gfx1100", check_errata)
    assert (finding.rule, finding.severity) == ("vopd-parity", severity)
    assert rules(before + SAME_PARITY, "gfx1200") == []


def kernel(code, vgprs):
    fields = f".amdhsa_next_free_vgpr {vgprs}"
    return f"k:\n{code}\ns_endpgm\n.rodata\n.amdhsa_kernel k\n{fields}\n.end_amdhsa_kernel"


def test_the_last_vgpr_is_the_descriptor_s_or_else_the_highest_used():
    pair = "v_dual_add_f64 v[8:9], v[0:1], v[4:5] :: v_dual_mul_f32 v11, v15, v6"
    assert rules(pair, "gfx1250") == rules(kernel(pair, 16), "gfx1250") == ["vopd-last-vgpr"]
    assert rules(f"{pair}\nv_mov_b32 v16, 0", "gfx1250") == rules(kernel(pair, 17), "gfx1250") == []


def test_a_vgpr_beyond_the_descriptor_is_found_in_finished_code():
    assert rules(kernel("v_mov_b32 v7, 0", 5), "gfx1100", check_errata) == []
    assert rules(kernel("v_mov_b32 v8, 0", 5), "gfx1100", check_errata) == ["operand-range"]
