"""The report formats that can be asked for, described once for the CLI and the pytest plugin."""

import importlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import write_atomically
lazy from pycheck.report.model import Report

STANDARD_OUTPUT = "-"

# `--json a.s b.s`, with the report's name forgotten, must not destroy a.s.
_INPUT_SUFFIXES = {".mir", ".ll", ".llir", ".bc", ".s", ".asm", ".amdgcn", ".o", ".co", ".hsaco"}
_INPUT_SUFFIXES |= {".py", ".patch", ".diff"}

Choices = Mapping[str, object]
"""Option values by `Output.name`: a file name, `-`, or True for a flag. Other keys are ignored."""


@dataclass(frozen=True)
class Output:
    name: str
    """The option is `--NAME FILE`, or just `--NAME` for a flag."""
    module: str
    """The module of this package whose `render(report)` gives the text."""
    help: str
    is_flag: bool = False


OUTPUTS = (
    Output("json", "json_report", "Write the results as JSON ('-' for standard output)."),
    Output("junit", "junit", "Write the results as JUnit XML."),
    Output("html", "html", "Write the results as one self-contained web page."),
    Output("sarif", "sarif", "Write the findings as SARIF 2.1.0, for code scanning."),
    Output("markdown", "markdown", "Write a summary for a pull request."),
    Output("annotations", "annotations", "Print GitHub Actions annotations.", is_flag=True),
)


def check_outputs(choices: Choices) -> None:
    """Refuses destinations that would lose something. Call it before the work starts."""
    taken: dict[Path | str, Output] = {}
    for output, destination in _destinations(choices).items():
        path = Path(destination)
        if path.is_dir():
            raise InputError(f"is a folder, and --{output.name} needs a file name", path)
        if path.suffix.lower() in _INPUT_SUFFIXES:
            raise InputError(f"is named like an input, so --{output.name} will not write it", path)
        place = destination if destination == STANDARD_OUTPUT else path.resolve()
        if (other := taken.setdefault(place, output)) is not output:
            raise PycheckError(f"--{other.name} and --{output.name} both write to {destination}")


def terminal_stream(choices: Choices) -> TextIO:
    """Where the report for people goes: standard output, unless a format has taken that."""
    taken = any(str(choices.get(output.name)) == STANDARD_OUTPUT for output in OUTPUTS)
    return sys.stderr if taken else sys.stdout


def write_outputs(report: Report, choices: Choices) -> None:
    """Writes each format asked for. One that cannot be written does not stop the others."""
    check_outputs(choices)
    failures = []
    for output, destination in _destinations(choices).items():
        text = importlib.import_module(f"{__package__}.{output.module}").render(report)
        if destination == STANDARD_OUTPUT:
            sys.stdout.flush()
            sys.stdout.buffer.write(text.encode(errors="replace"))
            sys.stdout.buffer.flush()
            continue
        try:
            write_atomically(Path(destination), text)
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise PycheckError("\n".join(failures))


def _destinations(choices: Choices) -> dict[Output, str]:
    return {
        output: STANDARD_OUTPUT if output.is_flag else str(choices[output.name])
        for output in OUTPUTS
        if choices.get(output.name)
    }
