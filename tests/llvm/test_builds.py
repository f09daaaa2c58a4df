import pickle
import shutil
from pathlib import Path

import pytest

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.llvm import builds
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.fingerprints import program_fingerprint


def fake_build(folder, banner, targets="amdgcn"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "llc").write_text(f"#!/bin/sh\nprintf '{banner}\\n    {targets} - x\\n'\n")
    (folder / "llc").chmod(0o755)


@pytest.mark.parametrize(
    ("major", "version", "has_gfx950", "has_gfx1250"),
    [(19, "19.1.7", False, False), (20, "20.1.8", True, False), (21, "21.1.8", True, True),
     (22, "22.1.8", True, True), (23, "23.1.4", True, True),
     (24, "24.0.0.dev20261025", True, True)],
)  # fmt: skip
def test_each_pin_says_what_it_is(pinned, major, version, has_gfx950, has_gfx1250):
    build = pickle.loads(pickle.dumps(pinned(major)))
    assert str(build.version) == version
    assert not build.assertions
    assert ("gfx950" in build.processors) == has_gfx950
    assert ("gfx1250" in build.processors) == has_gfx1250
    assert "wavefrontsize32" in build.features - build.processors
    assert ("si-post-ra-16bit-mov-folding" in build.passes) == (major == 24)
    assert "machineverifier" in build.passes
    assert "si-insert-waitcnts" in list(build.passes)


def test_a_warm_start_runs_no_tool(pinned, monkeypatch):
    processors = pinned(23).processors
    monkeypatch.setattr(builds, "run_tool", None)
    assert resolve_builds(["23"], Config())[0].processors == processors


@pytest.mark.parametrize("place", [".", "bin", "build/bin", "lib/llvm/bin"])
def test_local_folders(tmp_path, place):
    banner = "AMD LLVM version 20.0.0git\\n  Optimized build with assertions."
    fake_build(tmp_path / place, banner)
    [build] = resolve_builds([str(tmp_path)], Config())
    assert (build.name, str(build.version)) == (str(tmp_path), "20.0.0.dev0")
    assert (build.date, build.assertions, build.fingerprint) == (None, True, None)
    with pytest.raises(PycheckError, match="has no FileCheck"):
        build.tool("FileCheck")


def test_configured_folders_start_at_the_project_and_take_their_fixes(tmp_path):
    for name in ("a", "b"):
        fake_build(tmp_path / name, "LLVM version 22.1.0")
    config = Config(llvm=("a", "b"), fixed={"b": ("bug",)}, file=tmp_path / "pyproject.toml")
    assert [build.fixed for build in resolve_builds([], config)] == [set(), {"bug"}]


@pytest.mark.parametrize(
    ("banner", "targets", "message"),
    [("LLVM version 22.1.0", "x86", "without the AMDGPU"), ("hello", "x", "not give an LLVM")],
)
def test_an_unfit_llc_is_refused(tmp_path, banner, targets, message):
    fake_build(tmp_path, banner, targets)
    with pytest.raises(PycheckError, match=message):
        resolve_builds([str(tmp_path)], Config())


def test_the_fingerprint_follows_content_and_libraries(pinned, tmp_path, monkeypatch):
    real = pinned(21).bin.parent
    monkeypatch.setenv("PYCHECK_HOME", str(tmp_path / "cache"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").mkdir()
    llc = Path(shutil.copy(real / "bin/llc", tmp_path / "bin"))
    for library in real.glob("lib/*.so*"):
        (tmp_path / "lib" / library.name).symlink_to(library)
    first = program_fingerprint(llc)
    assert first == program_fingerprint(real / "bin/llc")

    zlib = tmp_path / "lib/libz.so.1"
    content = zlib.read_bytes()
    zlib.unlink()
    zlib.write_bytes(content + b"\0")
    second = program_fingerprint(llc)
    llc.write_bytes(llc.read_bytes() + b"\0")
    assert len({first, second, program_fingerprint(llc)}) == 3
