"""Shrinking LLVM IR with `llvm-reduce`, which asks this process about each candidate."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from pycheck.base.errors import PycheckError
from pycheck.base.files import read_text
from pycheck.llvm.builds import Build
from pycheck.llvm.process import run_tool

# Starting Python for each question would cost ten times what the answer does.
_ASK = """#!/bin/sh
echo "$1" > "$QUESTIONS"
read status < "$ANSWERS"
exit "$status"
"""


def reduce_ir(text: str, build: Build, still_fails: Callable[[str], bool]) -> str:
    with tempfile.TemporaryDirectory(prefix="pycheck-") as name:
        folder = Path(name)
        pipes = {pipe: folder / pipe for pipe in ("QUESTIONS", "ANSWERS")}
        for pipe in pipes.values():
            os.mkfifo(pipe)
        (folder / "in.ll").write_text(text, errors="surrogateescape")
        (folder / "ask").write_text(_ASK)
        (folder / "ask").chmod(0o700)
        argv = [str(build.tool("llvm-reduce")), "--test=./ask", "in.ll", "-o", "out.ll"]
        environment = {"TMPDIR": name} | {key: str(pipe) for key, pipe in pipes.items()}
        # Opened for both reading and writing, a pipe neither blocks nor ends between clients.
        with (
            pipes["QUESTIONS"].open("rb+", buffering=0) as questions,
            pipes["ANSWERS"].open("rb+", buffering=0) as answers,
            ThreadPoolExecutor(1) as pool,
        ):
            serving = pool.submit(_serve, questions, answers, folder, still_fails)
            try:
                done = run_tool(argv, timeout=None, cwd=folder, env=environment)
            finally:
                questions.write(b"\n")
            serving.result()
        if done.status:
            raise PycheckError(f"llvm-reduce failed:\n{done.stderr[-2000:]}")
        return read_text(folder / "out.ll") if (folder / "out.ll").exists() else text


def _serve(
    questions: IO[bytes], answers: IO[bytes], folder: Path, still_fails: Callable[[str], bool]
) -> None:
    """Answers until an empty line. An error is raised only then, so that no question hangs."""
    error = None
    while path := questions.readline().strip():
        try:
            is_kept = not error and still_fails(read_text(folder / os.fsdecode(path)))
        except Exception as caught:
            error, is_kept = caught, False
        answers.write(b"0\n" if is_kept else b"1\n")
    if error:
        raise error
