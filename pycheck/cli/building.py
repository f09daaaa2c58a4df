"""The options that gate, bisect and blame share."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from pycheck.base.config import Config
from pycheck.base.errors import did_you_mean
from pycheck.checks.catalogue import all_rules
from pycheck.cli import completion, options
from pycheck.llvm.source.builder import Builder
from pycheck.suite.options import RunOptions


def _known_rule(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is None:
        return None
    known = [rule.name for rule in all_rules()]
    if name not in known:
        raise click.BadParameter(f"there is no rule '{name}'{did_you_mean(name, known)}")
    return name


rule_option = click.option(
    "--rule",
    metavar="RULE",
    callback=_known_rule,
    shell_complete=completion.rules,
    help="Follow only this rule.",
)


def shared_options(command: options.Command) -> options.Command:
    decorate: Callable[[options.Command], options.Command] = options.combined(
        click.option(
            "--repo",
            type=options.PATH,
            metavar="DIR",
            help="The git repository of the commits. [default: the current one]",
        ),
        click.option(
            "--subfolder", metavar="DIR", help="Where it keeps LLVM. [default: searched for]"
        ),
        click.option(
            "--full", is_flag=True, help="Build in full, with assertions, never an overlay."
        ),
        click.option("--build-command", metavar="TEXT", help="Build with this shell command."),
        click.option("--verify", is_flag=True, help="Act as if every test said 'VERIFY: all'."),
        options.translate_option,
        options.jobs_option,
        options.no_cache_option,
        options.report_options,
    )
    return decorate(command)


def chosen_builder(config: Config, choices: Mapping[str, Any]) -> Builder:
    return Builder(
        config, jobs=choices["jobs"], full=choices["full"], command=choices["build_command"]
    )


def real_outcomes(config: Config, choices: Mapping[str, Any]) -> RunOptions:
    """Options under which no KNOWN-BUG mark excuses a failure."""
    return RunOptions(
        config=config, verify=choices["verify"], excuses=False, cache=not choices["no_cache"]
    )
