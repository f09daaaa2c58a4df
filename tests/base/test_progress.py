import subprocess
import sys

import psutil

WORK = """
import os, time
from pycheck.base.progress import parallel_map

def work(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(60)

list(parallel_map(work, range(2), 2))
"""


def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", WORK], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        try:
            parent.communicate(timeout=10)  # the pipe ends when the last worker does
        except subprocess.TimeoutExpired:
            for worker in workers:
                worker.kill()
            raise
