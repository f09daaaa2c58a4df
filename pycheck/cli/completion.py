"""What the shell offers for an argument. Each function imports only what its own answer needs."""

from collections.abc import Iterable

import click
from click.shell_completion import CompletionItem

from pycheck.base.errors import PycheckError
lazy from pycheck.base.config import load_config
lazy from pycheck.checks.catalogue import all_rules
lazy from pycheck.isa.targets import SUPPORTED
lazy from pycheck.llvm.pins.catalogue import pin_files


def pins(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    try:
        return _starting(typed, pin_files(load_config()))
    except PycheckError:  # the command itself will say what is wrong with the configuration
        return []


def builds(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """Pins, or paths once no pin fits. Shells cannot offer both at once."""
    return pins(context, parameter, typed) or [CompletionItem(typed, type="file")]


def processors(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return _starting(typed, SUPPORTED)


def rules(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return _starting(typed, dict.fromkeys(rule.name for rule in all_rules()))


def _starting(typed: str, names: Iterable[str]) -> list[CompletionItem]:
    return [CompletionItem(name) for name in names if name.startswith(typed)]
