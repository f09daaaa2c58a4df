"""What one command costs."""

import os
import subprocess
import time
from dataclasses import dataclass
from subprocess import DEVNULL


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """With its children's."""
    peak_mib: float
    """Of the largest process."""
    status: int

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} CPU s, {self.peak_mib:.0f} MiB"


def timed(argv, cwd=None, cache=None):
    """With cached bytecode, as an installed pycheck has."""
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    env |= {"PYCHECK_CACHE_DIR": str(cache)} if cache else {}
    start = time.perf_counter()
    with subprocess.Popen(argv, cwd=cwd, env=env, stdout=DEVNULL, stderr=DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return Cost(seconds, cpu_seconds, usage.ru_maxrss / 1024, process.returncode)
