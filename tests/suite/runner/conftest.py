import pytest

from pycheck.suite.options import RunOptions
from pycheck.suite.runner import run_test
from tests.suite.runner.samples import write


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYCHECK_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run(tmp_path, pinned):
    """Writes a test and runs it, on LLVM 22 unless told otherwise."""

    def run(text, name="test.mir", build=None, **options):
        write(tmp_path, {name: text})
        return run_test(tmp_path / name, build or pinned(22), RunOptions(**options))

    return run
