import pytest

from pycheck.base.results import Verdict
from pycheck.suite.options import RunOptions
from pycheck.workflows.linting import lint
from pycheck.workflows.linting.comments import ignored_lines

RUN = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=none %s -o -"
CHECKED = f"{RUN} | FileCheck %s\n"


def function(name, *comments):
    lines = "".join(f"    ; {comment}\n" for comment in comments)
    return f"---\nname: {name}\nbody: |\n  bb.0:\n{lines}    S_ENDPGM 0\n...\n"


@pytest.mark.parametrize(
    ("comment", "said"),
    [
        ("; CHECK-NXET: a", "'CHECK-NEXT:'"),
        ("; CHECK_NEXT: a", "'CHECK-NEXT:'"),
        ("; CHECK-NEXT a", "'CHECK-NEXT:'"),
        ("; CHECK : a", "'CHECK:'"),
        ("; check: a", "'CHECK:'"),
        ("# GFX9-label: a", "'GFX9-LABEL:'"),
        ("  S_NOP 0 ; GFX9-COUNT2: a", "'GFX9-COUNT-2:'"),
        ("; CHEKC: a", "did you mean 'CHECK'"),
        ("; RUN llc %s", "'RUN:'"),
        ("; RUM: llc %s", "'RUN:'"),
        ("; REQUIRE: asserts", "'REQUIRES:'"),
        ("; GFX10: a", "no RUN line uses the prefix GFX10"),
        ("; OLD: a\n; OLD-NEXT: b", "no RUN line uses the prefix OLD"),
        ("; GFX9-SDAG: a\n; GFX9-SDAG-NEXT: b", "no RUN line uses the prefix GFX9-SDAG"),
    ],
)
def test_ignored_lines_are_reported_once(comment, said):
    (finding,) = ignored_lines(f"\n{comment}\n", ["CHECK", "GFX9"])
    assert finding.line == 2
    assert said in finding.message


@pytest.mark.parametrize(
    "comment",
    [
        "; CHECK-COUNT-4: a",
        "; CHECK{LITERAL}: [[a",
        "; Check: that it holds",
        "; GFX9 has no such hazard",
        "; FIXME-GFX9: a",
        "; XUN: llc %s",
        "; Run this on %s",
        "; ABI: the callee waits",
        "; KNOWN-BUG: llvm<24: why",
    ],
)
def test_prose_and_sound_lines_are_left_alone(comment):
    assert list(ignored_lines(comment, ["CHECK", "GFX9"])) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CHECKED + function("f", "CHECK: S_ENDPGM"), []),
        (f"{RUN}\n# VERIFY: all\n" + function("f"), []),
        (f"{RUN}\n" + function("f"), ["error lint-asserts-nothing 1"]),
        (CHECKED + function("f", "CHECK-LABEL: name: f"), ["error lint-asserts-nothing 1"]),
        (f"{RUN}\n" + function("f", "ASSERT: True"), ["error lint-asserts-nothing 6"]),
        (
            CHECKED + function("f", "CHECK: S_ENDPGM") + function("g"),
            ["warning lint-asserts-nothing 9"],
        ),
        (CHECKED + function("f", "CHECK: S_", "ASERT: f()"), ["error lint-misspelt-directive 7"]),
        (
            CHECKED + function("f", "CHECK: S_", "KNOWN-BUG: llvm<15: gone"),
            ["error lint-stale-known-bug 7"],
        ),
        (
            CHECKED + function("f", "CHECK: S_", "KNOWN-BUG: llvm<24: mended"),
            ["error lint-stale-known-bug 7"],
        ),
        (CHECKED + function("f", "CHECK: V_", "KNOWN-BUG: llvm<24: still there"), []),
    ],
)
def test_whole_tests(tmp_path, pinned, text, expected):
    (tmp_path / "a.mir").write_text(text)
    (result,) = lint([tmp_path], [pinned(23)], RunOptions(cache=False))
    assert [f"{each.severity} {each.rule} {each.line}" for each in result.findings] == expected


def test_a_bad_file_stops_no_other(tmp_path, pinned):
    (tmp_path / "a.mir").write_bytes(b"\0")
    (tmp_path / "b.mir").write_text(CHECKED + function("f", "CHECK: S_ENDPGM"))
    results = lint([tmp_path], [pinned(23)], RunOptions(cache=False))
    assert [result.verdict for result in results] == [Verdict.ERROR, Verdict.PASS]
