import os
import shutil

import pytest
from msgspec.structs import replace

from pycheck.base.config import Config
from pycheck.llvm.builds import Build
from pycheck.llvm.fingerprints import digest
from pycheck.suite.adapter.shell import Shell
from pycheck.suite.store import Store
from tests.suite.runner.samples import (
    FAILING,
    LLC,
    PASSING,
    function,
    verdicts,
    wrapped_llc,
    write,
)


@pytest.fixture
def started(monkeypatch):
    """Gives the programs that have been started since it was last called."""
    names, real = [], Shell.run

    def spy(shell, command, stdin):
        names.append(command.name)
        return real(shell, command, stdin)

    def take():
        taken, names[:] = names[:], []
        return taken

    monkeypatch.setattr(Shell, "run", spy)
    return take


@pytest.mark.parametrize("text", [PASSING, FAILING])
def test_an_unchanged_test_starts_nothing(run, started, text):
    first = run(text)
    assert started() == ["llc", "FileCheck"]
    assert run(text) == [replace(result, cached=True) for result in first]
    assert started() == []
    run(text, cache=False)
    assert started() == ["llc", "FileCheck"]


@pytest.mark.parametrize("major", [22, 24])
def test_editing_checks_does_not_run_llc_again(run, started, pinned, major):
    run(PASSING, build=pinned(major)), started()
    edited = PASSING.replace("S_NOP 3\n", "S_NOP 3\n    ; CHECK-NEXT: S_ENDPGM\n")
    assert verdicts(run(edited, build=pinned(major))) == {"f": "fail"}
    assert started() == ["FileCheck"]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("$vgpr1, $sgpr4", "$vgpr1, $sgpr6", "fail"),
        ("gfx90a", "gfx1030", "fail"),
        ("---\n", "; CHECK-NOT: this is not YAML\n---\n", "error"),
    ],
)
def test_an_edit_that_llc_can_see_runs_it_again(run, old, new, verdict):
    run(PASSING)
    assert verdicts(run(PASSING.replace(old, new))) == {"f": verdict}


def test_messages_keep_their_line_numbers_right(run):
    def text(*checks):
        body = function("f", *checks, body="S_NO_SUCH 0\n", label=False)
        return f"# RUN: not {LLC} %s -o - 2>&1 | FileCheck %s\n{body}"

    assert verdicts(run(text("CHECK: test.mir:7:"))) == {"f": "pass"}
    assert verdicts(run(text("CHECK: test.mir:8:", "CHECK: S_NO_SUCH"))) == {"f": "pass"}


def test_files_that_the_test_reads_count(run, tmp_path):
    text = f"# RUN: {LLC} %S/Inputs/f.mir -o - | FileCheck %s\n# CHECK: S_NOP 3\n"
    write(tmp_path, {"Inputs/f.mir": function("f")})
    assert run(text)[0].verdict == "pass"
    write(tmp_path, {"Inputs/f.mir": function("f", body="S_ENDPGM 0\n")})
    assert "fail" in verdicts(run(text)).values()


def test_included_files_count(run, tmp_path):
    text = "; RUN: llvm-mc -triple=amdgcn -mcpu=gfx90a %s | FileCheck %s\n; CHECK: s_nop 3\n"
    text += f'.include "{tmp_path}/part.inc"\n'
    for count, verdict in [(3, "pass"), (4, "fail")]:
        write(tmp_path, {"part.inc": f"s_nop {count}\n"})
        assert verdicts(run(text, name="test.s")) == {None: verdict}


def test_temporary_files_are_replayed(run, started):
    text = f"# RUN: {LLC} %s -o %t\n# RUN: grep S_NOP %t\n" + function("f")
    run(text), started()
    assert verdicts(run(text)) == {"f": "pass"}
    assert started() == ["grep"]


def test_the_environment_counts(run, monkeypatch):
    assert verdicts(run(PASSING, name="a/test.mir")) == {"f": "pass"}
    monkeypatch.setenv("FILECHECK_OPTS", "--implicit-check-not=S_ENDPGM")
    assert verdicts(run(PASSING, name="b/test.mir")) == {"f": "fail"}


def test_errors_are_not_stored(run, started):
    text = PASSING.replace("S_ENDPGM", "S_NO_SUCH")
    run(text), started()
    run(text)
    assert started() == ["llc"]


def test_a_wrapper_script_is_never_cached(run, started, tmp_path, pinned):
    build = Build("wrapped", wrapped_llc(tmp_path / "bin", pinned(22), ""))
    run(PASSING, build=build), started()
    run(PASSING, build=build)
    assert started() == ["llc", "FileCheck"]


def test_a_rebuilt_llc_is_run_again(run, started, tmp_path, pinned):
    llc = tmp_path / "build/bin/llc"
    llc.parent.mkdir(parents=True)
    shutil.copy(pinned(21).tool("llc"), llc)
    (tmp_path / "build/lib").symlink_to(pinned(21).bin.parent / "lib")
    run(PASSING, build=Build("mine", llc.parent)), started()
    run(PASSING, build=Build("mine", llc.parent))
    assert started() == []
    before = llc.stat()
    llc.write_bytes(llc.read_bytes()[:-1] + b"\1")
    os.utime(llc, ns=(before.st_atime_ns, before.st_mtime_ns))
    run(PASSING, build=Build("mine", llc.parent))
    assert started() == ["llc", "FileCheck"]


def test_the_cache_and_the_tests_can_move(run, started, tmp_path, own_cache, monkeypatch):
    run(FAILING, name="here/test.mir"), started()
    monkeypatch.setenv("PYCHECK_CACHE_DIR", str(own_cache.rename(tmp_path / "moved")))
    (result,) = run(FAILING, name="there/test.mir")
    assert started() == []
    assert result.file.endswith("there/test.mir")
    assert "/here/" not in result.command


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-3], lambda b: b[:40] + b"x" + b[41:]]
)
def test_a_damaged_entry_is_a_miss(run, started, own_cache, damage):
    first = run(PASSING)
    for entry in own_cache.glob("*/*/*"):
        entry.write_bytes(damage(entry.read_bytes()))
    started()
    assert run(PASSING) == first
    assert started() == ["llc", "FileCheck"]


def test_a_cache_that_cannot_be_written_costs_only_time(run, own_cache):
    own_cache.write_text("not a folder")
    assert verdicts(run(PASSING)) == {"f": "pass"}


def test_the_store_keeps_to_its_limit(own_cache):
    store = Store(Config(cache_size_mib=1))
    for number in range(1500):
        store.put(digest(number), os.urandom(1500))
    assert 2**19 < sum(entry.stat().st_size for entry in own_cache.glob("*/*/*")) <= 2**20
    assert store.get(digest(1499))


def test_a_translated_test_is_cached_too(run, started, pinned):
    text = PASSING.replace("name: f\nbody", "name: f\nnoVRegs: true\nbody")
    (result,) = run(text, build=pinned(19))
    assert (result.verdict, bool(result.notes), started()) == ("pass", True, ["llc", "FileCheck"])
    assert run(text, build=pinned(19))[0].cached


def test_what_was_inconclusive_is_judged_again_without_llc(run, started):
    text = f"# RUN: {LLC.replace('gfx90a', 'gfx1010')} %s -o -\n# VERIFY: hazards\n{function('f')}"
    assert verdicts(run(text)) == {"f": "inconclusive"}
    started()
    assert [result.cached for result in run(text)] == [False]
    assert started() == []
