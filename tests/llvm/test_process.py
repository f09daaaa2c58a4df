import subprocess
import sys
import time

import psutil
import pytest

from pycheck.base.errors import PycheckError
from pycheck.llvm.process import ToolTimeoutError, run_tool

SPAWN = "sleep 60 & echo $! > draft; mv draft pid; wait"


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_dead(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_input_output_and_environment():
    done = run_tool(["sh", "-c", "cat; echo $A >&2; exit 3"], timeout=9, input="é", env={"A": "b"})
    assert (done.status, done.stdout, done.stderr, done.crashed) == (3, "é", "b\n", False)
    assert run_tool(["sh", "-c", "kill -ABRT $$"], timeout=9).crashed


def test_a_missing_tool_is_named():
    with pytest.raises(PycheckError, match="cannot run no-such-tool"):
        run_tool(["no-such-tool"], timeout=9)


def test_a_time_out_kills_grandchildren(tmp_path):
    with pytest.raises(ToolTimeoutError, match=r"after 0\.5 s"):
        run_tool(["sh", "-c", SPAWN], timeout=0.5, cwd=tmp_path)
    assert eventually(lambda: is_dead(tmp_path / "pid"))


def test_tools_die_when_pycheck_is_killed(tmp_path):
    code = f"from pycheck.llvm.process import *; run_tool(['sh', '-c', {SPAWN!r}], timeout=60)"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as parent:
        assert eventually((tmp_path / "pid").exists)
        parent.kill()
    assert eventually(lambda: is_dead(tmp_path / "pid"))
