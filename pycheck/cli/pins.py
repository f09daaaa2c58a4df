"""`pycheck pins`: listing, installing and locking builds."""

import sys
from pathlib import Path

import click
import msgspec

from pycheck.base.config import Config, load_config
from pycheck.base.errors import PycheckError
from pycheck.base.files import write_atomically
from pycheck.cli import completion
from pycheck.llvm.builds import Build, resolve_builds, wanted_builds
from pycheck.llvm.pins.catalogue import PROVIDERS, find_pin, pin_files, read_pin, unknown_pin_hint
from pycheck.llvm.pins.model import Pin
from pycheck.llvm.pins.pruning import all_folders, disk_usage, unwanted_folders
from pycheck.llvm.pins.store import clear_drafts, remove_folder
lazy from pycheck.llvm.pins.editing import add_pin, update_pin

_names = click.argument("names", nargs=-1, shell_complete=completion.pins)


@click.group("pins")
def command() -> None:
    """List, install and lock LLVM builds.

    \b
    Example:
      pycheck pins list
    """


@command.command("list")
@click.option("--json", "json_file", type=Path, metavar="FILE", help="Also write the list as JSON.")
def list_pins(json_file: Path | None) -> None:
    """Show each pin and what it is for. A * marks the default set.

    \b
    Example:
      pycheck pins list --json pins.json
    """
    config = load_config()
    defaults = {pin.name for spec in wanted_builds((), config) if (pin := find_pin(spec, config))}
    rows = [_row(file, name in defaults) for name, file in pin_files(config).items()]
    width = max(len(row.name) for row in rows)
    for row in rows:
        mark = "*" if row.default else " "
        click.echo(f"{mark} {row.name:{width}}  {row.provider:7}  {row.state:13}  {row.purpose}")
    if json_file:
        write_atomically(json_file, msgspec.json.format(msgspec.json.encode({"pins": rows})))
    if any(row.state == "broken" for row in rows):
        sys.exit(2)


@command.command()
@_names
@click.option("--all", "everything", is_flag=True, help="Install every pin.")
def install(names: tuple[str, ...], everything: bool) -> None:
    """Install pins (default: the default set), and say what each build is.

    \b
    Example:
      pycheck pins install 21 24
    """
    config = load_config()
    for build in resolve_builds(list(pin_files(config)) if everything else names, config):
        click.echo(_describe(build))


@command.command()
@click.argument("name")
@click.argument("provider", type=click.Choice(list(PROVIDERS)))
@click.argument("settings", nargs=-1, metavar="KEY=VALUE...")
def add(name: str, provider: str, settings: tuple[str, ...]) -> None:
    """Write a pin into the project, lock it and install it. Repeat a key to make a list.

    \b
    Examples:
      pycheck pins add 18.1.8 conda version=18.1.8
      pycheck pins add fork local path=../llvm-project/build fixed=wmma-c-read
      pycheck pins add triton tarball url=https://example.org/llvm.tar.gz sha256=HASH
    """
    config = load_config()
    pin = add_pin(name, provider, settings, config)
    click.echo(f"wrote {pin.file}")
    click.echo(_describe(resolve_builds([name], config)[0]))


@command.command()
@_names
def update(names: tuple[str, ...]) -> None:
    """Lock pins again (default: the default set) to what their repositories hold now.

    \b
    Example:
      pycheck pins update 24
    """
    config = load_config()
    defaults = [pin for spec in wanted_builds((), config) if (pin := find_pin(spec, config))]
    failed = False
    for pin in [_require_pin(name, config) for name in names] or defaults:
        try:
            updated, changes = update_pin(pin, config)
        except PycheckError as error:
            click.echo(f"error: {error}", err=True)
            failed = True
            continue
        outcome = f"locked again in {updated.file.parent}" if changes else "unchanged"
        click.echo("\n  ".join([f"{pin.name}: {outcome}", *changes]))
    if failed:
        sys.exit(2)


@command.command()
@click.argument("name", shell_complete=completion.pins)
@click.argument("tool", required=False)
def path(name: str, tool: str | None) -> None:
    """Print a build's bin folder, or the path of one tool. Installs it if need be.

    \b
    Example:
      "$(pycheck pins path 23 llc)" --version
    """
    [build] = resolve_builds([name], load_config())
    click.echo(build.tool(tool) if tool else build.bin)


@command.command()
@_names
@click.option("--all", "everything", is_flag=True, help="Remove every build, source builds too.")
@click.option("-n", "--dry-run", is_flag=True, help="Only say what would be removed.")
def prune(names: tuple[str, ...], everything: bool, dry_run: bool) -> None:
    """Remove the builds of the pins named, or else those that no pin refers to any more.

    \b
    Example:
      pycheck pins prune 19 20
    """
    config = load_config()
    if not dry_run:
        clear_drafts()
    if names:
        folders = [folder for name in names for folder in _require_pin(name, config).folders()]
        folders = [folder for folder in folders if folder.is_dir()]
    else:
        folders = all_folders() if everything else unwanted_folders(config)
    for folder in folders:
        size = disk_usage(folder)
        if not dry_run:
            remove_folder(folder)
        click.echo(f"{'would remove' if dry_run else 'removed'} {folder} ({size / 1e6:.0f} MB)")
    if not folders:
        click.echo("nothing to remove")


class _Row(msgspec.Struct):
    name: str
    default: bool
    provider: str
    state: str
    purpose: str
    file: str


def _row(file: Path, default: bool) -> _Row:
    try:
        pin = read_pin(file)
        folders = pin.folders()
    except PycheckError as error:
        return _Row(file.stem, default, "", "broken", str(error), str(file))
    state = "" if not folders else "installed" if folders[0].is_dir() else "not installed"
    return _Row(pin.name, default, pin.provider, state, pin.purpose, str(file))


def _require_pin(name: str, config: Config) -> Pin:
    if pin := find_pin(name, config):
        return pin
    raise PycheckError(f"there is no pin '{name}' {unknown_pin_hint(name, config)}")


def _describe(build: Build) -> str:
    facts = [
        f"LLVM {build.version}",
        f"commit {build.commit}" if build.commit else "",
        f"of {build.date}" if build.date else "",
        "with assertions" if build.assertions else "no assertions",
        f"{len(build.processors)} processors",
    ]
    return f"{build.name}: {', '.join(filter(None, facts))}, in {build.bin}"
