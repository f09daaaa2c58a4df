"""A shell command that repeats a run."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from pycheck.suite.commands import Command, Pipeline, RunLine


def paste_command(
    lines: Sequence[RunLine], ran: Mapping[int, Command], scratch: Path, last: Command | None
) -> str:
    """The lines as they ran, up to `last` if that is given. `ran` is keyed by `id`."""
    text = ""
    for line in lines:
        for index, pipeline in enumerate(line.pipelines):
            commands = _up_to(pipeline, last)
            joiner = f" {pipeline.joiner if index else ';'} " if text else ""
            text += joiner + " | ".join(str(ran.get(id(each), each)) for each in commands)
            if commands[-1] is last:
                return _with_folder(text, scratch)
    return _with_folder(text, scratch)


def _up_to(pipeline: Pipeline, last: Command | None) -> Sequence[Command]:
    stops = [index for index, command in enumerate(pipeline.commands) if command is last]
    return pipeline.commands[: stops[0] + 1] if stops else pipeline.commands


def _with_folder(text: str, scratch: Path) -> str:
    """The folder of `%t` is gone by the time that anyone pastes the command."""
    return f"mkdir -p {shlex.quote(str(scratch))} && {text}" if str(scratch) in text else text
