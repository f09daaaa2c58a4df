import subprocess
import time

import psutil
import pytest

from pycheck.base.config import Config
from pycheck.llvm.builds import Build
from tests.suite.runner.samples import (
    ASSEMBLY,
    FAILING,
    LLC,
    PASSING,
    RUN,
    function,
    rules,
    verdicts,
    wrapped_llc,
    write,
)

BODY = function("f", "CHECK: S_NOP 3")


@pytest.fixture
def crashing(tmp_path, pinned):
    prelude = 'case "$*" in *-run-pass=post-RA*) echo "name: f S_NOP 3"; kill -SEGV $$;; esac'
    return Build("crashing", wrapped_llc(tmp_path / "bin", pinned(22), prelude))


@pytest.mark.parametrize(
    "header",
    [
        f"# RUN: {LLC} \\\n# RUN:   %s -o - \\\n# RUN: | FileCheck %s\n",
        f"# DEFINE: %{{llc}} = {LLC}\n# RUN: %{{llc}} %s -o - | FileCheck %s\n",
        f"# RUN: {LLC} -x mir -o - < %s 2>&1 | FileCheck %s\n",
        f"# RUN: rm -f %t\n# RUN: {LLC} %s -o %t\n# RUN: FileCheck %s < %t\n",
        f"# RUN: {LLC} %s -o %t && FileCheck --input-file=%t %s\n",
        f"# RUN: env A=1 {LLC} %s -o - | grep S_NOP | count 1\n",
        f"# RUN: {LLC} %s -o - | not grep V_NOP\n",
        f"# RUN: false || {LLC} %s -o - | FileCheck %s\n",
        f"# REQUIRES: amdgpu-registered-target\n# UNSUPPORTED: asserts\n{RUN}",
    ],
)
@pytest.mark.parametrize("major", [21, 22])
def test_lit_syntax_works_with_and_without_the_builds_own_testing_tools(run, pinned, header, major):
    (result,) = run(header + BODY, build=pinned(major))
    assert (result.verdict, result.function, result.mcpu) == ("pass", "f", "gfx90a")


def test_each_run_line_has_results_even_after_a_failure(run):
    second = f"# RUN: {LLC} %s -o - | FileCheck %s --check-prefix=OTHER\n"
    results = run(RUN + second + function("f", "CHECK: S_NOP 7", "OTHER: S_NOP 3"))
    assert [(result.run, result.verdict) for result in results] == [(1, "fail"), (2, "pass")]


def test_a_checking_line_counts_towards_the_line_whose_file_it_reads(run):
    header = (
        f"# RUN: {LLC} %s -o %t.a\n# RUN: {LLC} -mcpu=gfx1030 %s -o %t.b\n"
        "# RUN: FileCheck %s --check-prefix=OTHER < %t.a\n# RUN: grep ENDPGM %t.b\n"
    )
    results = run(header + function("f", "OTHER: S_NOP 7", label=False))
    assert [(result.run, result.verdict) for result in results] == [(1, "fail"), (2, "pass")]


def test_split_file_gives_each_part_its_own_functions(run):
    header = "# RUN: split-file %s %t\n" + "".join(
        f"# RUN: {LLC} %t/{part}.mir -o - | FileCheck %s --check-prefix={part}\n" for part in "AB"
    )
    parts = (f"#--- {p}.mir\n" + function(p.lower(), f"{p}: S_NOP 3", label=False) for p in "AB")
    text = header + "".join(parts)
    assert [(r.run, r.function, r.verdict) for r in run(text)] == [
        (2, "a", "pass"),
        (3, "b", "pass"),
    ]
    assert [(r.run, r.verdict) for r in run(text, runs=(3,))] == [(3, "pass")]


def test_chosen_functions_alone_decide(run):
    text = RUN + function("good", "CHECK: S_NOP 3") + function("bad", "CHECK: S_NOP 7")
    assert verdicts(run(text, functions=("g*",))) == {"good": "pass"}


def test_the_pasted_command_repeats_the_failure(run):
    text = f"# RUN: {LLC} %s -o %t\n# RUN: FileCheck %s < %t\n" + function("f", "CHECK: S_NOP 7")
    (result,) = run(text, name="it's a $dir %t/test one.mir")
    done = subprocess.run(result.command, shell=True, capture_output=True, text=True)
    assert result.verdict == "fail"
    assert "CHECK: expected string not found" in done.stderr


def test_crlf_and_a_bom_change_nothing(run):
    assert verdicts(run("\ufeff" + PASSING.replace("\n", "\r\n"))) == {"f": "pass"}


def test_llc_writes_nothing_beside_the_test(run, tmp_path):
    (result,) = run(f"# RUN: {LLC} %s\n" + BODY, name="tree/test.mir")
    assert result.verdict == "pass"
    assert [path.name for path in (tmp_path / "tree").iterdir()] == ["test.mir"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (BODY, "no 'RUN:' line"),
        (f"# RUN: {LLC} \\\n" + BODY, "unterminated"),
        ("# RUN: llc %s |\n" + BODY, "test.mir:1: the RUN line cannot be parsed"),
        ("# RUN: no-such-tool %s\n" + BODY, "command not found"),
        ("# RUN: not no-such-tool %s\n" + BODY, "command not found"),
        ("# RUN: llvm-no-such-tool %s\n" + BODY, "has no llvm-no-such-tool"),
        (PASSING.replace("gfx90a", "gfx9999"), "gfx9999"),
        (PASSING.replace("post-RA-hazard-rec", "no-such-pass"), "no-such-pass"),
        ("# RUN: not llc -run-pass=no-such-pass %s\n" + BODY, "no-such-pass"),
        (PASSING.replace("FileCheck", "not FileCheck --no-such-flag"), "no-such-flag"),
        (PASSING.replace("S_ENDPGM", "S_NO_SUCH"), "S_NO_SUCH"),
        (PASSING.replace("body: |", "body: [|"), "refused"),
        (PASSING.replace("$vgpr1, $sgpr4", "$vgpr1"), "does not verify"),
        (RUN + function("f", label=False), "no check strings"),
    ],
)
def test_what_cannot_be_run_is_an_error_that_no_known_bug_excuses(run, text, reason):
    (result,) = run(text + "# KNOWN-BUG: llvm>=19: always\n")
    assert result.verdict == "error"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# REQUIRES: asserts\n" + PASSING, "asserts"),
        (PASSING.replace("post-RA-hazard-rec", "si-post-ra-16bit-mov-folding"), "16bit-mov"),
        ("# RUN: %stinkytofu-opt %s | FileCheck %s\n" + BODY, "%stinkytofu-opt is not configured"),
    ],
)
def test_skips_give_their_reason(run, text, reason):
    (result,) = run(text)
    assert result.verdict == "skipped"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (FAILING, "known-bug"),
        (PASSING.replace("S_ENDPGM", "S_NO_SUCH"), "known-bug"),
        (PASSING, "fail"),
        ("# RUN: no-such-tool\n" + BODY, "error"),
    ],
)
def test_xfail(run, text, verdict):
    assert verdicts(run("# XFAIL: *\n" + text)) == {"f": verdict}


@pytest.mark.parametrize("excuse", ["", "# XFAIL: *\n", "# KNOWN-BUG: llvm>=19: always\n"])
@pytest.mark.parametrize("negation", ["", "not "])
def test_nothing_masks_a_crash(run, crashing, excuse, negation):
    (result,) = run(excuse + PASSING.replace("llc", f"{negation}llc"), build=crashing)
    assert (result.verdict, rules(result)) == ("fail", ["crash"])


def test_a_mark_that_names_the_crash_excuses_it_and_wants_it(run, crashing):
    text = "# KNOWN-BUG: llvm: rule=crash why\n" + PASSING
    assert [result.verdict for result in run(text, build=crashing)] == ["known-bug"]
    assert [rules(result) for result in run(text)] == [["unexpected-pass"]]


def test_not_crash_wants_a_crash(run, crashing):
    text = PASSING.replace("llc", "not --crash llc")
    assert verdicts(run(text, build=crashing)) == {"f": "pass"}
    assert verdicts(run(text)) == {"f": "fail"}


def test_a_time_out_kills_the_whole_group(run, tmp_path):
    pid = tmp_path / "pid"
    text = f"# XFAIL: *\n# RUN: sh -c '(sleep 60 & echo $! > {pid}); sleep 60'\n" + PASSING
    late, following = run(text, config=Config(timeout=1.5))
    assert (late.verdict, following.verdict) == ("error", "pass")
    assert "timed out" in late.reason
    assert _ends(int(pid.read_text()))


def _ends(pid):
    for _ in range(100):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(("edit", "verdict"), [("s/v0/v2/", "pass"), ("/s_nop/d", "fail")])
def test_verify_judges_a_configured_tool(run, tmp_path, edit, verdict):
    write(tmp_path, {"tools/rewrite": f"#!/bin/sh\nsed '{edit}' \"$1\"\n"})
    (tmp_path / "tools/rewrite").chmod(0o755)
    config = Config(
        substitutions={"%stinkytofu-opt": "./tools/rewrite"}, file=tmp_path / "pyproject.toml"
    )
    text = "; RUN: %stinkytofu-opt %s\n; VERIFY: hazards\n" + ASSEMBLY
    assert verdicts(run(text, name="test.s", config=config)) == {"kernel": verdict}


def test_a_test_is_fitted_to_the_build_unless_that_is_off(run, pinned):
    text = RUN.replace("post-RA-hazard-rec", "prologepilog") + function("f", "CHECK: S_ENDPGM")
    (result,) = run(text, build=pinned(24))
    assert result.verdict == "pass"
    assert "prolog-epilog" in result.notes[0]
    assert run(text, build=pinned(24), config=Config(translate=False))[0].verdict != "pass"


def test_a_chosen_function_is_not_stopped_by_another(run):
    text = RUN + function("refused", "CHECK: x", body="S_NO_SUCH 0\n") + BODY
    assert verdicts(run(text)) == {"refused": "error", "f": "error"}
    assert verdicts(run(text, functions=("f",))) == {"f": "pass"}


def test_a_line_that_needs_a_skipped_ones_output_is_skipped(run):
    text = f"# RUN: %other-tool %s -o %t.mir\n# RUN: {LLC} %t.mir -o - | FileCheck %s\n" + PASSING
    assert [result.verdict for result in run(text)] == ["skipped", "skipped", "pass"]


@pytest.mark.parametrize(("joiner", "verdict"), [("||", "pass"), (";", "fail")])
def test_only_an_or_provides_for_a_crash(run, crashing, joiner, verdict):
    (result,) = run(f"# RUN: {LLC} %s -o - {joiner} true\n" + BODY, build=crashing)
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("said", "verdict", "rule"),
    [
        ("Running pass 'P' on function '@bad'", "fail", "crash"),
        ("*** Bad machine code: why ***\n- function:    bad", "known-bug", "verifier"),
    ],
)
def test_one_functions_crash_leaves_the_others_to_be_judged(
    run, pinned, tmp_path, said, verdict, rule
):
    crash = f'grep -q "^name: bad" "$4" && {{ echo "{said}" >&2; kill -ABRT $$; }}'
    prelude = f'case "$*" in *-run-pass=post-RA*) {crash};; esac'
    build = Build("crashing", wrapped_llc(tmp_path / "bin", pinned(22), prelude))
    checks = {"bad": "CHECK: S_NOP 3", "good": "CHECK: S_NOP 3", "wrong": "CHECK: S_NOP 7"}
    text = RUN + "".join(function(name, check, label=False) for name, check in checks.items())
    results = run(text.replace("bb.0:\n", "bb.0:\n    ; KNOWN-BUG: llvm: why\n", 1), build=build)
    assert verdicts(results) == {"bad": verdict, "good": "pass", "wrong": "fail"}
    assert rules(results[0]) == [rule]


def test_an_upper_case_suffix_that_llc_refuses_is_named(run):
    [result] = run(PASSING, name="test.MIR")
    assert (result.verdict, "ends in .mir, in lower case" in result.reason) == ("error", True)
