import shlex

import pytest

from pycheck.llvm.invocation import parse_invocation
from pycheck.llvm.pipeline import passes_before, passes_run


def parsed(line):
    return parse_invocation(shlex.split(line))


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        ("-run-pass=a,b -run-pass c in.mir", ("a", "b", "c")),
        ("--passes='require<x>,function(machine-function(a,b<opt>))'", ("a", "b")),
        ("-run-pass=none", ()),
        ("-O2 in.ll", None),
    ],
)
def test_named_passes(line, passes):
    assert parsed(line).named_passes == passes


def test_the_target_in_any_spelling():
    target = parsed("--mcpu gfx1100 -mattr=+wavefrontsize64 -mattr +real-true16").target
    assert (target.processor, target.wave_size, target.has("real-true16")) == ("gfx1100", 64, True)
    assert parsed("-mtriple=amdgpu12.50-amd-amdhsa").mcpu == "gfx1250"
    assert parsed("-mtriple=amdgcn").target is None


@pytest.mark.parametrize(("value", "is_on"), [("", True), ("=1", True), ("=false", False)])
def test_a_convention_reaches_the_checkers_but_not_mattr(value, is_on):
    name = "amdgpu-sgpr-hazard-boundary-cull"
    call = parsed(f"-mcpu=gfx1200 -{name}{value}")
    assert (call.target.has(name), call.mattr) == (is_on, "")


def test_start_and_stop_flags_cut_the_builds_own_pipeline(pinned):
    line = "-start-before=si-insert-waitcnts -stop-before post-RA-hazard-rec"
    passes = passes_run(parsed(line), pinned(22))
    assert {"si-insert-waitcnts", "si-pre-emit-peephole"} <= set(passes)
    assert not {"gcn-create-vopd", "post-RA-hazard-rec"} & set(passes)
    assert "si-pre-emit-peephole" not in passes_run(parsed("-O0"), pinned(22))


def test_a_pipeline_that_stops_early_is_not_taken_to_run_late(pinned):
    passes = passes_run(parsed("-start-before=greedy,2 -stop-after=virtregrewriter,2"), pinned(22))
    assert "post-RA-hazard-rec" not in passes_before(passes, pinned(22))


def test_a_pipeline_that_cannot_be_told(pinned):
    assert passes_run(parsed("-stop-after=no-such-pass"), pinned(22)) is None
    assert passes_run(parsed("-passes=default<O2>"), pinned(22)) is None


def test_order_of_passes(pinned):
    assert "si-insert-waitcnts" in passes_before(["si-pre-emit-peephole"], pinned(24))
    assert "si-insert-waitcnts" not in passes_before(["si-shrink-instructions"], pinned(24))
