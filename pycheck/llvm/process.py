"""Running a tool so that nothing it starts outlives the call, or pycheck."""

import os
import shlex
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from pycheck.base.errors import PycheckError

TOOL_ENVIRONMENT = {
    "LLVM_DISABLE_SYMBOLIZATION": "1",  # or a crashing tool spends seconds on its backtrace
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # a short run spends a tenth on page faults
}


class ToolTimeoutError(PycheckError):
    """A tool ran past its time limit."""


class Completed(Struct, frozen=True):
    status: int
    """The exit status, or minus the number of the signal that ended the tool."""
    stdout: str
    stderr: str

    @property
    def crashed(self) -> bool:
        """Ended by a signal, seen directly or through a wrapper script's shell."""
        return self.status < 0 or self.status > 128


@contextmanager
def process_group() -> Iterator[int]:
    """Yields a group for `Popen(process_group=...)`, whose members die when the block ends.

    The group's leader waits on a pipe from this process, so they die even if it is killed.
    """
    watch = ["/bin/sh", "-c", "read _; kill -KILL 0"]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, process_group=0) as leader:
        try:
            yield leader.pid
        finally:
            os.killpg(leader.pid, signal.SIGKILL)


def run_tool(
    argv: Sequence[str | os.PathLike[str]],
    *,
    timeout: float | None,
    input: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Completed:
    """Runs a command to its end. `env` is added to this process's environment."""
    words = [os.fspath(word) for word in argv]
    with process_group() as group:
        try:
            done = subprocess.run(
                words,
                input=input,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                timeout=timeout,
                cwd=cwd,
                env={**os.environ, **TOOL_ENVIRONMENT, **(env or {})},
                process_group=group,
            )
        except subprocess.TimeoutExpired:
            raise ToolTimeoutError(f"timed out after {timeout:g} s: {shlex.join(words)}") from None
        except OSError as error:
            raise PycheckError(f"cannot run {words[0]}: {error.strerror}") from error
    return Completed(done.returncode, done.stdout, done.stderr)
