import json
from pathlib import Path

import pytest

from pycheck.base.config import Config
from pycheck.llvm.pins.catalogue import find_pin


@pytest.mark.parametrize(
    ("spec", "name"),
    [("22.1.2", "22.1.2"), ("22", "22.1.8"), ("22.1", "22.1.8"), ("llvm-24", "24"),
     ("LLVM23", "23.1.4"), ("2", None), ("22.1.3", None), ("llvm", None)],
)  # fmt: skip
def test_short_names(tarball_pin, spec, name):
    tarball_pin("22.1.9-patched")
    assert getattr(find_pin(spec, Config()), "name", None) == name


def test_list_gives_each_shipped_pin_a_purpose(pins):
    pins("list", "--json", "pins.json")
    rows = json.loads(Path("pins.json").read_text())["pins"]
    assert [row["name"] for row in rows if row["default"]] == ["22.1.8", "23.1.4", "24"]
    assert len(rows) == 7
    assert all(row["purpose"] and row["state"] == "not installed" for row in rows)


def test_an_unknown_name_stops_the_command_before_any_download(pins, server):
    assert "did you mean '23.1.4'?" in pins("install", "22", "23.1.5", status=2)
    assert server.requests == []


def test_a_name_that_is_also_a_build_folder_is_refused(pins, server):
    Path("llvm-23").mkdir()
    Path("llvm-23/llc").write_bytes(server.llc("23.1.0"))
    Path("llvm-23/llc").chmod(0o755)
    assert "both a pin and a folder" in pins("install", "llvm-23", status=2)
    assert "LLVM 23.1.0" in pins("install", "./llvm-23")


def test_a_pin_saved_on_windows_is_read(tarball_pin, pins):
    tarball_pin()
    pin = Path("llvm-pins/mine.yaml")
    pin.write_text("# größer\n" + pin.read_text().strip(), encoding="utf-8-sig", newline="\r\n")
    assert "LLVM 25.1.0" in pins("install", str(pin))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a pin"),
        ("format: 2\nprovider: local", "needs 'format: 1'"),
        ("format: 1\nprovider: [", "malformed YAML"),
        ("format: 1\nprovider: brew", "must be one of apt, conda"),
        ("format: 1\nprovider: local\npaht: x", "bad.yaml:3: unknown key 'paht'"),
        ("format: 1\nprovider: tarball\nurl: x\nsha256: abc", "bad.yaml:4:"),
        ("format: 1\nprovider: conda\nversion: 18", "has no lock"),
    ],
)
def test_a_bad_pin_is_an_error_that_hides_no_other(pins, text, message):
    Path("llvm-pins/bad.yaml").write_text(text)
    assert message in pins("install", "bad", status=2)
    assert "23.1.4" in pins("list", status=2)
