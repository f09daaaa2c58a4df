"""Finding and reading pin files."""

import re
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from pycheck.base.config import Config, shipped
from pycheck.base.errors import InputError, did_you_mean
from pycheck.base.files import read_text
from pycheck.base.tables import convert_table
from pycheck.base.yamltext import load_yaml
from pycheck.llvm.pins.model import Pin

PROVIDERS = {
    "apt": "pycheck.llvm.pins.apt:AptPin",
    "conda": "pycheck.llvm.pins.conda:CondaPin",
    "local": "pycheck.llvm.pins.local:LocalPin",
    "source": "pycheck.llvm.source.provider:SourcePin",
    "tarball": "pycheck.llvm.pins.tarball:TarballPin",
}


def is_pin_file(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def pin_files(config: Config) -> dict[str, Path]:
    """By name, oldest release first. A project's pin hides a shipped one of the same name."""
    folders = [*project_folders(config), shipped("llvm-pins")]
    files = {
        file.stem: file
        for folder in reversed(folders)
        for file in sorted(folder.glob("[!.]*"))
        if is_pin_file(file)
    }
    return {name: files[name] for name in sorted(files, key=lambda name: (_release(name), name))}


def project_folders(config: Config) -> list[Path]:
    return [config.root / Path(folder).expanduser() for folder in config.pin_folders]


def find_pin(spec: str, config: Config) -> Pin | None:
    """The pin of that name; `23` and `llvm-23` mean the newest pin named 23.x."""
    files = pin_files(config)
    if spec in files:
        return read_pin(files[spec])
    wanted = _release(spec.lower().removeprefix("llvm").removeprefix("-"))
    fitting = [name for name in files if wanted and _release(name)[: len(wanted)] == wanted]
    return read_pin(files[fitting[-1]]) if fitting else None


def unknown_pin_hint(spec: str, config: Config) -> str:
    names = pin_files(config)
    return f"(the pins are {', '.join(names)}){did_you_mean(spec, names)}"


def default_pins() -> list[str]:
    """The names of the shipped pins that are used when nothing is asked for."""
    return read_text(shipped("llvm-pins") / "default.txt").split()


def read_pin(file: Path) -> Pin:
    return make_pin(load_yaml(read_text(file), file), file)


def make_pin(table: object, file: Path) -> Pin:
    if not isinstance(table, dict):
        raise InputError("is not a pin: it should hold 'format: 1' and 'provider: ...'", file)
    if table.get("format") != 1:
        raise InputError(f"needs 'format: 1', and has {table.get('format', 'none')!r:.40}", file)
    kind = provider_class(table.get("provider"), file)
    pin = convert_table(table, kind, file, "the pin", reserved={"file"})
    return replace(pin, file=file)


def provider_class(name: object, file: Path) -> type[Pin]:
    if not isinstance(name, str) or name not in PROVIDERS:
        raise InputError(f"the provider must be one of {', '.join(PROVIDERS)}", file)
    kind: type[Pin] = resolve_name(PROVIDERS[name])
    return kind


def _release(name: str) -> tuple[int, ...]:
    return tuple(map(int, name.split("."))) if re.fullmatch(r"\d+(\.\d+)*", name) else ()
