import os
import pty
import subprocess
import sys

TEST = "; RUN: llc -mtriple=amdgcn -mcpu=gfx942 %s -o - | FileCheck %s\n; CHECK: s_setpc\n"


def test_the_report_follows_the_progress_bar(tmp_path):
    (tmp_path / "a.ll").write_text(TEST + "define void @f() {\n  ret void\n}\n")
    screen, terminal = pty.openpty()
    argv = [sys.executable, "-m", "pycheck", "run", "a.ll", "--llvm", "22", "-j1"]
    subprocess.run(argv, cwd=tmp_path, stdout=terminal, stderr=terminal, check=True, timeout=120)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"1 pass" in shown.read(2**16)
