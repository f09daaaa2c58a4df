import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.fake_llvm import (
    ALWAYS_PASSES,
    BACK_END,
    BROKEN_IN_24,
    FIXED_IN_24,
    RUN,
    Repo,
    enter_project,
    pycheck,
    using,
    wmma_test,
)

ADDED = "llvm/test/CodeGen/AMDGPU/added.mir"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    enter_project(tmp_path, monkeypatch)
    Path("suites/steady.mir").write_text(ALWAYS_PASSES)


@pytest.fixture
def repo(tmp_path, pinned):
    repo = Repo(tmp_path / "vendor", "external/llvm-project")
    repo.git("tag", "base", repo.commit(using(pinned(23))))
    return repo


def gate(*arguments):
    return pycheck("gate", "-j1", *arguments)


def gate_commits(repo, *arguments):
    return gate("--repo", repo.folder, "--base", "base", "--candidate", "base..HEAD", *arguments)


def test_a_known_bug_that_the_candidate_mends_is_accepted_in_every_format():
    Path("fix.mir").write_text(RUN + wmma_test(["KNOWN-BUG: llvm<24: no wait", "CHECK: V_NOP"]))
    outputs = ["--json", "g.json", "--junit", "g.xml", "--markdown", "g.md"]
    done = gate("--base", "23", "--candidate", "24", "--fixes", "fix.mir", *outputs)
    assert done.exit_code == 0, done.output
    report = json.loads(Path("g.json").read_text())
    assert report["gate"]["accepted"]
    verdicts = {r["build"]: r["verdict"] for r in report["results"] if r["file"] == "fix.mir"}
    assert verdicts == {"23": "fail", "24": "pass"}
    assert "Accepted" in Path("g.md").read_text()
    junit = ElementTree.parse("g.xml")
    assert junit.findall(".//testcase") and not junit.findall(".//failure")


def test_each_of_several_fix_tests_must_prove_something():
    Path("fix.mir").write_text(FIXED_IN_24)
    fixes = ["--fixes", "fix.mir", "suites/steady.mir"]
    done = gate("--base", "23", "--candidate", "24", *fixes, "--junit", "g.xml")
    assert done.exit_code == 1
    assert "steady.mir proves nothing" in done.output
    assert len(ElementTree.parse("g.xml").findall(".//failure")) == 1


def test_one_function_can_be_the_fix():
    never = wmma_test(["CHECK: S_SLEEP"], name="g")
    Path("fix.mir").write_text(FIXED_IN_24 + never)
    builds = ["--base", "23", "--candidate", "24"]
    assert gate(*builds, "--fixes", "fix.mir").exit_code == 1
    assert gate(*builds, "--fixes", "fix.mir::f").exit_code == 0
    assert "has no function ff" in gate(*builds, "--fixes", "fix.mir::ff").stderr


def test_python_tests_count_too():
    Path("suites/test_old.py").write_text(
        "def test_old(llvm):\n    assert llvm.version.major < 24\n"
    )
    done = gate("--base", "23", "--candidate", "24")
    assert done.exit_code == 1
    assert "test_old" in done.output


def test_a_gate_with_nothing_to_judge_could_not_run():
    Path("suites/steady.mir").write_text(RUN + "not: [mir")
    done = gate("--base", "23", "--candidate", "24")
    assert done.exit_code == 2
    assert "no test could be judged" in done.stderr


def test_added_tests_are_the_fixes_and_the_repository_is_left_alone(repo, pinned):
    repo.commit(using(pinned(24)) | {ADDED: FIXED_IN_24})
    repo.write({f"{BACK_END}/llc": "an edit in progress"})
    before = repo.state()
    done = gate_commits(repo)
    assert done.exit_code == 0, done.output
    assert ADDED in done.output
    assert repo.state() == before


def test_a_fix_that_breaks_something_else_is_rejected(repo, pinned):
    Path("suites/other.mir").write_text(BROKEN_IN_24)
    repo.commit(using(pinned(24)) | {ADDED: FIXED_IN_24})
    done = gate_commits(repo)
    assert done.exit_code == 1
    assert "1 case is worse" in done.output and "suites/other.mir::f" in done.output


def test_a_patch_series_applies_to_a_source_tree(repo, pinned, tmp_path):
    commits = [repo.commit({ADDED: FIXED_IN_24}), repo.commit(using(pinned(24)))]
    patches = [repo.patch(one, tmp_path / f"{n}.patch") for n, one in enumerate(commits)]
    repo.git("checkout", "-q", "base")
    assert gate("--base", repo.folder, "--patch", *patches).exit_code == 0
    assert gate("--base", repo.folder, "--patch", patches[0]).exit_code == 1


def test_a_patch_that_does_nothing_is_rejected(repo):
    repo.commit({f"{BACK_END}/notes.txt": "words"})
    done = gate_commits(repo)
    assert done.exit_code == 1
    assert "prove nothing" in done.output


def test_check_lines_rewritten_to_hide_a_fault_are_called_out_and_judged(repo, pinned):
    repo.git("tag", "-f", "base", repo.commit(using(pinned(24)) | {ADDED: FIXED_IN_24}))
    repo.commit(using(pinned(23)) | {ADDED: BROKEN_IN_24})
    done = gate_commits(repo, "--json", "g.json")
    assert done.exit_code == 1
    assert f"CHECK lines rewritten in {ADDED}" in done.output
    assert "-    ; CHECK: V_NOP" in done.output
    assert "fail: wmma-" in done.output


def test_rewritten_check_lines_prove_a_fix_if_the_checkers_agree(repo, pinned):
    repo.git("tag", "-f", "base", repo.commit({ADDED: BROKEN_IN_24}))
    repo.commit(using(pinned(24)) | {ADDED: FIXED_IN_24})
    done = gate_commits(repo)
    assert done.exit_code == 0, done.output
    assert "CHECK lines rewritten" in done.output


def test_functions_added_to_an_old_test_are_the_fix_and_removed_ones_go_unchecked(repo, pinned):
    repo.git("tag", "-f", "base", repo.commit({ADDED: ALWAYS_PASSES}))
    new = wmma_test(["CHECK: V_NOP"], name="g")
    repo.commit(using(pinned(24)) | {ADDED: ALWAYS_PASSES + new})
    assert gate_commits(repo).exit_code == 0
    repo.commit({ADDED: RUN + new})
    done = gate_commits(repo)
    assert done.exit_code == 1
    assert "not run" in done.output


def test_a_patch_that_does_not_apply_shows_the_hunk_and_what_it_needs(repo, tmp_path):
    file = f"{BACK_END}/Frame.cpp"
    repo.git("tag", "-f", "base", repo.commit({file: "one();\ntwo();\n"}))
    repo.commit({file: "one();\ntwo(x[0]);\n"}, "Pass x")
    repo.commit({f"{BACK_END}/Other.cpp": "two(x[0]);\n"}, "Unrelated")
    patch = repo.patch(repo.commit({file: "one();\ntwo(x[1]);\n"}, "Fix"), tmp_path / "f.patch")
    done = gate("--repo", repo.folder, "--base", "base", "--patch", patch)
    assert done.exit_code == 2
    assert "@@ -1,2 +1,2 @@\n one();\n-two(x[0]);" in done.stderr
    assert done.stderr.partition("oldest first:")[2].split()[1:] == ["Pass", "x"]


def test_a_candidate_that_does_not_build_could_not_run(repo):
    repo.commit({"broken": ""})
    done = gate_commits(repo)
    assert done.exit_code == 2
    assert "does not build" in done.stderr


def test_patches_need_a_base_with_source(repo, tmp_path):
    patch = repo.patch(repo.commit({ADDED: FIXED_IN_24}), tmp_path / "f.patch")
    done = gate("--base", "23", "--patch", patch)
    assert done.exit_code == 2
    assert "--source" in done.stderr
