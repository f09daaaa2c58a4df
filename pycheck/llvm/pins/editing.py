"""Adding a pin to a project, and locking one again."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec.inspect
import yaml

from pycheck.base.config import Config, shipped
from pycheck.base.errors import PycheckError
from pycheck.base.files import write_atomically
from pycheck.llvm.pins.catalogue import make_pin, project_folders, provider_class, read_pin
from pycheck.llvm.pins.locks import LockedPin
from pycheck.llvm.pins.model import Pin


def add_pin(name: str, provider: str, settings: Sequence[str], config: Config) -> Pin:
    """Writes, locks and installs a pin made of KEY=VALUE settings. A failure leaves nothing."""
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise PycheckError(f"'{name}' cannot name a pin: use letters, digits and . _ + -")
    file = _new_file(name, config)
    table = {"format": 1, "provider": provider, **_table(settings, provider, file)}
    write_atomically(file, yaml.safe_dump(table, sort_keys=False, allow_unicode=True))
    try:
        pin = make_pin(table, file)
        pin.relock(config)
        pin.install(config)
    except BaseException:
        _remove(file)
        raise
    return pin


def update_pin(pin: Pin, config: Config) -> tuple[Pin, list[str]]:
    """Locks again. A shipped pin is not the user's to change, so the project gets a copy."""
    is_shipped = pin.file.parent == shipped("llvm-pins")
    is_ours = pin.file.parent in project_folders(config)
    if is_ours or not is_shipped or not isinstance(pin, LockedPin):
        return pin, pin.relock(config)
    file = _new_file(pin.name, config)
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copyfile(pin.lock_file, file.with_suffix(".lock"))
        shutil.copyfile(pin.file, file)
        copy = read_pin(file)
        changes = copy.relock(config)
    except BaseException:
        _remove(file)
        raise
    if not changes:
        _remove(file)
    return (copy if changes else pin), changes


def _new_file(name: str, config: Config) -> Path:
    folders = project_folders(config)
    if not folders:
        raise PycheckError("there is nowhere to put a pin: pin-folders is empty")
    for file in (folders[0] / f"{name}.yaml", folders[0] / f"{name}.yml"):
        if file.exists():
            raise PycheckError(f"{file} exists: edit it, then run `pycheck pins update {name}`")
    return folders[0] / f"{name}.yaml"


def _remove(file: Path) -> None:
    file.unlink(missing_ok=True)
    file.with_suffix(".lock").unlink(missing_ok=True)


def _table(settings: Sequence[str], provider: str, file: Path) -> dict[str, object]:
    kind = provider_class(provider, file)
    given: dict[str, list[str]] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise PycheckError(f"'{setting}' should be KEY=VALUE")
        if key in kind.path_keys and not re.match(r"[/~]|\w+://|[\w.-]+@", value):
            value = os.path.relpath(value, file.parent)
        given.setdefault(key, []).append(value)
    record = msgspec.inspect.type_info(kind)
    assert isinstance(record, msgspec.inspect.StructType)
    types = {field.encode_name: field.type for field in record.fields}
    return {key: _value(values, types.get(key)) for key, values in given.items()}


def _value(values: list[str], kind: msgspec.inspect.Type | None) -> object:
    if isinstance(kind, msgspec.inspect.CollectionType) or len(values) > 1:
        return values
    if isinstance(kind, msgspec.inspect.BoolType):
        return {"true": True, "false": False}.get(values[0].lower(), values[0])
    return values[0]
