"""YAML from users, with limits and with errors that name the line."""

from os import PathLike
from typing import Any

import yaml

from pycheck.base.errors import InputError

MAX_NESTING = 64
MAX_ALIASES = 16


def load_yaml(text: str, file: str | PathLike[str], first_line: int = 1) -> Any:
    """One document, which begins at `first_line` of the file."""
    try:
        _enforce_limits(text, file, first_line)
        return yaml.load(text, Loader=yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise InputError(f"malformed YAML: {error.problem}", file, line) from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"malformed YAML: {error}", file, first_line) from error


def _enforce_limits(text: str, file: str | PathLike[str], first_line: int) -> None:
    depth = aliases = 0
    for event in yaml.parse(text, Loader=yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_NESTING or aliases > MAX_ALIASES:
            limit = f"{MAX_NESTING} levels" if depth > MAX_NESTING else f"{MAX_ALIASES} aliases"
            line = first_line + (event.start_mark.line if event.start_mark else 0)
            raise InputError(f"the YAML is past the limit of {limit}", file, line)
