from dataclasses import replace

import pytest
from packaging.version import Version

from pycheck.suite.outline import outline
from pycheck.suite.ranges import VersionRange
from tests.suite.runner.samples import (
    FAILING,
    LLC,
    PASSING,
    RUN,
    WAIT_STATES,
    function,
    rules,
    verdicts,
)

BUG = "KNOWN-BUG: llvm<23: [an-id] the pad is short"
NO_PASS = RUN.replace("post-RA-hazard-rec", "none")


@pytest.mark.parametrize(
    ("text", "version", "holds"),
    [
        ("llvm==23", "23.1.4", True),
        ("llvm<=23", "23.1.4", True),
        ("llvm>23", "23.1.4", False),
        ("llvm==23.1.3", "23.1.4", False),
        ("llvm==23.*", "23.1.4", True),
        ("llvm<24", "24.0.0.dev20261025", False),
        ("llvm>=24", "24.0.0.dev20261025", True),
        ("LLVM >= 22, != 23", "23.1.4", False),
        ("llvm", "19.1.7", True),
        ("llvm<24.0.0.dev20261101", "24.0.0.dev20261025", True),
        ("llvm<24.0.0.dev20261101", "24.1.0", False),
        ("llvm<24.0.0.dev20261101", "23.1.4", True),
        ("llvm<24.0.0.dev20261101", "24.0.0.dev0", None),
        ("llvm<23,<24.0.0.dev20261101", "24.0.0.dev0", False),
    ],
)
def test_ranges_compare_at_the_precision_written(text, version, holds):
    assert VersionRange.parse(text).holds(Version(version)) is holds


@pytest.mark.parametrize(
    ("suffix", "text", "owners"),
    [
        (".mir", "#\n---\nname: a\n...\n#\n---\nname: 'b'\n#\n---\nname: c\n", "-aaabbbccc"),
        (".mir", "--- |\n  ; x\n...\n---\nname: a\n", "---aa"),
        (".ll", ';\ndefine void @a() {\n}\n;\ndefine void @"b"() { ret void }\n;\n', "-aabbb"),
        (".s", ".type a,@function\na:\nloop:\n.type b,@function\nb:\n", "-aaab"),
        (".s", "; VERIFY: all gfx90a\na:\ns_nop 0\nmid:\ns_endpgm\nb:\ns_endpgm\n", "-aaaabb"),
    ],
)
def test_the_function_that_each_line_speaks_of(suffix, text, owners):
    found = outline(text, suffix)
    assert "".join(found.owner(line) or "-" for line in range(1, len(owners) + 1)) == owners


def test_an_assertion_applies_to_its_function_or_to_all(run):
    body = function("a", f"ASSERT: {WAIT_STATES} == 5") + function("b")
    assert verdicts(run(RUN + body)) == {"a": "fail", "b": "pass"}
    assert verdicts(run(RUN + '# ASSERT: absent("S_NOP")\n' + body)) == {"a": "fail", "b": "fail"}


def test_a_failed_assertion_shows_the_values(run):
    (result,) = run(RUN + function("f", f"ASSERT: {WAIT_STATES} > \\", 'ASSERT: count("V_*") + 7'))
    (finding,) = result.findings
    assert (finding.rule, finding.line) == ("assert", 7)
    assert "'V_READLANE*') = 4" in finding.detail
    assert "count('V_*') + 7 = 9" in finding.detail


@pytest.mark.parametrize(
    ("expression", "verdict"),
    [
        ('input.absent("S_NOP") and all(i.line for i in find("V_*"))', "pass"),
        ('count("V_WMMA*") >= 0', "fail"),
        ('find("S_NOP")[3]', "fail"),
        ("True or wait_state()", "error"),
        ("absent", "error"),
        ('(i.line < 0 for i in find("V_*"))', "error"),
        ('absent("S_NOP"), "a message"', "error"),
    ],
)
def test_an_assertion_is_never_vacuous(run, expression, verdict):
    assert verdicts(run(RUN + function("f", f"ASSERT: {expression}"))) == {"f": verdict}


def test_a_prefix_narrows_a_directive_to_its_run_lines(run):
    other = (
        "# RUN: "
        + LLC.replace("90a", "1030")
        + " %s -o - | FileCheck %s --check-prefixes=CHECK,NEW\n"
    )
    results = run(RUN + other + function("f", "NEW: ENDPGM", 'ASSERT(NEW): absent("S_NOP")'))
    assert [result.verdict for result in results] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("comment", "reason"),
    [
        ('ASERT: count("V_*")', "did you mean 'ASSERT:'"),
        ('assert: count("V_*")', "did you mean 'ASSERT:'"),
        ("VERIFY hazards", "did you mean 'VERIFY:'"),
        ("KNOWN_BUG: llvm<24: why", "did you mean 'KNOWN-BUG:'"),
        ("KNOWN BUG: llvm<24: why", "did you mean 'KNOWN-BUG:'"),
        ("VERIFY: hazard", "did you mean 'hazards'"),
        ("VERIFY:", "is not one of"),
        ("ASSERT: count(", "not a Python expression"),
        ("ASSERT(CHEKC): True", "did you mean 'CHECK'"),
        ("KNOWN-BUG: llvm<24", "needs a range and a reason"),
        ("KNOWN-BUG: llvm=24: why", "not a version range"),
    ],
)
def test_a_wrong_directive_is_an_error_at_its_line(run, comment, reason):
    (result,) = run(RUN + function("f", comment))
    assert result.verdict == "error"
    assert "test.mir:7: " in result.reason
    assert reason in result.reason


@pytest.mark.parametrize("comment", ["Verify: the pad is there", "COM: ; ASSERT: False"])
def test_prose_is_no_directive(run, comment):
    assert verdicts(run(RUN + function("f", comment))) == {"f": "pass"}


def test_a_check_prefix_named_like_a_directive_is_filechecks(run):
    header = RUN.replace("FileCheck", "FileCheck --check-prefix=VERIFY")
    assert verdicts(run(header + function("f", "VERIFY: S_NOP 3"))) == {"f": "pass"}


def test_a_directive_with_no_code_to_judge_never_passes(run):
    body = function("f", "VERIFY: hazards")
    assert verdicts(run(f"# RUN: {LLC} %s -o /dev/null\n" + body)) == {"f": "inconclusive"}
    assert verdicts(run("# RUN: true\n" + body)) == {None: "error"}


def test_verify_finds_what_no_check_line_looks_for(run):
    body = function("f", "VERIFY: hazards")
    assert verdicts(run(RUN + body)) == {"f": "pass"}
    (result,) = run(NO_PASS + body)
    assert (result.verdict, result.checkers) == ("fail", ["hazards"])
    assert verdicts(run(NO_PASS + body, checkers=False)) == {"f": "pass"}


def test_the_verify_option_adds_the_checkers(run):
    assert run(PASSING)[0].checkers == []
    assert "hazards" in run(PASSING, verify=True)[0].checkers


@pytest.mark.parametrize(
    ("check", "major", "verdict"),
    [(7, 22, "known-bug"), (7, 23, "fail"), (3, 22, "fail"), (3, 23, "pass")],
)
def test_a_known_bug_must_show_in_its_range_and_only_there(run, pinned, check, major, verdict):
    text = RUN + function("f", BUG, f"CHECK: S_NOP {check}") + function("g")
    assert verdicts(run(text, build=pinned(major))) == {"f": verdict, "g": "pass"}


def test_a_fork_that_took_the_fix_must_pass(run, pinned):
    fork = replace(pinned(22), fixed=frozenset({"an-id"}))
    assert verdicts(run(f"# {BUG}\n" + PASSING, build=fork)) == {"f": "pass"}
    assert verdicts(run(f"# {BUG}\n" + FAILING, build=fork)) == {"f": "fail"}


def test_the_real_outcome_can_be_had(run):
    assert verdicts(run(f"# {BUG}\n" + FAILING, excuses=False)) == {"f": "fail"}


def test_a_mark_on_the_file_needs_one_failure(run):
    text = f"# {BUG}\n" + FAILING + function("g")
    assert verdicts(run(text)) == {"f": "known-bug", "g": "pass"}
    assert verdicts(run(text, functions=("g",))) == {"g": "pass"}
    assert rules(run(f"# {BUG}\n" + PASSING)[0]) == ["unexpected-pass"]


@pytest.mark.parametrize(("check", "verdict"), [(3, "known-bug"), (7, "fail")])
def test_a_narrowed_mark_excuses_only_its_rule(run, check, verdict):
    comments = "KNOWN-BUG: llvm<23: rule=assert why", "ASSERT: False", f"CHECK: S_NOP {check}"
    assert verdicts(run(RUN + function("f", *comments))) == {"f": verdict}


def test_a_dated_range_on_an_undated_build_is_inconclusive(run, pinned):
    undated = replace(pinned(24), origin="")
    text = "# KNOWN-BUG: llvm<24.0.0.dev20990101: why\n" + FAILING
    assert verdicts(run(text, build=pinned(24))) == {"f": "known-bug"}
    assert verdicts(run(text, build=undated)) == {"f": "inconclusive"}


def test_an_assertion_in_a_function_that_is_never_compiled_is_an_error(run):
    header = f"# RUN: split-file %s %t\n# RUN: {LLC} %t/a.mir -o -\n"
    parts = "#--- a.mir\n" + function("a") + "#--- b.mir\n" + function("b", "ASSERT: False")
    (result,) = run(header + parts)
    assert (result.verdict, "is given 'b'" in result.reason) == ("error", True)
