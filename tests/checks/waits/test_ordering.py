import pytest

from tests.checks.waits.snippets import assembly, broken, mir, unmet

STORE = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0 :: ({} (s32), addrspace 1)"
LOAD = "$vgpr8 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0 :: ({} (s32), addrspace 1)"
DATA = STORE.format("store")
SHARED = "DS_WRITE_B32_gfx9 $vgpr3, $vgpr2, 0, 0 :: (store (s32), addrspace 3)"


@pytest.mark.parametrize(
    ("mcpu", "earlier", "scope", "rules"),
    [
        ("gfx942", DATA, "agent", {"release"}),
        ("gfx942", f"{DATA}|S_WAITCNT 3952", "agent", set()),
        ("gfx942", DATA, "workgroup", set()),
        ("gfx942", SHARED, "workgroup", {"release"}),
        ("gfx942", SHARED, "agent-one-as", set()),
        ("gfx1100", DATA, "workgroup", {"release"}),
        ("gfx1100", DATA, "wavefront", set()),
    ],
)
def test_a_release_waits_for_what_its_scope_can_see(mcpu, earlier, scope, rules):
    release = STORE.format(f'store syncscope("{scope}") release')
    assert broken(mir(mcpu, f"{earlier}|{release}")) == rules


@pytest.mark.parametrize(
    ("access", "rules"),
    [
        ("load acquire", {"acquire"}),
        ("volatile load", {"acquire"}),
        ("load monotonic", set()),
        ('load syncscope("workgroup") acquire', set()),
    ],
)
def test_nothing_overtakes_an_acquire(access, rules):
    assert broken(mir("gfx942", f"{LOAD.format(access)}|{DATA}")) == rules


def kernel(attributes="", first="", nodes=""):
    return f"define amdgpu_kernel void @f() {attributes} {{\n  {first}\n  ret void }}\n  {nodes}"


LOCAL = '!0 = !{!"amdgpu-synchronize-as", !"local"}'


@pytest.mark.parametrize(
    ("earlier", "fence", "module", "rules"),
    [
        (DATA, "5, 2", "", {"dropped"}),
        (DATA, "5, 3", "", set()),
        (SHARED, "5, 3", "", {"dropped"}),
        (SHARED, "5, 3", kernel('"amdgpu-flat-work-group-size"="1,64"'), set()),
        (DATA, "5, 2", kernel(first='fence syncscope("workgroup") release'), set()),
        (DATA, "5, 2, mmra !0", kernel(nodes=LOCAL), set()),
        (SHARED, "5, 2, mmra !0", kernel(nodes=LOCAL), {"dropped"}),
    ],
)
def test_a_lowered_fence_binds(earlier, fence, module, rules):
    before = mir("gfx942", f"{earlier}|ATOMIC_FENCE {fence}|S_BARRIER", module)
    assert not unmet(before, mir("gfx942", f"{earlier}|BUFFER_WBL2 16|S_WAITCNT 0|S_BARRIER"))
    assert unmet(before, mir("gfx942", f"{earlier}|S_BARRIER")) == rules


WRITE, READ = "global_store_b32 v[0:1], v2, off", "global_load_b32 v8, v[0:1], off"


@pytest.mark.parametrize(
    ("mcpu", "code", "rules"),
    [
        ("gfx1250", f"{WRITE}|global_wb scope:SCOPE_DEV", {"cache-order"}),
        ("gfx1250", f"{WRITE}|s_wait_storecnt 0|{READ}|global_wb scope:SCOPE_DEV", set()),
        ("gfx1250", f"{WRITE}|global_wb", set()),
        ("gfx1250", f"global_inv scope:SCOPE_SYS|{READ}", {"cache-order"}),
        ("gfx1250", f"global_inv scope:SCOPE_SE|{READ}", set()),
        ("gfx1200", f"global_inv scope:SCOPE_SYS|{READ}", set()),
    ],
)
def test_cache_operations(mcpu, code, rules):
    assert broken(assembly(mcpu, code)) == rules
