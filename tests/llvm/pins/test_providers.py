import base64
import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from pycheck.base.config import Config, shipped
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.pins import mirrors
from pycheck.llvm.pins.store import stored_folders
from pycheck.llvm.process import Completed

SNAPSHOT = "25~++20270301101010+abcdef123456-1"


@pytest.fixture
def debian(server):
    def publish(version=SNAPSHOT, number="25"):
        llvm = {
            f"usr/lib/llvm-{number}/bin/llc": server.llc(f"{number}.0.0"),
            f"usr/bin/llc-{number}": f"/usr/lib/llvm-{number}/bin/llc",
        }
        depends = "libllvm, python3, libold | libz (>= 2), libxml"
        packages = {
            (f"llvm-{number}", version, depends): llvm,
            (f"llvm-{number}-tools", version, ""): {},
            ("libllvm", version, "libxml (>= 3)"): {"usr/lib/libLLVM.so": b""},
            ("libz", "9", ""): {},
            ("libxml", "3", ""): {},
            ("python3", "3", ""): {},
        }
        for suite in ("sid", "experimental"):
            server.publish_suite("debian", suite, packages)
        stable = {("libz", "2", ""): {}, ("libxml", "2", ""): {}, ("libllvm", "1", ""): {}}
        for suite in ("trixie", "trixie-backports"):
            server.publish_suite("debian", suite, stable)

    publish()
    return publish


@pytest.fixture
def locked(debian, pins):
    """A Debian pin that is locked and not installed."""
    settings = ["repository=debian sid main", "packages=llvm-25", "libraries=debian trixie main"]
    pins("add", "next", "apt", "version=25", *settings)
    pins("prune", "--all")
    return json.loads(Path("llvm-pins/next.lock").read_text())["files"]


def test_the_lock_holds_the_libraries_from_the_first_suite_that_will_do(locked):
    versions = {file["package"]: file["version"] for file in locked}
    assert versions == {"llvm-25": SNAPSHOT, "libllvm": SNAPSHOT, "libz": "2", "libxml": "3"}
    assert "127.0.0.1" not in Path("llvm-pins/next.lock").read_text()


def test_a_snapshot_knows_its_date_and_commit(locked):
    [build] = resolve_builds(["next"], Config())
    assert (str(build.version), build.commit) == ("25.0.0.dev20270301", "abcdef123456")


def test_dropped_files_come_from_the_snapshot_archive(locked, server, pins):
    server.files = {
        f"/debian-snapshot/file/{hashlib.sha1(content).hexdigest()}": content
        for content in server.files.values()
    }
    assert "LLVM 25.0.0" in pins("install", "next")


def test_a_vanished_file_is_named_and_no_other_build_is_taken(locked, debian, server, pins):
    server.files.clear()
    debian("25~++20270401101010+fedcba654321-1")
    message = pins("install", "next", status=2)
    assert "has vanished" in message
    assert "pycheck pins update next" in message
    assert stored_folders() == []
    assert f"llvm-25: {SNAPSHOT} -> 25~++20270401" in pins("update", "next")
    assert "commit fedcba654321" in pins("install", "next")


def test_update_keeps_to_the_version_of_the_pin(locked, debian, pins):
    debian("250.1.0-1")
    assert "it has 250.1.0-1" in pins("update", "next", status=2)
    assert json.loads(Path("llvm-pins/next.lock").read_text())["files"] == locked


def test_an_edited_pin_must_be_locked_again(locked, pins):
    pin = Path("llvm-pins/next.yaml")
    pin.write_text(pin.read_text() + "purpose: harmless\nfixed: [a-bug]\n")
    assert resolve_builds(["next"], Config())[0].fixed == {"a-bug"}
    pin.write_text(pin.read_text().replace("'25'", "'26'"))
    assert "has changed since it was locked" in pins("install", "next", status=2)


def test_updating_a_shipped_pin_writes_into_the_project(debian, pins):
    before = (shipped("llvm-pins") / "24.lock").read_text()
    debian("24~++20270101000000+abcdef123456-1", "24")
    pins("update", "24")
    assert (shipped("llvm-pins") / "24.lock").read_text() == before
    assert "24.0.0.dev20270101" in pins("install", "24")


def test_any_apt_repository_goes_by_its_url(debian, server, pins):
    source = f"repository={server.url}/debian sid main"
    assert "LLVM 25.0.0" in pins("add", "theirs", "apt", source, "packages=llvm-25")


def test_a_mirrors_password_is_sent_and_never_shown(locked, server, pins, monkeypatch):
    mirror = server.url.replace("://", "://me:secret@")
    monkeypatch.setenv("PYCHECK_MIRROR_DEBIAN", f"{mirror}/debian")
    pins("install", "next")
    assert server.authorization == f"Basic {base64.b64encode(b'me:secret').decode()}"
    pins("prune", "next")
    server.files.clear()
    assert "secret" not in pins("install", "next", status=2) + pins("update", "next", status=2)


def test_a_failed_add_leaves_nothing(debian, pins):
    settings = ["repository=debian sid main", "packages=llvm-99"]
    assert "has no llvm-99" in pins("add", "next", "apt", *settings, status=2)
    assert not any(Path("llvm-pins").iterdir())


@pytest.mark.parametrize(
    ("system", "expected"),
    [("debian", {"debian": "http://near/debian", "debian-security": "http://far/debian-security"}),
     ("ubuntu", {})],
)  # fmt: skip
def test_the_machines_mirror_is_used_only_if_it_is_debians(monkeypatch, system, expected):
    sources = (
        "http://vendor/apt/ trixie\nhttp://near/debian/ trixie\n"
        "http://far/debian-security/ trixie-security\n"
    )
    release = {"ID": system, "VERSION_CODENAME": "trixie"}
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: release)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(mirrors, "run_tool", lambda *_, **__: Completed(0, sources, ""))
    assert mirrors.machine_mirrors.__wrapped__() == expected


def test_conda_packages_are_solved_locked_and_installed(server, pins):
    packages = {}
    for name, version, depends in [("llvm-tools", "18.1.8", ["libllvm 18.*"]),
                                   ("llvm-tools", "19.1.0", []),
                                   ("libllvm", "18.1.8", [])]:  # fmt: skip
        content = server.tar({f"bin/{'llc' if 'tools' in name else name}": server.llc(version)})
        file = f"{name}-{version}-0.tar.bz2"
        server.files[f"/conda-forge/linux-64/{file}"] = content
        packages[file] = {
            "name": name, "version": version, "build": "0", "build_number": 0, "depends": depends,
            "subdir": "linux-64", "sha256": hashlib.sha256(content).hexdigest(),
        }  # fmt: skip
    for subdir, listed in (("linux-64", packages), ("noarch", {})):
        repodata = json.dumps({"packages": listed}).encode()
        server.files[f"/conda-forge/{subdir}/repodata.json"] = repodata
    assert "LLVM 18.1.8" in pins("add", "18.1.8", "conda", "version=18.1.8")
    assert Path(pins("path", "18", "libllvm").strip()).exists()
    assert "cannot be locked" in pins("add", "17", "conda", "version=17", status=2)


def test_a_local_pin_keeps_its_path_relative_to_itself(server, pins, project, monkeypatch):
    llc = project / "build/bin/llc"
    llc.parent.mkdir(parents=True)
    llc.write_bytes(server.llc("22.0.0git"))
    llc.chmod(0o755)
    assert "LLVM 22.0.0.dev0" in pins("add", "fork", "local", "path=build")
    (project / "pyproject.toml").write_text("[tool.pycheck]\n")
    monkeypatch.chdir(llc.parent)
    assert pins("path", "fork", "llc") == f"{llc}\n"


def test_launchers_start_a_program_with_the_packaged_libraries(server, pins, tmp_path):
    program = Path(shutil.which("printenv")).read_bytes()
    members = {"usr/lib/llvm/bin/llc": server.llc("25.1.0"), "usr/lib/llvm/bin/printenv": program}
    server.publish_suite("debian", "sid", {("llvm", "25", ""): members})
    pins("add", "next", "apt", "repository=debian sid main", "packages=llvm")
    (tmp_path / "link").symlink_to(pins("path", "next", "printenv").strip())
    said = subprocess.check_output([tmp_path / "link", "LD_LIBRARY_PATH"], text=True)
    assert said == "$ORIGIN/../..\n"
