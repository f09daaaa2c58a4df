"""`pycheck init`."""

import json
import shlex
import tomllib
from collections.abc import Sequence
from pathlib import Path

import click

from pycheck.base.config import Config, load_config
from pycheck.base.errors import InputError
from pycheck.base.files import read_text, write_atomically
from pycheck.llvm.builds import find_build
from pycheck.llvm.pins.catalogue import default_pins

_FIRST_TEST = Path(__file__).with_name("first_test.mir")
_TABLE = """\
[tool.pycheck]
# Pins (see `pycheck pins list`), or folders of your own builds.
llvm = {builds}
"""


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--llvm", multiple=True, metavar="X", help="A pin or a build folder; repeatable.")
def command(folder: Path, llvm: tuple[str, ...]) -> None:
    """Start a project: a [tool.pycheck] table in pyproject.toml, and a first test.

    What is already there is kept.

    \b
    Example:
      pycheck init amdgpu-tests --llvm 23 --llvm ~/llvm-project/build
    """
    file = folder.absolute() / "pyproject.toml"
    if load_config(folder).file != file:
        _add_table(file, [_from_project(spec, file) for spec in llvm] or default_pins())
        click.echo(f"wrote [tool.pycheck] in {folder / file.name}")
    elif llvm:
        raise InputError("has a [tool.pycheck] table already: set `llvm` there", file)
    suites = [folder / suite for suite in load_config(folder).suites]
    if suites and not any(any(suite.glob("*")) for suite in suites):
        test = suites[0] / _FIRST_TEST.name
        write_atomically(test, read_text(_FIRST_TEST))
        click.echo(f"wrote {test}")
    go_there = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    click.echo(f"next: {go_there}pycheck run")


def _from_project(spec: str, file: Path) -> str:
    """Checks that the build exists. A path must lead to it from the project's folder too."""
    found = find_build(spec, Path(), Config(file=file))
    is_path = isinstance(found, Path) or Path(spec).is_file()
    if not is_path or spec.startswith("~") or file.parent == Path.cwd():
        return spec
    return str(Path(spec).resolve())


def _add_table(file: Path, builds: Sequence[str]) -> None:
    """Appends, so that the file's own bytes and line ends stay as they are."""
    table = _TABLE.format(builds=json.dumps(list(builds), ensure_ascii=False))
    before = file.read_bytes() if file.exists() else b""
    if before:
        table = ("\n" if before.endswith(b"\n") else "\n\n") + table
        try:
            tomllib.loads(read_text(file) + table)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"cannot take a [tool.pycheck] table: {error}", file) from error
    newline = "\r\n" if b"\r\n" in before else "\n"
    write_atomically(file, before + table.replace("\n", newline).encode())
