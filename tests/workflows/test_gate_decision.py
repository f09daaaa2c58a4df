import pytest

from pycheck.base.results import Finding, Result, Severity, Verdict
from pycheck.workflows.gate.decision import Decision, Fix, pair


def result(verdict, function="f", run=1):
    """A verdict, or a failure with its rules, as in "fail a b"."""
    word, *rules = verdict.split()
    findings = [Finding(rule, Severity.ERROR, None, "") for rule in rules]
    return Result(file="t", function=function, run=run, verdict=Verdict(word), findings=findings)


def cases(base, candidate):
    return pair("t", *([result(one)] if one else [] for one in (base, candidate)))


@pytest.mark.parametrize("now", ["fail a", "error", "inconclusive", "skipped", None])
def test_what_passed_must_still_pass(now):
    assert not Decision("b", "c", [], cases("pass", now)).accepted


@pytest.mark.parametrize(
    ("base", "candidate", "accepted"),
    [
        ("fail a", "fail a", True),
        ("fail a b", "fail a", True),
        ("fail a", "fail a b", False),
        ("fail crash", "fail a", True),
        ("inconclusive", "inconclusive", True),
        ("inconclusive", "fail a", False),
        ("skipped", "fail a", True),
        (None, "fail a", False),
        (None, "error", False),
    ],
)
def test_what_did_not_pass_may_not_get_worse(base, candidate, accepted):
    assert Decision("b", "c", [], cases(base, candidate)).accepted == accepted


@pytest.mark.parametrize(
    ("base", "candidate", "objection"),
    [
        ("pass", "pass", "passes on the base too"),
        ("error", "pass", "for a real reason"),
        ("inconclusive", "pass", "for a real reason"),
        ("skipped", "pass", "for a real reason"),
        ("skipped", "skipped", "for a real reason"),
        ("fail a", "fail a", "does not pass on the candidate"),
        ("fail a", "inconclusive", "does not pass on the candidate"),
        ("fail a", "skipped", "does not pass on the candidate"),
    ],
)
def test_a_fix_test_must_go_from_fail_to_pass(base, candidate, objection):
    assert objection in Fix("t", cases(base, candidate)).objection


def test_a_fix_test_may_hold_functions_that_always_pass_and_lines_that_never_run():
    base = [result("fail a"), result("pass", "g"), result("skipped", None, 2)]
    candidate = [result("pass"), result("pass", "g"), result("skipped", None, 2)]
    assert Fix("t", pair("t", base, candidate)).objection is None


def test_a_crash_of_the_whole_run_stands_for_each_function():
    whole, parts = [result("fail crash", None)], [result("pass"), result("pass", "g")]
    assert [case.is_worse for case in pair("t", parts, whole)] == [True, True]
    assert [case.is_mended for case in pair("t", whole, parts)] == [True, True]


def test_patches_must_mend_something_but_two_builds_need_not():
    same, mended = cases("pass", "pass"), cases("fail a", "pass")
    assert Decision("b", "c", [], same).accepted
    assert not Decision("b", "c", [], same, must_mend=True).accepted
    assert Decision("b", "c", [], mended, must_mend=True).accepted
