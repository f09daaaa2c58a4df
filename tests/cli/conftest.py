import json
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from pycheck.cli.main import main


@dataclass
class Outcome:
    status: int
    text: str
    report: dict

    @property
    def verdicts(self):
        return {result["function"]: result["verdict"] for result in self.report["results"]}

    @property
    def rules(self):
        return {item["rule"] for result in self.report["results"] for item in result["findings"]}


@pytest.fixture
def pycheck(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and reads its JSON report."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        argv = [*map(str, words), "-j1", "--json", str(report)]
        done = CliRunner().invoke(main, argv, catch_exceptions=False)
        written = json.loads(report.read_text()) if report.exists() else {}
        return Outcome(done.exit_code, done.output, written)

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return name

    return write_file
