import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pycheck.suite.tools import Toolbox
from tests.suite.runner.samples import FAILING, PASSING, RUN, function, verdicts

IR = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx90a < %s | FileCheck %s
; CHECK-LABEL: {{^}}first:
; CHECK: v_mul_f32
define float @first(float %x) {
  %y = fadd float %x, 1.0
  ret float %y
}
; CHECK-LABEL: {{^}}second:
; CHECK: v_add_f32
define float @second(float %x) {
  %y = fadd float %x, 1.0
  ret float %y
}
"""


@pytest.fixture
def no_wheel(monkeypatch):
    monkeypatch.setattr(Toolbox, "_wheel", None)


def test_a_failure_shows_the_check_and_the_output_round_it(run):
    (result,) = run(FAILING)
    (finding,) = result.findings
    assert (finding.rule, finding.line, result.run_line) == ("filecheck", 7, 1)
    assert "S_NOP 3" in finding.detail
    assert "possible intended match" in finding.detail


@settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(["pass", "check", "label"]), min_size=2, max_size=5), st.booleans())
def test_exactly_the_wrong_functions_fail(run, kinds, labelled):
    text = RUN
    for number, kind in enumerate(kinds):
        heading = f"CHECK{'-LABEL' * labelled}: name: f{number}{' x' * (kind == 'label')}"
        check = f"CHECK: S_NOP {7 if kind == 'check' else 3}"
        text += function(f"f{number}", heading, check, label=False)
    expected = {f"f{n}": "pass" if kind == "pass" else "fail" for n, kind in enumerate(kinds)}
    assert verdicts(run(text)) == expected


def test_checks_above_a_function_belong_to_the_one_that_their_label_names(run):
    assert verdicts(run(IR, name="test.ll")) == {"first": "fail", "second": "pass"}


def test_implicit_check_not_is_traced_to_its_function(run):
    header = RUN.replace("FileCheck", "FileCheck --implicit-check-not=S_NOP")
    text = header + function("a", "CHECK: S_NOP 3") + function("b", "CHECK: S_ENDPGM")
    assert verdicts(run(text)) == {"a": "pass", "b": "fail"}


def test_functions_that_filecheck_never_reached_do_not_pass(run):
    header = RUN.replace("FileCheck", "FileCheck --implicit-check-not=S_NOP")
    text = header + "".join(function(name, "CHECK: S_ENDPGM", label=False) for name in "ab")
    assert "pass" not in verdicts(run(text)).values()


def test_the_result_names_the_filecheck(run, pinned):
    assert "own" in run(PASSING)[0].filecheck
    assert "llvm-testing-tools" in run(PASSING, build=pinned(21))[0].filecheck


def test_the_filecheck_package_is_the_last_resort(run, pinned, no_wheel):
    text = RUN + function("a", "CHECK: S_NOP 7") + function("b", "CHECK: S_NOP 3")
    results = run(text, build=pinned(21))
    assert verdicts(results) == {"a": "fail", "b": "pass"}
    assert results[0].filecheck == "the filecheck package"


def test_a_flag_that_the_package_lacks_is_an_error(run, pinned, no_wheel):
    text = PASSING.replace("FileCheck", "FileCheck --implicit-check-not=V_NOP")
    (result,) = run(text, build=pinned(21))
    assert result.verdict == "error"
    assert "--implicit-check-not" in result.reason


def test_fatal_words_in_the_checked_text_are_no_crash(run):
    text = "# RUN: echo 'LLVM ERROR: x is not registered' | FileCheck %s\n# CHECK: other\n"
    (result,) = run(text)
    assert [finding.rule for finding in result.findings] == ["filecheck"]
