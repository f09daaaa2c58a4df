"""Which files a tool's command line reads and writes."""

import os
from dataclasses import replace
from pathlib import Path

from pycheck.suite.commands import Command, Redirect

_CODE_SUFFIXES = (".mir", ".ll", ".s", ".asm", ".amdgcn", ".bc")


def input_file(command: Command, cwd: Path, test: Path) -> str | None:
    """The word that names the tool's input, or None if it reads a pipe."""
    outputs = {*command.values("o", "output"), command.stdout_file, command.redirected("2>")}
    named = [word for word in command.mentions() if word not in outputs]
    files = [word for word in named if os.path.isfile(os.path.join(cwd, word))]  # noqa: PTH113, PTH118
    if str(test) in files:
        return str(test)
    code = [word for word in files if word.lower().endswith(_CODE_SUFFIXES)]
    temporary = [word for word in files if (cwd / word).is_relative_to(cwd)]
    return next(iter(code or temporary), command.redirected("<"))


def output_file(command: Command) -> str | None:
    """The file that the tool's output goes to, or None if it goes down the pipeline."""
    named = command.values("o", "output")
    return named[-1] if named and named[-1] != "-" else command.stdout_file


def with_input(command: Command, old: str, new: str) -> Command:
    words = tuple(new if word == old else word for word in command.words)
    redirects = (Redirect(r.operator, new) if r.target == old else r for r in command.redirects)
    return replace(command, words=words, redirects=tuple(redirects))


def with_named_output(llc: Command, given: str | None, scratch: Path) -> Command:
    """Given a file and no `-o`, `llc` would write beside that file, into the source tree."""
    if given not in llc.words or llc.values("o") or Path(given or "").is_relative_to(scratch):
        return llc
    return replace(llc, words=(*llc.words, "-o", str(scratch / f"{Path(given or '').stem}.out")))


def without_merged_stderr(command: Command) -> Command:
    return replace(command, redirects=tuple(r for r in command.redirects if r.operator != "2>&"))
