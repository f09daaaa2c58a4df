import os
import pty
import signal
import socket
import subprocess
import sys
import time
from select import select

import psutil
import pytest

from tests.suite.runner.samples import FAILING, LLC, PASSING, function

UNJUDGED = f"# RUN: {LLC} %s -o /dev/null\n" + function("f", "ASSERT: True")


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"a.mir": PASSING, "b.mir": "# REQUIRES: asserts\n" + FAILING}, 0),
        ({"a.mir": PASSING, "b.mir": UNJUDGED}, 3),
        ({"a.mir": UNJUDGED, "test_b.py": "syntax error"}, 2),
        ({"a.mir": "# REQUIRES: asserts\n" + PASSING}, 2),
        ({"notes.md": ""}, 2),
    ],
)
def test_exit_status(project, files, status):
    project.write(files)
    assert project.run(".")[0] == status


def test_a_failure_is_explained_and_a_bad_file_stops_no_other(project):
    project.write({"a.mir": "\0", "b.mir": FAILING, "c.mir": PASSING, "left-out.mir": FAILING})
    status, said = project.run("a.mir", "b.mir", "c.mir", "--llvm=23")
    assert status == 1
    assert [verdict for *_, verdict in project.verdicts()] == [
        verdict for verdict in ("error", "fail", "pass") for _ in range(2)
    ]
    for part in (f"{LLC} %s -o - | FileCheck %s", "/bin/llc ", "b.mir:7", "S_NOP 3", "NUL bytes"):
        assert part in said
    assert "Traceback" not in said
    assert len(list(project.root.iterdir())) == 5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["none.mir"], "none.mir: does not exist"),
        (["a.mir", "notes.txt"], "no 'RUN:' line"),
        (["a.mir", "--llvm=no-such-pin"], "no-such-pin"),
        (["a.mir", "--shard=3/2"], "not a shard"),
        (["a.mir", "--function=g"], "nothing"),
    ],
)
def test_a_wrong_call_exits_2(project, words, message):
    project.write({"a.mir": PASSING, "notes.txt": "text"})
    status, said = project.run(*words)
    assert (status, message in said) == (2, True)


def test_shards_merge_into_the_whole_run(project):
    project.write({"a.mir": PASSING, "b.mir": FAILING, "c.mir": PASSING + function("g")})
    project.run(".")
    for number in (1, 2):
        project.run(".", f"--shard={number}/2", f"--json={number}.json")
    assert project.call("pycheck", "merge", "1.json", "2.json", "--json=all.json")[0] == 1
    assert project.verdicts("all.json") == project.verdicts()
    status, said = project.call("pycheck", "merge", "1.json")
    assert (status, "shard 2/2" in said) == (2, True)


def test_a_remote_worker_on_loopback(project):
    project.write({"a.mir": PASSING, "b.mir": FAILING})
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    server = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(
        server, cwd=project.root, env=project.env, stdout=subprocess.PIPE
    ) as worker:
        try:
            worker.stdout.readline()
            status, said = project.run(".", f"--tx=socket={address}")
        finally:
            worker.kill()
    assert status == 1, said
    assert project.verdicts() == [("a.mir", "f", "pass"), ("b.mir", "f", "fail")]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_leaves_no_process(project, stop, status):
    pid = project.root / "pid"
    project.write({"a.mir": f"# RUN: sh -c 'echo $$ > {pid}; exec sleep 60'\n"})
    with project.start("pycheck", "run", "a.mir", "--llvm=22") as process:
        while process.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.02)
        sleeper = psutil.Process(int(pid.read_text()))
        process.send_signal(stop)
        assert process.wait(10) == status
    _, alive = psutil.wait_procs([sleeper], timeout=1)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_terminal_gets_the_report_after_the_progress_bar(project):
    project.write({"a.mir": PASSING})
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "pycheck", "run", "a.mir", "--llvm=22"]
    subprocess.run(command, cwd=project.root, env=project.env, stdout=terminal, stderr=terminal)
    shown = b"".join(iter(lambda: select([screen], [], [], 0.2)[0] and os.read(screen, 4096), []))
    os.close(screen), os.close(terminal)
    assert b"1 pass" in shown
