import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.suite.runner.samples import write


@dataclass
class Project:
    """A sample project, and the programs that its user would run in it."""

    root: Path
    env: dict[str, str]

    def write(self, files):
        write(self.root, files)

    def start(self, *words):
        command = [sys.executable, "-m", *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.root, env=self.env, text=True, **pipes)

    def call(self, *words):
        with self.start(*words) as process:
            said, _ = process.communicate()
        return process.returncode, said

    def run(self, *words):
        return self.call("pycheck", "run", "--llvm=22", "--json=out.json", *words)

    def pytest(self, *words):
        return self.call("pytest", "-p", "no:hypothesispytest", *words)

    def verdicts(self, name="out.json"):
        results = json.loads((self.root / name).read_text())["results"]
        return [(Path(r["file"]).name, r["function"], r["verdict"]) for r in results]


@pytest.fixture
def project(tmp_path, pinned):
    pinned(22), pinned(23)
    (tmp_path / "project").mkdir()
    return Project(
        tmp_path / "project", os.environ | {"PYCHECK_CACHE_DIR": str(tmp_path / "cache")}
    )
