import re
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.base.results import Finding, Result, Severity, Verdict
from pycheck.workflows.reduce.search import minimise
from pycheck.workflows.sweep import Case, space
from pycheck.workflows.sweep.causes import Failure, cross_check, group
from pycheck.workflows.sweep.space import load_sweep, sweep_names

PROPERTY = settings(derandomize=True, max_examples=60, deadline=None)

OWN_SPACE = """
from pycheck import Case, space

@space(filler=["", "S_NOP 0"], between=["", "$exec_lo = S_MOV_B32 $sgpr0"], mcpu=["gfx1100"])
def halves(filler, between, mcpu):
    move = "$vgpr0_{0}16 = V_MOV_B16_t16_e64 0, $vgpr1_lo16, 0, implicit $exec".format
    code = [filler, move("lo"), between, move("hi"), "S_ENDPGM 0, implicit $vgpr0"]
    return Case(code, mcpu=mcpu, mattr="+real-true16", passes="si-post-ra-16bit-mov-folding")
"""


def instructions(test):
    """Those that do more than keep registers live."""
    lines = re.findall(r"^    (?!liveins|successors)(.*)", Path(test).read_text(), re.MULTILINE)
    return [line for line in lines if not line.startswith("S_NOP 0, implicit")]


@PROPERTY
@given(st.lists(st.integers(1, 6), min_size=1, max_size=4), st.integers())
def test_a_space_is_visited_once_whatever_the_seed(sizes, seed):
    declared = space(**{f"a{i}": range(size) for i, size in enumerate(sizes)})(lambda **_: None)
    points = list(declared.points(seed))
    assert len(set(points)) == len(points) == declared.size


@PROPERTY
@given(st.sets(st.integers(0, 40)))
def test_minimising_keeps_exactly_what_is_needed(needed):
    assert minimise(range(41), lambda kept: needed <= set(kept)) == sorted(needed)


def test_a_users_space_is_exhausted_and_its_failures_explained(pycheck, write):
    outcome = pycheck("sweep", write("own.py", OWN_SPACE), "--llvm", 23, "--llvm", 24)
    assert (outcome.report["summary"]["pass"], outcome.report["summary"]["fail"]) == (2, 2)
    (cause,) = outcome.report["causes"]
    assert (cause["builds"], list(cause["needs"])) == (["24"], ["between"])
    assert outcome.status == 1


@pytest.mark.parametrize(
    ("axis", "body", "message"),
    [
        ("[]", "None", "own.py:2: cannot be loaded: ValueError: the axis gap needs"),
        ("[1, 0]", "None if 1 / gap else 0", "own.py:4: mine fails at gap = 0: ZeroDivisionError"),
        ("[1]", "'S_NOP 0'", "returns a str"),
        ("[1]", "Case('S_NOPE', mcpu='gfx942', passes=['postrapseudos'])", "(mine: the plainest"),
    ],
)
def test_a_mistake_in_a_users_space_is_named(pycheck, write, axis, body, message):
    head = f"from pycheck import Case, space\n@space(gap={axis})\ndef mine(gap):\n"
    outcome = pycheck("sweep", write("own.py", f"{head}    return {body}\n"), "--llvm", 24)
    assert outcome.status == 2
    assert message in outcome.text


def test_a_cause_is_tried_on_builds_whose_sample_lacked_it():
    failure = Failure(0, "wrong", (1,))

    def outcomes(is_wrong):
        findings = [Finding("wrong", Severity.ERROR, None, "")]
        failed = Result(file="", verdict=Verdict.FAIL, findings=findings)
        return lambda places: ((*at, failed) for at in places if is_wrong and at[1] == (1,))

    plainest = {"found": Counter([failure]), "missed": Counter(), "right": Counter()}
    checked = cross_check(plainest, {build: outcomes(build != "right") for build in plainest})
    assert [build for build in checked if failure in checked[build]] == ["found", "missed"]


def test_the_same_lines_from_different_axes_are_one_cause():
    @space(first=["", "A", "B"], second=["", "A"], third=["", "C"])
    def lines(first, second, third):
        return Case([first, second, third], mcpu="gfx942", passes="none")

    failures = {Failure(0, "wrong", point): 1 for point in [(1, 0, 0), (0, 1, 0), (0, 0, 1)]}
    assert [cause.cases for cause in group([lines], {"24": failures})] == [2, 1]


def test_a_sweep_that_no_build_can_run_is_an_error(pycheck):
    outcome = pycheck("sweep", "mov16", "--llvm", 22)
    assert outcome.status == 2
    assert "si-post-ra-16bit-mov-folding" in outcome.text


@pytest.mark.parametrize("name", sweep_names())
def test_generated_cases_verify(pinned, name):
    from pycheck.llvm.invocation import parse_invocation
    from pycheck.llvm.pipeline import reprint
    from pycheck.llvm.spelling import translate
    from pycheck.workflows.sweep.cases import mir_file

    batches = {}
    for declared in load_sweep(name):
        for case in islice(filter(None, map(declared.case, declared.points(1))), 60):
            batches.setdefault(case.setting._replace(passes=()), []).append(case)
    assert batches
    for setting, cases in batches.items():
        text = mir_file({f"f{number}": case for number, case in enumerate(cases)})
        flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={setting.mcpu}", f"-mattr={setting.mattr}"]
        fitted = translate(pinned(24), flags, text)
        printed = reprint(pinned(24), parse_invocation(fitted.argv), fitted.text, 60)
        assert printed.status == 0, printed.stderr[-2000:]


def test_the_merge_across_exec_is_found_and_reduced(pycheck):
    outcome = pycheck("sweep", "mov16", "--limit", 120, "--llvm", 24, "-o", "found")
    assert sum(outcome.report["summary"].values()) == 120
    needs = [cause["needs"].get("between", []) for cause in outcome.report["causes"]]
    number = next(number for number, need in enumerate(needs, 1) if "writes exec" in need)
    reduced = pycheck("reduce", f"found/mov16-{number}.mir", "--llvm", 24, "-o", "small.mir")
    assert (reduced.status, len(instructions("small.mir"))) == (0, 4)
    assert "pycheck run small.mir" in Path("small-report.md").read_text()
    assert pycheck("run", "small.mir", "--llvm", 24).rules == {"equivalence-register"}
