"""The templates are valid, and their commands gate a real pull request."""

import os
import string
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.fake_llvm import ALWAYS_PASSES, FIXED_IN_24, Repo, enter_project, using

TEMPLATES = Path(__file__).parents[1] / "ci"


@pytest.mark.parametrize(
    ("name", "schema"), [("github-actions", "github-workflows"), ("gitlab-ci", "gitlab-ci")]
)
def test_a_template_keeps_to_its_schema(name, schema):
    lint = [sys.executable, "-m", "check_jsonschema", f"--builtin-schema=vendor.{schema}"]
    subprocess.run([*lint, TEMPLATES / f"{name}.yml"], check=True)


@pytest.fixture
def pull_request(tmp_path, monkeypatch, pinned):
    """Its base and head. The installers are stubs, since all that they install is here."""
    repo = Repo(tmp_path, "external/llvm-project")
    base = repo.commit(using(pinned(23)))
    head = repo.commit(using(pinned(24)) | {"llvm/test/CodeGen/AMDGPU/new.mir": FIXED_IN_24})
    enter_project(tmp_path, monkeypatch)
    Path("suites/steady.mir").write_text(ALWAYS_PASSES)
    Path("bin").mkdir()
    stubs = dict.fromkeys(("sudo", "apt-get", "pip"), ":")
    for name, body in (stubs | {"pycheck": f'exec "{sys.executable}" -m pycheck "$@"'}).items():
        Path("bin", name).write_text(f"#!/bin/sh\n{body}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYCHECK_HOME", str(tmp_path / "home"))
    return base, head


def run(script, variables):
    subprocess.run(["bash", "-euc", script], env=os.environ | variables, check=True)


def test_the_github_workflow_accepts_a_backport(pull_request):
    text = (TEMPLATES / "github-actions.yml").read_text()
    for side, commit in zip(("base", "head"), pull_request, strict=True):
        text = text.replace(f"${{{{ github.event.pull_request.{side}.sha }}}}", f"'{commit}'")
    workflow = yaml.safe_load(text)
    for step in workflow["jobs"]["gate"]["steps"]:
        variables = workflow["env"] | step.get("env", {}) | {"GITHUB_STEP_SUMMARY": "summary.md"}
        run(step.get("run", ":"), variables)
    assert "Accepted" in Path("summary.md").read_text()
    assert Path("gate.xml").exists()


def test_the_gitlab_job_accepts_a_backport(pull_request):
    job = yaml.safe_load((TEMPLATES / "gitlab-ci.yml").read_text())["pycheck-gate"]
    given = dict(
        zip(("CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_COMMIT_SHA"), pull_request, strict=True)
    )
    for name, value in job["variables"].items():
        given[name] = string.Template(value).substitute(CI_PROJECT_DIR=Path.cwd())
    run("\n".join(job["before_script"] + job["script"]), given)
    assert "Accepted" in Path("gate.md").read_text()
    artifacts = job["artifacts"]
    assert all(Path(path).exists() for path in (*artifacts["paths"], artifacts["reports"]["junit"]))
