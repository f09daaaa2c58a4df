import pytest


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PYCHECK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
