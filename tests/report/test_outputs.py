import json
import sys

import pytest

from pycheck.base.errors import PycheckError
from pycheck.report.outputs import OUTPUTS, check_outputs, terminal_stream, write_outputs


def test_every_format_is_written(report, tmp_path, capsys):
    choices = {output.name: output.is_flag or tmp_path / "new" / output.name for output in OUTPUTS}
    write_outputs(report, choices)
    written = [path.read_text() for path in (tmp_path / "new").iterdir()]
    assert len(written) == len(OUTPUTS) - 1
    assert all("wmma-c-read" in text for text in [*written, capsys.readouterr().out])


def test_a_format_on_standard_output_has_it_alone(report, capsys):
    assert terminal_stream({"json": "r.json", "annotations": True}) is sys.stdout
    assert terminal_stream({"json": "-"}) is sys.stderr
    write_outputs(report, {"json": "-"})
    assert json.loads(capsys.readouterr().out)["summary"]["fail"] == 3


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"json": "kernel.S"}, "is named like an input"),
        ({"html": "."}, "is a folder"),
        ({"json": "r", "sarif": "./r"}, "both write to"),
        ({"json": "-", "annotations": True}, "both write to"),
    ],
)
def test_destinations_that_would_lose_something_are_refused(choices, message):
    with pytest.raises(PycheckError, match=message):
        check_outputs(choices)


def test_one_failed_write_does_not_stop_the_others(report, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(PycheckError, match="cannot be written"):
        write_outputs(report, {"json": tmp_path / "file/r.json", "junit": tmp_path / "r.xml"})
    assert (tmp_path / "r.xml").exists()
