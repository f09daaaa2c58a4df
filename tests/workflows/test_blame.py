import json
from pathlib import Path

import pytest

from pycheck.base.config import shipped
from tests.fake_llvm import pycheck, wmma_test

LOST_DRAIN = """
define amdgpu_ps void @harmless() {
  ret void
}

define amdgpu_ps float @count(ptr addrspace(1) %log, ptr addrspace(1) %total, i32 %step) {
  store i32 %step, ptr addrspace(1) %log
  %old = atomicrmw add ptr addrspace(1) %total, i32 %step syncscope("wavefront") monotonic
  %result = bitcast i32 %old to float
  ret float %result
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blame(name, text, *arguments, status=1):
    Path(name).write_text(text)
    done = pycheck("blame", name, *arguments, "--json", "b.json")
    assert done.exit_code == status, done.output
    return json.loads(Path("b.json").read_text()) if status != 2 else done.stderr


def test_the_lost_xcnt_drain_is_traced_from_ir_and_written_as_a_failing_test():
    Path("k-si-insert-waitcnts.mir").write_text("mine")
    report = blame("k.ll", LOST_DRAIN, "--mcpu=gfx1250", "--triple=amdgcn--amdpal", "--llvm=24")
    assert report["pass"] == "si-insert-waitcnts"
    assert {r["function"]: r["verdict"] for r in report["results"]} == {
        "count": "fail",
        "harmless": "pass",
    }
    assert Path("k-si-insert-waitcnts.mir").read_text() == "mine"
    done = pycheck("run", report["test"], "--llvm=24", "-j1")
    assert done.exit_code == 1 and "xcnt" in done.output


def test_a_hazard_is_laid_to_the_pass_that_should_have_prevented_it():
    report = blame("w.mir", wmma_test([]), "--mcpu=gfx1250", "--llvm=23", "--llvm=24")
    assert report["conclusion"]["title"].startswith("post-RA-hazard-rec should have prevented")
    assert report["results"][0]["build"] == "23"


def test_right_code_blames_nobody_and_writes_nothing():
    report = blame("w.mir", wmma_test([]), "--mcpu=gfx1250", "--llvm=24", status=0)
    assert report["pass"] is None
    assert not list(Path().glob("w-*"))


def test_a_change_of_meaning_is_laid_to_the_pass_that_made_it():
    text = (shipped("suites") / "frame-index/no-frame-register.mir").read_text()
    report = blame("s.mir", text, "--mcpu=gfx950", "--llvm=22", "-o", "out.mir")
    assert report["pass"] == "prologepilog"
    assert "It shows the fault" in str(report["conclusion"])


def test_a_crash_is_laid_to_the_pass_that_was_running():
    text = """define i32 @f(i32 %n) {
      %r = call i32 @llvm.amdgcn.udot4(i32 %n, i32 %n, i32 %n, i1 false)
      ret i32 %r
    }"""
    report = blame("c.ll", text, "--mcpu=gfx900", "--llvm=22")
    assert (report["pass"], report["test"]) == ("amdgpu-isel", None)
    assert "Cannot select" in report["results"][0]["findings"][0]["detail"]


def test_bad_input_is_an_error():
    assert "bad.ll:1" in blame("bad.ll", "define oops", "--mcpu=gfx950", "--llvm=24", status=2)
    arguments = ("--mcpu=gfx1250", "--llvm=24", "-o", "w.mir")
    assert "is the input" in blame("w.mir", wmma_test([]), *arguments, status=2)
