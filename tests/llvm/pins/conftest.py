"""Repositories on a loopback server, with a script that stands in for llc."""

import hashlib
import io
import lzma
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from click.testing import CliRunner

from pycheck.cli.main import main


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.cuts = {}, [], 0
        self.asked, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()

    @staticmethod
    def llc(version):
        return f"#!/bin/sh\nprintf 'LLVM version {version}\\n    amdgcn - AMD\\n'\n".encode()

    @staticmethod
    def tar(members, mode="w:gz"):
        """Bytes make a program, a string a symbolic link, and a 1-tuple a hard link."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode=mode) as archive:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                info.mode = 0o755
                if isinstance(content, bytes):
                    info.size = len(content)
                elif isinstance(content, str):
                    info.type, info.linkname = tarfile.SYMTYPE, content
                else:
                    info.type, info.linkname = tarfile.LNKTYPE, content[0]
                archive.addfile(info, io.BytesIO(content) if info.size else None)
        return buffer.getvalue()

    def publish_suite(self, archive, suite, packages):
        """`packages` maps (name, version, depends) to the members of the package."""
        index = ""
        for (name, version, depends), members in packages.items():
            data = self.tar(members, "w:xz")
            header = f"!<arch>\n{'data.tar.xz':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n"
            package, path = header.encode() + data, f"pool/{name}_{version}.deb"
            self.files[f"/{archive}/{path}"] = package
            index += f"Package: {name}\nVersion: {version}\nFilename: {path}\n"
            index += f"Size: {len(package)}\nSHA256: {hashlib.sha256(package).hexdigest()}\n"
            index += "Source: llvm-toolchain\n" if "llvm" in name else ""
            index += f"Depends: {depends}\n\n" if depends else "\n"
        listing = f"/{archive}/dists/{suite}/main/binary-amd64/Packages.xz"
        self.files[listing] = lzma.compress(index.encode())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.authorization = self.headers["Authorization"]
        self.server.asked.set()
        self.server.may_answer.wait(20)
        content = self.server.files.get(unquote(self.path))
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.server.cuts -= 1
        self.wfile.write(content[:20] if self.server.cuts >= 0 else content)

    def do_HEAD(self):
        self.send_response(200 if self.path in self.server.files else 404)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, server):
    """An empty project and store, for which every named repository is on the server."""
    folder = tmp_path / "my project"
    (folder / "llvm-pins").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYCHECK_HOME", str(tmp_path / "my cache"))
    monkeypatch.setenv("RATTLER_CACHE_DIR", str(tmp_path / "rattler"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("debian", "debian-security", "debian-snapshot", "conda-forge"):
        variable = f"PYCHECK_MIRROR_{name.upper().replace('-', '_')}"
        monkeypatch.setenv(variable, f"{server.url}/{name}")
    return folder


@pytest.fixture
def pins():
    """Runs `pycheck pins ...`, expects the exit status, and returns what was printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, ["pins", *arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def tarball_pin(server, project):
    def make(name="mine", members=None, version="25.1.0"):
        content = server.tar(members or {"llvm-abc/bin/llc": server.llc(version)})
        server.files[f"/{name}.tar.gz"] = content
        (project / "llvm-pins" / f"{name}.yaml").write_text(
            f"format: 1\nprovider: tarball\nurl: {server.url}/{name}.tar.gz\n"
            f"sha256: '{hashlib.sha256(content).hexdigest()}'\n"
        )

    return make
