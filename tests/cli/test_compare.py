import json

import pytest
from click.testing import CliRunner

from pycheck.cli.main import main

TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"\n'
COPY = """
define amdgpu_kernel void @copy(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %x = load volatile i32, ptr addrspace(1) %from
  %same = add i32 %x, 0
  store i32 %same, ptr addrspace(1) %to
  ret void
}
"""


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "a.s").write_text(
        f"{TARGET}ds_store_b32 v0, v1\nds_store_b16 v0, v1\ns_waitcnt vmcnt(0) lgkmcnt(0)\n"
        "; implicit-def: $vgpr0\nv_mov_b32_e32 v0, 0\ns_endpgm\n"
    )
    (tmp_path / "code" / "b.s").write_text(
        f"{TARGET}ds_store_b32 v0, v1\ns_waitcnt lgkmcnt(0)\n"
        "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0\ns_endpgm\n"
    )
    (tmp_path / "copy.ll").write_text(COPY)

    def run(*words):
        done = CliRunner().invoke(main, ["compare", *words, "--json", "out.json", "-j1"])
        rows = [line.split() for line in done.stdout.splitlines()]
        return done.exit_code, rows, json.loads((tmp_path / "out.json").read_text())

    return run


def test_a_folder_gives_a_column_for_each_file(compare):
    status, rows, report = compare("code")
    assert status == 0
    for row in (["a.s", "b.s"], ["instructions", "5", "4", "*"], ["s_waitcnt", "1", "1"]):
        assert row in rows
    first, second = report["columns"]
    assert (first["waits"], second["waits"]) == ({"lgkmcnt": 1, "vmcnt": 1}, {"lgkmcnt": 1})
    assert (first["opcodes"]["v_mov_b32"], second["opcodes"]["v_dual_mov_b32"]) == (1, 2)


def test_patterns_sum_opcodes_and_equal_rows_can_be_hidden(compare):
    _, rows, _ = compare("code", "--opcode", "ds_store*,s_endpgm", "--differing")
    assert ["ds_store*", "2", "1", "*"] in rows
    assert not any("s_endpgm" in row or "v_mov_b32" in row for row in rows)


def test_ir_is_compiled_with_each_set_of_flags_on_each_build(compare, pinned):
    builds = [word for major in (22, 24) for word in ("--llvm", pinned(major).name)]
    status, _, report = compare("copy.ll", "--mcpu=gfx942", "--flags=-O0", "--flags=-O3", *builds)
    counts = {(c["flags"], c["build"]): c["totals"]["instructions"] for c in report["columns"]}
    assert (status, len(counts)) == (0, 4)
    assert all(counts["-O0", name] > counts["-O3", name] for name in builds[1::2])


def test_one_bad_input_does_not_stop_the_others(compare):
    status, rows, report = compare("lost.s", "code/a.s")
    assert (status, report["summary"]["error"], len(report["columns"])) == (2, 1, 1)
    assert any("lost.s:" in row for row in rows)
