"""Each kernel of this folder against what a wait pass might make of it. No tool is needed."""

import re
from pathlib import Path

import pytest

from pycheck.base.results import Severity
from pycheck.checks.waits import WaitPolicy, check_obligations, check_waits
from pycheck.program.assembly import read_assembly

# The kernel, the wait that changes, what it becomes, and the rules that must then fail.
PAIRS = [
    ("work-queue", "queue drain", "", {"wait-dropped", "wait-xcnt-atomic"}),
    ("work-queue", "queue drain", "s_wait_xcnt 1", {"wait-dropped", "wait-xcnt-atomic"}),
    ("work-queue", "queue drain", "s_wait_loadcnt 0", set()),
    ("work-queue", "ticket wait", "s_wait_loadcnt 1", {"wait-dropped", "wait-read"}),
    ("flags-inside", "release drain", "", {"wait-dropped"}),
    ("flags-inside", "acquire drain", "", {"wait-dropped"}),
    ("flags-inside", "acquire drain", "s_wait_loadcnt 0", {"wait-dropped"}),
    ("flags-inside", "acquire drain", "s_wait_storecnt 0", set()),
    ("flags-inside", "tile wait", "s_wait_xcnt 0", {"wait-dropped"}),
    ("flags-outside", "release drain", "", {"wait-dropped"}),
    ("flags-outside", "acquire drain", "", {"wait-dropped"}),
    ("flags-outside", "idle drain", "", set()),
    ("flags-outside", "tile wait", "s_wait_storecnt_dscnt 0", set()),
    ("tensor-loop", "tile wait", "", {"wait-dropped", "wait-tensor-depth"}),
    ("tensor-loop", "tile wait", "s_wait_tensorcnt 1", {"wait-dropped"}),
    ("tensor-loop", "tile wait", "s_wait_tensorcnt 0\ns_wait_dscnt 0", set()),
]


def kernel(name, wait="", replacement=""):
    """The kernel, with another line in place of the wait that has that comment."""
    text = Path(__file__).with_name(f"{name}.s").read_text()
    if wait:
        text, count = re.subn(rf".*// {wait}$", replacement, text, flags=re.MULTILINE)
        assert count == 1
    (function,) = read_assembly(text, name, None).functions
    assert not function.doubts
    return function


def errors(*judgements):
    findings = (finding for judgement in judgements for finding in judgement.findings)
    return {finding.rule for finding in findings if finding.severity is Severity.ERROR}


@pytest.mark.parametrize("name", sorted({pair[0] for pair in PAIRS}))
def test_the_kernel_is_right_as_written(name):
    strictest = WaitPolicy(volatile="device")
    function = kernel(name)
    assert not errors(check_waits(function, strictest), check_obligations(function, function))


@pytest.mark.parametrize(("name", "wait", "replacement", "broken"), PAIRS)
def test_pair(name, wait, replacement, broken):
    after = kernel(name, wait, replacement)
    assert errors(check_waits(after), check_obligations(kernel(name), after)) == broken


@pytest.mark.parametrize("name", ["flags-inside", "flags-outside"])
@pytest.mark.parametrize("drain", ["release drain", "acquire drain"])
def test_the_device_policy_needs_no_input(name, drain):
    after = kernel(name, drain)
    assert not errors(check_waits(after))
    assert errors(check_waits(after, WaitPolicy(volatile="device"))) == {"wait-xcnt-atomic"}
