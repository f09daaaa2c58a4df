"""Running the commands of one build, with their output kept in its log."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from pycheck.base.errors import PycheckError
from pycheck.base.progress import progress_bar
from pycheck.llvm.process import process_group
from pycheck.llvm.source.store import say, source_home

Command = Sequence[str | Path]

_ERROR = re.compile(r"\berror\b:|CMake Error|undefined reference")
_MACHINE_FAULT = re.compile(
    r"No space left on device|Disk quota exceeded|Cannot allocate memory|: out of memory"
    r"|(^|: )Killed( signal|$)"
)
_NINJA_STATUS = re.compile(r"\[(\d+)/(\d+)\] ")
_SECONDS_BETWEEN_NOTES = 60


class BuildError(PycheckError):
    """The source does not build, through no fault of the machine."""


@dataclass
class BuildLog:
    path: Path
    file: TextIO
    group: int

    def run(
        self,
        command: Command,
        cwd: Path,
        env: Mapping[str, str] | None = None,
        watch: Callable[[str], None] = lambda _: None,
    ) -> str:
        """Runs a command to its end and returns all that it printed."""
        self.file.write(f"$ {shlex.join(map(str, command))}\n")
        lines = []
        with subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            process_group=self.group,
        ) as process:
            try:
                for line in process.stdout or ():
                    self.file.write(line)
                    lines.append(line)
                    watch(line)
            except BaseException:
                process.terminate()  # Ninja then ends its compilers, which are in other groups
                raise
        if process.returncode:
            raise self._failure(process.returncode, lines)
        return "".join(lines)

    def run_with_progress(self, command: Command, cwd: Path, env: Mapping[str, str]) -> None:
        """Follows Ninja's `[done/total]`: with a bar on a terminal, and a line every minute."""
        shown, noted = 0.0, time.monotonic()
        with progress_bar("building LLVM", 1) as advance:

            def watch(line: str) -> None:
                nonlocal shown, noted
                if status := _NINJA_STATUS.match(line):
                    done = int(status[1]) / max(int(status[2]), 1)
                    advance(done - shown)
                    shown = done
                    if time.monotonic() - noted > _SECONDS_BETWEEN_NOTES:
                        say(f"  step {status[1]} of {status[2]}")
                        noted = time.monotonic()

            self.run(command, cwd, {**env, "NINJA_STATUS": "[%f/%t] "}, watch)

    def _failure(self, status: int, lines: list[str]) -> PycheckError:
        first = next((n for n, line in enumerate(lines) if _ERROR.search(line)), len(lines) - 6)
        excerpt = "\n".join(line.rstrip()[:300] for line in lines[max(first, 0) :][:6])
        if status in (-2, -9, -15) or any(map(_MACHINE_FAULT.search, lines)):
            return PycheckError(f"the build was cut short (log: {self.path})\n{excerpt}")
        return BuildError(f"does not build (log: {self.path})\n{excerpt}")


@contextmanager
def build_log(key: str) -> Iterator[BuildLog]:
    path = source_home() / "logs" / f"{key[:12]}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", buffering=1, errors="replace") as file, process_group() as group:
        yield BuildLog(path, file, group)
