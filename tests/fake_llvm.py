"""A git repository shaped like LLVM, whose "build" is a script that starts an installed pin."""

import json
import subprocess

from click.testing import CliRunner

from pycheck.cli.main import main

BACK_END = "llvm/lib/Target/AMDGPU"
# Each commit names a build in a file: one outside the back end wins over the one inside.
BUILD_COMMAND = f"""
test ! -e broken
llc=$(cat llvm/lib/CodeGen/llc 2>/dev/null || cat {BACK_END}/llc)
mkdir -p "$PYCHECK_BUILD_DIR/bin" && cd "$PYCHECK_BUILD_DIR/bin"
printf '#!/bin/sh\\nexec %s "$@"\\n' "$llc" > llc && chmod +x llc
echo "$llc" >> "$PYCHECK_PROJECT_DIR/built"
"""


def registers(first, count):
    return "$" + "_".join(f"vgpr{first + number}" for number in range(count))


def wmma_test(checks, written=64, name="f"):
    """Overwriting C (64) gets no V_NOP before LLVM 24; overwriting A (48) always gets four."""
    lines = "".join(f"    ; {check}\n" for check in checks)
    sources = ", ".join((registers(48, 8), registers(56, 8), "8", registers(64, 8)))
    return (
        f"---\nname: {name}\nbody: |\n  bb.0:\n    ; CHECK-LABEL: name: {name}\n{lines}"
        f"    early-clobber {registers(0, 4)} = V_WMMA_BF16F32_16X16X32_BF16_w32_twoaddr"
        f" {sources}, 0, 0, 0, 0, implicit $exec\n"
        f"    $vgpr{written} = V_MOV_B32_e32 1, implicit $exec\n    S_ENDPGM 0\n...\n"
    )


RUN = (
    "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -run-pass=post-RA-hazard-rec %s -o -"
    " | FileCheck %s\n"
)
FIXED_IN_24 = RUN + wmma_test(["CHECK: V_NOP"])
BROKEN_IN_24 = RUN + wmma_test(["CHECK-NOT: V_NOP"])
ALWAYS_PASSES = RUN + wmma_test(["CHECK: V_NOP"], written=48)


class Repo:
    def __init__(self, folder, subfolder=""):
        self.folder, self.root = folder, folder / subfolder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, "-c", "commit.gpgSign=false", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=check)
        return done.stdout.rstrip("\n")

    def write(self, files):
        """None removes a file."""
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(str(text))

    def commit(self, files, message="change"):
        self.write({f"{BACK_END}/CMakeLists.txt": ""} | files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def patch(self, commit, file):
        file.write_text(self.git("format-patch", "-1", "--stdout", commit) + "\n")
        return file

    def state(self):
        """Every byte that a user owns."""
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


def using(build):
    return {f"{BACK_END}/llc": build.tool("llc")}


def enter_project(folder, monkeypatch):
    """Works in a project that builds with BUILD_COMMAND, and keeps its builds to itself."""
    (folder / "suites").mkdir()
    table = f"[tool.pycheck]\nbuild-command = {json.dumps(BUILD_COMMAND)}\n"
    (folder / "pyproject.toml").write_text(table)
    monkeypatch.chdir(folder)
    monkeypatch.setattr("pycheck.llvm.source.store.user_cache", lambda: folder / "home")
    monkeypatch.setenv("PYCHECK_CACHE_DIR", str(folder / "results"))


def pycheck(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
