"""lit's shell, run one command at a time.

A pipeline's commands run in turn and hand on their output through a file. So every exit status is
seen, and a tool's output can be judged and cached whatever reads it next.
"""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from subprocess import PIPE, STDOUT
from tempfile import TemporaryFile
from types import SimpleNamespace
from typing import IO, Any

from lit import ShCommands, TestRunner
from lit.TestRunner import ShellEnvironment, updateEnv
from msgspec import Struct

from pycheck.base.errors import PycheckError
from pycheck.llvm.process import ToolTimeoutError, process_group
from pycheck.suite.commands import Command, Glob, Redirect

BUILTINS = frozenset(
    {"cd", "export", "echo", "@echo", "mkdir", "popd", "pushd", "rm", "ulimit", "umask", ":"}
)


class Exit(Struct, frozen=True):
    status: int
    """The exit status, or minus the number of the signal that ended the command."""
    stdout: bytes = b""
    stderr: bytes = b""


class Shell(ExitStack):
    """On leaving it, or on a time-out, every process that its commands started is killed."""

    def __init__(self, cwd: Path, environment: Mapping[str, str], limit: float):
        """`limit` is in seconds, for each command."""
        super().__init__()
        self._state = ShellEnvironment(str(cwd), environment)
        self._limit = limit
        self._group: int | None = None

    @property
    def cwd(self) -> Path:
        return Path(self._state.cwd)

    @property
    def is_restricted(self) -> bool:
        return bool(self._state.ulimit) or self._state.umask != -1

    def environment(self, command: Command) -> dict[str, str]:
        state = ShellEnvironment("", self._state.env)
        updateEnv(state, ["env", *command.env])
        return dict(state.env)

    def read(self, name: str) -> bytes:
        try:
            return (self.cwd / name).read_bytes()
        except OSError as error:
            raise PycheckError(f"cannot read {name}: {error.strerror}") from error

    def run(self, command: Command, stdin: bytes) -> Exit:
        if command.words[0] in BUILTINS:
            result = self._execute(command, 0)
            return Exit(result.exitCode, result.stdout.encode(), result.stderr.encode())
        with _spool(stdin) as given, _spool() as out, _spool() as err, self._contained():
            spools = {"<": given, ">": out, "2>": err}
            spooled = (Redirect(op, f"/dev/fd/{file.fileno()}") for op, file in spools.items())
            redirected = replace(command, redirects=(*spooled, *command.redirects))
            status = self._execute(redirected, self._limit).exitCode
            return Exit(status, _content(out), _content(err))

    def _execute(self, command: Command, limit: float) -> Any:
        env = ["env", *command.env] if command.env else []
        words = [_argument(word) for word in (*env, *command.words)]
        redirects = [(_operator(r.operator), _argument(r.target)) for r in command.redirects]
        pipeline = ShCommands.Pipeline([ShCommands.Command(words, redirects)])
        results: list[Any] = []
        try:
            status, timed_out = TestRunner.executeShCmd(pipeline, self._state, results, limit)
        except OSError as error:
            raise PycheckError(f"cannot open {error.filename}: {error.strerror}") from error
        if timed_out:
            self.close()
            self._group = None
            raise ToolTimeoutError(f"{command.name} timed out after {limit:g} s")
        if status == 127 and results[-1].stderr:  # lit's own complaint
            raise PycheckError(results[-1].stderr)
        return results[-1]

    @contextmanager
    def _contained(self) -> Iterator[None]:
        """lit has no way to ask for a process group, nor to stop its timer on Ctrl-C."""
        if self._group is None:
            self._group = self.enter_context(process_group())
        threads, timers = TestRunner.threading, []

        def timer(*arguments: object) -> Any:
            timers.append(threads.Timer(*arguments))
            return timers[-1]

        start = partial(subprocess.Popen, process_group=self._group)
        TestRunner.subprocess = SimpleNamespace(Popen=start, PIPE=PIPE, STDOUT=STDOUT)
        TestRunner.threading = SimpleNamespace(Lock=threads.Lock, Timer=timer)
        try:
            yield
        finally:
            TestRunner.subprocess, TestRunner.threading = subprocess, threads
            for each in timers:
                each.cancel()


def _argument(word: str) -> object:
    return ShCommands.GlobItem(str(word)) if isinstance(word, Glob) else word


def _operator(text: str) -> tuple[object, ...]:
    return (text[1:], int(text[0])) if text[0].isdigit() else (text,)


def _spool(content: bytes = b"") -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def _content(spool: IO[bytes]) -> bytes:
    spool.seek(0)
    return spool.read()
