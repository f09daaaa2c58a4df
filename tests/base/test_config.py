import pytest

from pycheck.base.config import load_config, results_cache, user_cache
from pycheck.base.errors import InputError


def test_the_nearest_table_is_found_past_other_projects(tmp_path):
    inner = tmp_path / "vendored"
    inner.mkdir()
    (inner / "pyproject.toml").write_text("[tool.other]\n")
    assert load_config(inner).file is None
    text = '[tool.pycheck]\nllvm = ["23"]\ntimeout = 5\nwaits.volatile = "device"'
    (tmp_path / "pyproject.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    config = load_config(inner)
    assert (config.root, config.llvm, config.timeout) == (tmp_path, ("23",), 5)
    assert config.waits.volatile == "device"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timeuot = 5", r":2: unknown key 'timeuot' .* did you mean 'timeout'"),
        ("pin_folders = []", "did you mean 'pin-folders'"),
        ("[tool.pycheck.waits]\nvolatil = 'x'", r":3: .* did you mean 'volatile'"),
        ("[tool.pycheck.waits]\nreplay = 'x'", r":3: .*`waits.replay`"),
        ("mirrors.debain = 'x'", "Invalid enum value 'debain'"),
        ("timeout = 0", ":2: .*> 0"),
        ("llvm = '23'", ":2: .*Expected `array`"),
        ("file = 'x'", "unknown key 'file'"),
        ("llvm = [", "is not valid TOML"),
    ],
)
def test_mistakes_are_errors(tmp_path, text, message):
    (tmp_path / "pyproject.toml").write_text(f"[tool.pycheck]\n{text}")
    with pytest.raises(InputError, match=message):
        load_config(tmp_path)


def test_moving_the_results_leaves_the_builds(tmp_path, monkeypatch):
    home = user_cache()
    monkeypatch.setenv("PYCHECK_CACHE_DIR", str(tmp_path))
    assert (results_cache(), user_cache()) == (tmp_path, home)
