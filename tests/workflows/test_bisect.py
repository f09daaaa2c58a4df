import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pycheck.workflows.bisect.commits import CommitBisection
from tests.fake_llvm import (
    ALWAYS_PASSES,
    BACK_END,
    FIXED_IN_24,
    RUN,
    Repo,
    enter_project,
    pycheck,
    using,
    wmma_test,
)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    enter_project(tmp_path, monkeypatch)
    Path("t.mir").write_text(FIXED_IN_24)


@pytest.fixture
def repo(tmp_path, pinned):
    """It starts where t.mir passes."""
    repo = Repo(tmp_path / "llvm")
    repo.git("tag", "start", repo.commit(using(pinned(24))))
    return repo


def pad(repo, count, folder=BACK_END):
    return [repo.commit({f"{folder}/pad": repo.git("rev-parse", "HEAD")}) for _ in range(count)]


def bisect(*arguments, status=0):
    done = pycheck("bisect", *arguments, "--json", "b.json")
    assert done.exit_code == status, done.output
    return json.loads(Path("b.json").read_text())["boundary"], done.stdout


def over(repo, *arguments, **options):
    return bisect("t.mir", "--repo", repo.folder, "--commits", "start..main", *arguments, **options)


def test_the_fix_is_found_among_pins_of_which_the_oldest_cannot_run_the_test():
    found, report = bisect("t.mir", *(f"--llvm={major}" for major in (20, 22, 23, 24)))
    assert (found["before"], found["after"], found["change"]) == ("23", ["24"], "fix")
    before, _, after = report.partition("Output before")[2].partition("Output after")
    assert "V_NOP" not in before and "V_NOP" in after
    assert (
        bisect(*shlex.split(report.partition("To reproduce\n")[2].splitlines()[0])[2:])[0] == found
    )


def test_ends_that_agree_give_no_boundary():
    Path("t.mir").write_text(ALWAYS_PASSES)
    assert bisect("t.mir", "--llvm=23", "--llvm=24", status=1)[0] is None


def test_one_function_or_one_rule_can_be_followed():
    mended = wmma_test(["VERIFY: hazards", "CHECK: S_SLEEP"])
    Path("t.mir").write_text(RUN + mended + wmma_test(["CHECK-NOT: V_NOP"], name="g"))
    builds = ("--llvm=23", "--llvm=24")
    assert bisect("t.mir::g", *builds)[0]["change"] == "break"
    bisect("t.mir", "--function=f", *builds, status=1)
    results = json.loads(Path("b.json").read_text())["results"]
    [rule] = {f["rule"] for f in results[0]["findings"]} - {"filecheck"}
    assert bisect("t.mir", f"--rule={rule}", *builds)[0]["change"] == "fix"


def test_a_break_is_found_past_commits_that_do_not_build(repo, pinned):
    pad(repo, 2)
    repo.commit({"broken": ""})
    pad(repo, 2)
    before = repo.commit({"broken": None})
    culprit = repo.commit(using(pinned(23)), "Plant the bug")
    pad(repo, 1)
    state = repo.state()
    found, report = over(repo)
    assert (found["before"], found["after"]) == (before, [culprit])
    assert "Plant the bug" in report and "skipped, does not build" in report
    assert repo.state() == state


def test_commits_that_cannot_run_it_or_fail_in_another_way_stay_suspects(repo, pinned, tmp_path):
    crashing = tmp_path / "crashing"
    crashing.write_text(
        f'#!/bin/sh\ncase "$*" in *hazard-rec*t.mir*) kill -SEGV $$;; esac\n'
        f'exec {pinned(24).tool("llc")} "$@"\n'
    )
    crashing.chmod(0o755)
    llcs = (pinned(20).tool("llc"), crashing, "/no/such/llc", pinned(23).tool("llc"))
    suspects = [repo.commit({f"{BACK_END}/llc": llc}) for llc in llcs]
    assert over(repo)[0]["after"] == suspects


def test_a_culprit_outside_the_back_end_and_on_a_merged_branch_is_found(repo, pinned):
    repo.git("checkout", "-q", "-b", "side")
    culprit = repo.commit({"llvm/lib/CodeGen/llc": pinned(23).tool("llc")})
    pad(repo, 1, "llvm/lib/IR")
    repo.git("checkout", "-q", "main")
    pad(repo, 3)
    repo.git("merge", "-q", "--no-edit", "side")
    assert over(repo)[0]["after"] == [culprit]


def test_a_good_commit_on_a_release_branch_finds_the_backport_there(repo, pinned):
    repo.commit(using(pinned(23)))
    repo.git("checkout", "-q", "-b", "release")
    backport = repo.commit(using(pinned(24)))
    pad(repo, 1)
    repo.git("checkout", "-q", "main")
    pad(repo, 1)
    found, _ = bisect("t.mir", "--repo", repo.folder, "--good=release", "--bad=main")
    assert (found["after"], found["change"]) == ([backport], "fix")


def test_pins_narrow_the_range(repo, pinned):
    repo.git("tag", "-f", "start", repo.commit(using(pinned(23))))
    repo.git("tag", f"llvmorg-{pinned(23).version}", pad(repo, 14)[-1])
    fix = repo.commit(using(pinned(24)))
    assert over(repo, "--llvm=23")[0]["after"] == [fix]
    assert len(Path("built").read_text().splitlines()) == 3


def test_an_interrupted_bisection_takes_no_step_twice(repo, pinned, monkeypatch):
    pad(repo, 3)
    culprit = repo.commit(using(pinned(23)))
    taken, step = [], CommitBisection.step

    def interrupted(self, commit):
        taken.append(commit)
        if len(taken) == 4:
            raise KeyboardInterrupt
        return step(self, commit)

    monkeypatch.setattr(CommitBisection, "step", interrupted)
    assert (
        pycheck("bisect", "t.mir", "--repo", repo.folder, "--commits=start..main").exit_code == 130
    )
    assert over(repo)[0]["after"] == [culprit]
    assert taken[4:] == taken[3:4]


def test_an_end_that_does_not_build_is_an_error(repo):
    repo.commit({"broken": ""})
    done = pycheck("bisect", "t.mir", "--repo", repo.folder, "--commits=start..main")
    assert done.exit_code == 2
    assert "does not build" in done.stderr


def test_it_serves_git_bisect_run(repo, pinned, tmp_path, monkeypatch):
    repo.commit({"broken": ""})
    repo.commit({"broken": None})
    culprit = repo.commit(using(pinned(23)))
    pad(repo, 1)
    monkeypatch.setenv("PYCHECK_HOME", str(tmp_path / "home"))
    repo.git("bisect", "start", "main", "start")
    script = [sys.executable, "-m", "pycheck", "bisect", tmp_path / "t.mir", "--step"]
    subprocess.run(["git", "bisect", "run", *script], cwd=repo.folder, check=True)
    assert repo.git("rev-parse", "refs/bisect/bad") == culprit


def test_the_statuses_of_a_step(repo, pinned):
    def status(*arguments):
        return pycheck("bisect", *arguments, "--step", "--repo", repo.folder).exit_code

    assert status("t.mir") == 0
    repo.commit(using(pinned(23)))
    assert (status("t.mir"), status("t.mir", "--find=fix")) == (1, 0)
    repo.commit({"broken": ""})
    assert status("t.mir") == 125
    assert status("missing.mir") == status("t.mir", "--no-such-flag") == 255
