import pytest

from tests.checks.waits.snippets import assembly, broken, mir, unmet

DMA = "global_load_lds_dword v[0:1], off"
ASYNC = "global_load_async_to_lds_b32 v2, v[0:1], off"
TENSOR = "tensor_load_to_lds s[0:3], s[4:11]"
READ = "ds_read_b32 v8, v3"
MARK = "; asyncmark"
RETURN = "s_setpc_b64 s[30:31]"


@pytest.mark.parametrize(
    ("mcpu", "code", "rules"),
    [
        ("gfx942", f"{DMA}|{READ}", {"lds-dma"}),
        ("gfx942", f"{DMA}|s_waitcnt vmcnt(1)|{READ}", {"lds-dma"}),
        ("gfx942", f"{DMA}|s_waitcnt vmcnt(0)|{READ}", set()),
        ("gfx942", f"ds_write_b32 v3, v4|{DMA}|{READ}", {"lds-unknown?"}),
        ("gfx942", f"{DMA}|s_barrier|s_waitcnt vmcnt(0)|{READ}", {"lds-unknown?"}),
        (
            "gfx942",
            f"{DMA}|.Lloop: {DMA}|s_waitcnt vmcnt(1)|s_barrier|{READ}|s_cbranch_scc0 .Lloop",
            {"lds-unknown?"},
        ),
        ("gfx942", f"ds_write_b32 v3, v4|{READ}|s_waitcnt lgkmcnt(2)|s_barrier", {"barrier?"}),
        ("gfx942", f"ds_write_b32 v3, v4|{READ}|s_waitcnt lgkmcnt(1)|s_barrier", set()),
        ("gfx1250", f"{ASYNC}|s_wait_loadcnt 0|{READ}", {"lds-async"}),
        ("gfx1250", f"{TENSOR}|s_wait_tensorcnt 0|{READ}", set()),
        ("gfx1250", f"tensor_store_from_lds s[0:3], s[4:11]|{READ}", set()),
        ("gfx1250", "tensor_store_from_lds s[0:3], s[4:11]|ds_store_b32 v3, v4", {"lds-unknown?"}),
        ("gfx1250", "|".join([TENSOR] * 11), set()),
        ("gfx1250", "|".join([TENSOR] * 12), {"tensor-depth"}),
        ("gfx1250", f".Lloop: s_wait_tensorcnt 10|{TENSOR}|s_cbranch_scc0 .Lloop", set()),
        ("gfx1250", f"{ASYNC}|{MARK}|{ASYNC}|; wait_asyncmark(0)|s_wait_asynccnt 1", set()),
        ("gfx1250", f"{ASYNC}|{MARK}|{MARK}|; wait_asyncmark(1)", {"async-mark"}),
        ("gfx1250", f"{ASYNC}|{MARK}|; wait_asyncmark(1)", set()),
        ("gfx942", "buffer_wbl2 sc1|global_store_dword v[0:1], v2, off sc1", {"write-back"}),
        ("gfx942", "buffer_wbl2 sc1|global_store_dword v[0:1], v2, off", set()),
        ("gfx90a", "s_store_dword s0, s[2:3], 0", {"end"}),
        ("gfx90a", "s_store_dword s0, s[2:3], 0|s_dcache_wb", set()),
        ("gfx1100", "scratch_store_b32 v0, v1, off|s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", {"end"}),
        ("gfx1100", "global_store_b32 v0, v1, s[0:1]|s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", set()),
        ("gfx1100", "s_swappc_b64 s[30:31], s[4:5]|s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", {"end"}),
        ("gfx1030", "global_load_dword v0, v1, s[0:1]|s_sendmsg 3", {"end"}),
        ("gfx1100", "ds_ordered_count v0, v1 gds|s_nop 0", {"gds-ordered"}),
        ("gfx1100", "ds_ordered_count v0, v1 gds|s_waitcnt lgkmcnt(0)", {"gds-end"}),
        ("gfx1100", "ds_ordered_count v0, v1 gds|s_waitcnt lgkmcnt(0)|s_nop 0", set()),
        (
            "gfx1100",
            "ds_add_u32 v2, v3 gds|ds_gws_init v1 gds|s_waitcnt 0|s_nop 0",
            {"gds-ordered"},
        ),
        ("gfx90a", "s_load_dwordx2 s[4:5], s[0:1], 0|s_swappc_b64 s[30:31], s[4:5]", {"read"}),
        ("gfx90a", f"{READ}|s_swappc_b64 s[30:31], s[4:5]|v_not_b32 v0, v8", set()),
    ],
)
def test_assembly(mcpu, code, rules):
    assert broken(assembly(mcpu, code)) == rules


@pytest.mark.parametrize(
    ("mcpu", "code", "rules"),
    [
        ("gfx90a", "v_not_b32 v0, v0", {"entry?"}),
        ("gfx90a", f"s_waitcnt 0|{READ}", {"return"}),
        ("gfx90a", "s_waitcnt 0|global_store_dword v[0:1], v2, off", {"return-store?"}),
        ("gfx1100", "s_waitcnt 0|ds_nop", set()),
        ("gfx1100", "s_waitcnt 0|global_store_b32 v[0:1], v2, off", set()),
        ("gfx1250", "s_wait_loadcnt_dscnt 0|s_wait_kmcnt 0|global_inv", set()),
    ],
)
def test_functions_that_return(mcpu, code, rules):
    assert broken(assembly(mcpu, code, end=RETURN)) == rules


def test_llvms_own_functions_must_wait_at_entry():
    assert broken(mir("gfx90a", "$vgpr0 = V_NOT_B32_e32 $vgpr0", end="SI_RETURN")) == {"entry"}


SCOPES = "!0 = distinct !{!0}\n  !1 = distinct !{!1, !0}\n  !2 = !{!1}"


def fill_and_read(written, read):
    code = (
        "DS_WRITE_B32_gfx9 $vgpr2, $vgpr3, 0, 0|"
        f"GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 0, 0 :: (store (s32){written}, addrspace 3)|"
        f"$vgpr8 = DS_READ_B32_gfx9 $vgpr2, 0, 0 :: (load (s32){read}, addrspace 3)"
    )
    return mir("gfx942", code, SCOPES)


@pytest.mark.parametrize(
    ("written", "read", "rules", "owed"),
    [
        (" into @a", " from @a", {"lds-dma"}, set()),
        (" into @a", " from @b", set(), set()),
        (" into %ir.a", " from %ir.b", {"lds-unknown?"}, {"lds-unproven"}),
        (" into %ir.a, !alias.scope !2", " from %ir.b", {"lds-unknown?"}, set()),
        (" into @a", " from @a + 256", {"lds-unknown?"}, set()),
        (", !alias.scope !2", ", !alias.scope !2", {"lds-dma"}, set()),
        (", !alias.scope !2", ", !noalias !2", set(), set()),
        ("", ", !noalias !2", {"lds-unknown?"}, {"lds-unproven"}),
    ],
)
def test_alias_facts(written, read, rules, owed):
    function = fill_and_read(written, read)
    assert broken(function) == rules
    assert unmet(function, function) == owed


@pytest.mark.parametrize(("pointer", "rules"), [("@a", {"scalar-load"}), ("@b", set())])
def test_a_store_may_not_overtake_a_scalar_load(pointer, rules):
    code = (
        "$sgpr4 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0 :: (load (s32) from @a, addrspace 1)|"
        f"GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0 :: (store (s32) into {pointer})"
    )
    assert broken(mir("gfx90a", code)) == rules
