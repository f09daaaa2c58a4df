import pytest
import yaml

from pycheck.base.config import Config
from pycheck.base.errors import InputError
from pycheck.llvm.builds import resolve_builds
from tests.fake_llvm import BACK_END, BUILD_COMMAND, Repo


@pytest.fixture
def resolve(tmp_path):
    def run(name, **keys):
        (tmp_path / "llvm-pins").mkdir(exist_ok=True)
        pin = {"format": 1, "provider": "source", "command": BUILD_COMMAND, **keys}
        (tmp_path / f"llvm-pins/{name}.yaml").write_text(yaml.safe_dump(pin))
        return resolve_builds([name], Config(file=tmp_path / "pyproject.toml"))[0]

    return run


def version(folder, major):
    llc = folder / f"llc{major}"
    llc.write_text(f"#!/bin/sh\necho 'LLVM version {major}.0.0git\n    amdgcn - GPUs'\n")
    llc.chmod(0o755)
    return {f"{BACK_END}/llc": llc}


def test_a_commit_a_remote_a_tree_and_a_patched_pin(resolve, tmp_path):
    repo = Repo(tmp_path / "vendor", "llvm-project")
    first, second = (repo.commit(version(tmp_path, major)) for major in (30, 31))
    repo.write(version(tmp_path, 32))
    old = resolve("old", repository="../vendor", commit=first)
    assert (old.version.major, old.commit, old.date is not None) == (30, first, True)
    assert resolve("far", repository=repo.folder.as_uri(), commit="main").commit == second
    assert resolve("tree", tree="../vendor").version.major == 32
    repo.patch(second, tmp_path / "fix.patch")
    assert resolve("mended", base="old", patches=["../fix.patch"]).version.major == 31


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "give one of"),
        ({"repository": "."}, "go together"),
        ({"base": "pin"}, "its own base"),
        ({"base": "21"}, "without its source"),
        ({"base": "nothing"}, "is not a pin"),
        ({"tree": "."}, "not LLVM's source"),
    ],
)
def test_a_wrong_pin_is_refused(resolve, keys, message):
    with pytest.raises(InputError, match=message):
        resolve("pin", **keys)
