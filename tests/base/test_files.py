from pathlib import Path

import pytest

from pycheck.base.errors import InputError
from pycheck.base.files import read_text, write_atomically
from pycheck.base.results import Verdict, exit_status


def test_a_bom_and_crlf_make_no_difference(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    assert read_text(tmp_path / "a") == "one\ntwo\n"


def test_stray_bytes_survive_a_rewrite(tmp_path):
    (tmp_path / "a").write_bytes(b"; caf\xe9\n")
    write_atomically(tmp_path / "a", read_text(tmp_path / "a"))
    assert (tmp_path / "a").read_bytes() == b"; caf\xe9\n"


def test_an_endless_device_is_refused(monkeypatch):
    monkeypatch.setattr("pycheck.base.files.MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_text(Path("/dev/zero"))


def test_utf16_is_named(tmp_path):
    (tmp_path / "a").write_text("s_nop 0", encoding="utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        read_text(tmp_path / "a")


def test_a_rewrite_keeps_the_mode_and_the_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o700)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o700,
    )
    assert sorted(tmp_path.iterdir()) == [link, real]


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        ("pass known-bug skipped", 0),
        ("pass inconclusive", 3),
        ("error inconclusive", 2),
        ("fail error", 1),
        ("skipped", 2),
        ("", 2),
    ],
)
def test_exit_status(verdicts, status):
    assert exit_status(dict.fromkeys(map(Verdict, verdicts.split()), 1)) == status
