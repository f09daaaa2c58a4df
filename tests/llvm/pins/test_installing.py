import resource
import signal
import subprocess
import sys

import pytest

from pycheck.llvm.pins.archives import Unpacker, zstd
from pycheck.llvm.pins.store import store_root, stored_folders

INSTALL = [sys.executable, "-m", "pycheck", "pins", "install", "mine"]


def remains():
    return [*stored_folders(), *store_root().glob(".drafts/*")]


def start_install(**options):
    return subprocess.Popen(INSTALL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)


def test_an_installed_pin_needs_no_network(tarball_pin, server, pins):
    tarball_pin()
    assert "mine: LLVM 25.1.0" in pins("install", "mine")
    server.files.clear()
    assert pins("path", "mine", "llc").endswith("/bin/llc\n")
    assert server.requests == ["/mine.tar.gz"]


def test_a_wrong_hash_installs_nothing(tarball_pin, server, pins):
    tarball_pin()
    server.files["/mine.tar.gz"] = server.tar({"bin/llc": server.llc("1.0")})
    assert "the sha256 is" in pins("install", "mine", status=2)
    assert remains() == []


def test_a_cut_download_is_tried_again_and_then_given_up(tarball_pin, server, pins):
    tarball_pin()
    server.cuts = 5
    assert "cut short" in pins("install", "mine", status=2)
    assert remains() == []
    pins("install", "mine")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_install_leaves_no_build(tarball_pin, server, pins, how):
    tarball_pin()
    server.may_answer.clear()
    install = start_install(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert server.asked.wait(20)
    install.send_signal(how)
    assert b"Traceback" not in install.communicate()[0]
    assert stored_folders() == []
    pins("prune")
    assert remains() == []
    server.may_answer.set()
    assert "LLVM 25.1.0" in pins("install", "mine")


def test_a_full_disk_leaves_no_build(tarball_pin, server):
    tarball_pin(members={"bin/llc": server.llc("25.1.0"), "lib/large": bytes(2**21)})
    install = start_install(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
    )
    assert b"error: cannot install into" in install.communicate()[0]
    assert install.returncode == 2
    assert remains() == []


def test_two_installs_at_once_fetch_once(tarball_pin, server):
    tarball_pin()
    server.may_answer.clear()
    first = start_install()
    assert server.asked.wait(20)
    second = start_install()
    assert b"waiting for another install" in second.stdout.readline()
    server.may_answer.set()
    assert all(b"LLVM 25.1.0" in install.communicate()[0] for install in (first, second))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "members",
    [
        {"../../../../../outside/file": b"x"},
        {"OUTSIDE/file": b"x"},
        {"door": "OUTSIDE"},
        {"a/up": "..", "door": "a/up/.."},
        {"copy": ("../../../../../outside/file",)},
    ],
)
def test_a_member_that_leads_outside_is_refused(tarball_pin, server, pins, tmp_path, members):
    outside = tmp_path / "outside"
    outside.mkdir()

    def place(word):
        return word.replace("OUTSIDE", str(outside)) if isinstance(word, str) else word

    members = {place(name): place(content) for name, content in members.items()}
    tarball_pin(members={"bin/llc": server.llc("25.1.0"), **members})
    assert "outside its folder" in pins("install", "mine", status=2)
    assert not any(outside.iterdir())
    assert remains() == []


def test_nothing_is_written_through_a_link(tarball_pin, server, pins, tmp_path):
    links = {"door": str(tmp_path), "door/file": b"x", "door/link": "file"}
    tarball_pin(members={"bin/llc": server.llc("25.1.0"), **links})
    pins("install", "mine")
    assert not {"file", "link"} & {path.name for path in tmp_path.iterdir()}


def test_zstd_archives_are_read(server, tmp_path):
    archive = tmp_path / "llvm.tar.zst"
    archive.write_bytes(zstd.compress(server.tar({"a": b"text", "b": ("a",), "c": "b"}, "w")))
    unpacker = Unpacker(tmp_path / "root")
    unpacker.add_tarball(archive)
    unpacker.finish()
    assert (tmp_path / "root/c").read_bytes() == b"text"


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"lib/libLLVM.so": b""}, "hold no llc"),
        ({"bin/llc": b"#!/bin/sh\necho no GLIBC_2.99 >&2; exit 1"}, "GLIBC_2.99"),
    ],
)
def test_a_build_that_cannot_run_is_not_kept(tarball_pin, pins, members, message):
    tarball_pin(members=members)
    assert message in pins("install", "mine", status=2)
    assert remains() == []


def test_a_pin_for_another_platform_points_to_llvm(pins, monkeypatch, server):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    assert "linux-riscv64; give a build of your own with --llvm" in pins("install", status=2)
    assert server.requests == []


def test_prune_spares_what_any_project_still_pins(tarball_pin, pins, project, monkeypatch):
    tarball_pin("kept")
    tarball_pin("dropped", version="26.1.0")
    pins("install", "kept", "dropped")
    (project / "llvm-pins/dropped.yaml").unlink()
    monkeypatch.chdir(project.parent)
    assert "would remove" in pins("prune", "--dry-run")
    assert len(stored_folders()) == 2
    pins("prune")
    monkeypatch.chdir(project)
    assert len(stored_folders()) == 1
    assert "kept    tarball  installed" in pins("list")
    pins("prune", "kept")
    assert remains() == []
