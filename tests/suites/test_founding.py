"""The founding suites see the bugs that they are for, and let no harmful change through."""

import re
from pathlib import Path

import pytest

from pycheck.base.results import Verdict
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import run_test
from pycheck.workflows.linting import lint
from pycheck.workflows.mutation import mutate

SUITES = Path(__file__).parents[2] / "suites"
FOUNDING = [SUITES / name for name in ("wmma", "mov16", "frame-index", "waits", "lds-read")]
FIRST_RUN = RunOptions(cache=False, runs=(1,))


@pytest.mark.parametrize(
    ("test", "major", "rule"),
    [
        ("wmma/c-operand.mir", 22, "wmma-accumulator-overwritten"),
        ("wmma/c-operand.mir", 23, "wmma-accumulator-overwritten"),
        ("wmma/control-flow.mir", 23, "wmma-source-overwritten"),
        ("mov16/between.mir", 24, "equivalence"),
        ("mov16/forms.mir", 24, "equivalence"),
        ("frame-index/no-frame-register.mir", 22, "equivalence"),
        ("frame-index/no-frame-register.mir", 23, "equivalence"),
        ("frame-index/frame-register.mir", 23, "equivalence"),
    ],
)
def test_known_bugs_fail_without_their_marks(tmp_path, pinned, test, major, rule):
    marked = run_test(SUITES / test, pinned(major), FIRST_RUN)
    known = {result.function for result in marked if result.verdict is Verdict.KNOWN_BUG}
    unmarked = tmp_path / "unmarked.mir"
    unmarked.write_text(re.sub(".*KNOWN-BUG:.*\n", "", (SUITES / test).read_text()))
    failed = [r for r in run_test(unmarked, pinned(major), FIRST_RUN) if r.verdict is Verdict.FAIL]
    assert known
    assert {result.function for result in failed} == known
    for result in failed:
        rules = [finding.rule for finding in result.findings]
        assert "assert" in rules
        assert any(name.startswith(rule) for name in rules)


def test_no_harmful_change_survives(pinned):
    results = mutate(FOUNDING, [pinned(24)], RunOptions(cache=False))
    verdicts = {result.verdict for result in results}
    assert [f"{r.file} {r.function}" for r in results if r.findings and not r.reason] == []
    assert verdicts - {Verdict.KNOWN_BUG, Verdict.SKIPPED} == {Verdict.PASS}


def test_all_suites_are_free_of_lint(pinned):
    results = lint([SUITES], [pinned(24)], RunOptions())
    assert [(result.file, result.findings) for result in results if result.findings] == []
