import pytest

from tests.checks.waits.snippets import assembly, broken, mir

STORE = "global_store_b32 v[0:1], v2, off"
LOAD = "global_load_b32 v8, v[4:5], off"
ATOMIC = "global_atomic_add_u32 v[10:11], v12, off"
SCALAR = "s_load_b32 s4, s[0:1], 0"
CLOBBER = "v_mov_b32 v2, 0"
SINGLE_GROUP = "s_setreg_imm32_b32 hwreg(1, 25, 1), 0"


@pytest.mark.parametrize(
    ("code", "rules"),
    [
        (f"{STORE}|{CLOBBER}", {"xcnt-source"}),
        (f"{STORE}|s_mov_b32 exec_lo, 0", {"xcnt-source"}),
        (f"{STORE}|s_nop 7|s_sleep 1|.Llabel: {CLOBBER}", {"xcnt-source"}),
        (f"{STORE}|ds_load_b32 v2, v9", {"xcnt-source"}),
        (f"{STORE}|{LOAD}|s_wait_xcnt 1|{CLOBBER}", set()),
        (f"{LOAD}|{STORE}|s_wait_xcnt 1|{CLOBBER}", {"xcnt-source"}),
        (f"{STORE}|{LOAD}|s_wait_loadcnt 0|{CLOBBER}", {"xcnt-source"}),
        (f"{STORE}|{LOAD}|s_wait_loadcnt 0|v_mov_b32 v4, 0", set()),
        (f"{STORE}|s_wait_storecnt 0|{CLOBBER}", set()),
        (f"{STORE}|{SCALAR}|{CLOBBER}", set()),
        (f"{STORE}|s_barrier_signal -1|{CLOBBER}", set()),
        (f"{STORE}|global_load_b32 v0, v[4:5], off", set()),
        (f"{STORE}|global_load_b32 v0, v[4:5], off|{CLOBBER}", {"xcnt-assumed?"}),
        (f"{SCALAR}|s_load_b32 s5, s[2:3], 0|s_wait_xcnt 1|s_mov_b32 s0, 0", {"xcnt-source"}),
        (f"{SCALAR}|s_load_b32 s0, s[2:3], 0", {"xcnt-source"}),
        (f"{SCALAR}|s_wait_kmcnt 0|s_mov_b32 s0, 0", set()),
        (f"{SCALAR}|{STORE}|s_mov_b32 s0, 0", set()),
        (f"global_store_b32 v0, v2, s[0:1]|{SCALAR}|s_wait_kmcnt 0|s_mov_b32 s0, 0", set()),
        (
            f"{STORE}|{LOAD}|s_wait_xcnt 1|global_load_b32 v9, v[0:1], off|s_wait_loadcnt 0|"
            "v_mov_b32 v0, 0",
            set(),
        ),
        (f"global_prefetch_b8 v[2:3], off|{CLOBBER}", set()),
        (f"{STORE}|{ATOMIC}", {"xcnt-atomic"}),
        (f"{STORE}|s_wait_xcnt 0|{ATOMIC}|{ATOMIC}", set()),
        (f"{ATOMIC}|{LOAD}|{ATOMIC}", {"xcnt-atomic"}),
        (f"{SINGLE_GROUP}|{STORE}|{CLOBBER}", set()),
        (f"{SINGLE_GROUP}|{STORE}|{ATOMIC}", {"xcnt-atomic"}),
    ],
)
def test_by_default(code, rules):
    assert broken(assembly("gfx1250", code)) == rules


def test_the_policy_overrides_the_replay_mode():
    assert not broken(assembly("gfx1250", f"{STORE}|{CLOBBER}"), replay="single")
    assert broken(assembly("gfx1250", f"{SINGLE_GROUP}|{STORE}|{CLOBBER}"), replay="multi")


@pytest.mark.parametrize(
    ("scope", "policies"),
    [("SCOPE_SYS", {"system", "device"}), ("SCOPE_DEV", {"device"}), ("SCOPE_SE", set())],
)
def test_the_policy_says_what_is_volatile(scope, policies):
    function = assembly("gfx1250", f"{STORE}|{LOAD} scope:{scope}")
    flagging = {name for name in ("marked", "system", "device") if broken(function, volatile=name)}
    assert flagging == policies


@pytest.mark.parametrize(
    ("access", "rules"),
    [("volatile load", {"xcnt-atomic"}), ("load", set()), ("load monotonic", set())],
)
def test_mir_says_so_itself(access, rules):
    store = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0"
    load = f"$vgpr8 = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 24 :: ({access} (s32), addrspace 1)"
    assert broken(mir("gfx1250", f"{store}|{load}")) == rules
