import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from pycheck.base.config import load_config
from pycheck.cli.main import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(*arguments):
    return CliRunner().invoke(main, ["init", *arguments], catch_exceptions=False)


def test_a_new_project_passes_and_can_fail():
    assert "cd 'my tests' && pycheck run" in init("my tests", "--llvm", "23").output
    run = [sys.executable, "-m", "pycheck", "run", "--no-cache"]
    assert subprocess.run(run, cwd="my tests").returncode == 0
    test = Path("my tests/suites/first_test.mir")
    test.write_text(test.read_text().replace(">= 5", ">= 6"))
    assert subprocess.run(run, cwd="my tests").returncode == 1


def test_what_is_there_is_kept():
    before = b'\xef\xbb\xbf[project]\r\nname = "mine"'
    Path("pyproject.toml").write_bytes(before)
    init()
    assert Path("pyproject.toml").read_bytes().startswith(before + b"\r\n")
    assert load_config().llvm == ("22.1.8", "23.1.4", "24")
    Path("suites/first_test.mir").write_text("mine")
    assert "wrote" not in init().output
    assert Path("suites/first_test.mir").read_text() == "mine"
    assert init("--llvm", "23").exit_code == 2


def test_a_build_folder_is_found_from_the_project(pinned, tmp_path):
    Path("build").symlink_to(pinned(21).bin)
    init("project", "--llvm", "build")
    assert load_config(tmp_path / "project").llvm == (str(pinned(21).bin),)


@pytest.mark.parametrize(("text", "flags"), [("tool = {}", []), ("[", []), ("", ["--llvm", "99"])])
def test_a_failure_writes_nothing(text, flags):
    Path("pyproject.toml").write_text(text)
    assert init(*flags).exit_code == 2
    assert [path.read_text() for path in Path().iterdir()] == [text]
