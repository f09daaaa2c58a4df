"""Turning a table from a user's TOML or YAML file into a typed record."""

import re
from collections.abc import Set
from pathlib import Path

import msgspec

from pycheck.base.errors import InputError, did_you_mean
from pycheck.base.files import read_text


def convert_table[Record: msgspec.Struct](
    table: object, kind: type[Record], file: Path, title: str, reserved: Set[str] = frozenset()
) -> Record:
    """An unknown key or a value of the wrong type is an error that gives the line."""
    _check_keys(table, kind, file, title, reserved)
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        place = re.search(r"`\$\S*\.([\w-]+)", str(error))
        message = f"{title}: {error}".replace("`$.", "`")
        raise InputError(message, file, place and _line_of(place[1], file)) from error


def _check_keys(
    table: object, kind: type[msgspec.Struct], file: Path, title: str, reserved: Set[str]
) -> None:
    fields = msgspec.structs.fields(kind)
    known = {field.encode_name: field for field in fields if field.name not in reserved}
    for key, value in table.items() if isinstance(table, dict) else ():
        if key not in known:
            message = f"unknown key '{key}' in {title}{did_you_mean(str(key).lower(), known)}"
            raise InputError(message, file, _line_of(str(key), file))
        if isinstance(inner := known[key].default, msgspec.Struct):
            _check_keys(value, type(inner), file, title, frozenset())


def _line_of(key: str, file: Path) -> int | None:
    setting = re.compile(rf"""\s*["']?{re.escape(key)}["']?\s*[=:]""")
    lines = enumerate(read_text(file).split("\n"), 1)
    numbers = [number for number, line in lines if setting.match(line)]
    return numbers[0] if len(numbers) == 1 else None
