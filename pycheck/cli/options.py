"""The options that several commands share, and how a command ends."""

import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click
from msgspec.structs import replace

from pycheck.base.config import Config, load_config, shipped
from pycheck.base.errors import PycheckError, did_you_mean
from pycheck.base.progress import usable_cores
from pycheck.base.results import exit_status
from pycheck.cli import completion
from pycheck.isa.targets import DEFAULT_TRIPLE, Target, parse_target, processor_of_triple
from pycheck.report.model import Report
from pycheck.report.outputs import OUTPUTS, check_outputs, terminal_stream, write_outputs
from pycheck.report.terminal import print_report
lazy from pycheck.workflows.verify import Request

PATH = click.Path(path_type=Path)
type Command = Callable[..., Any]


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def comma_list(*known: str) -> Callable[[click.Context, click.Parameter, Sequence[str]], list[str]]:
    """The callback of a repeatable option whose values may also be joined by commas."""

    def split(_: click.Context, __: click.Parameter, values: Sequence[str]) -> list[str]:
        names = [name.strip() for value in values for name in value.split(",") if name.strip()]
        for name in names:
            if known and name not in known:
                hint = did_you_mean(name, known)
                raise click.BadParameter(f"'{name}' is not one of {', '.join(known)}{hint}")
        return names

    return split


def only_option(*checkers: str) -> Callable[[Command], Command]:
    return click.option(
        "--only",
        multiple=True,
        metavar="|".join(checkers),
        callback=comma_list(*checkers),
        shell_complete=lambda _, __, typed: [name for name in checkers if name.startswith(typed)],
        help="Use only these checkers.",
    )


llvm_option = click.option(
    "--llvm",
    multiple=True,
    metavar="X",
    shell_complete=completion.builds,
    help="A pin, or a bin, build or install folder; repeatable.",
)
jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    default=usable_cores,
    metavar="N",
    help="How many processes to use. [default: one a core]",
)
no_cache_option = click.option("--no-cache", is_flag=True, help="Use no stored results.")
translate_option = click.option(
    "--translate/--no-translate", default=None, help="Adapt the input to each build's spelling."
)
pass_option = click.option(
    "--pass", "passes", multiple=True, metavar="P[,P]", callback=comma_list(), help="Passes to run."
)
function_option = click.option(
    "--function",
    "functions",
    multiple=True,
    metavar="NAME",
    callback=comma_list(),
    help="Only the functions of this name or shell pattern; repeatable.",
)
target_options = combined(
    click.option(
        "--mcpu",
        metavar="CPU",
        shell_complete=completion.processors,
        help="A processor, or a target id like gfx942:xnack-.",
    ),
    click.option("--mattr", default="", metavar="A", help="Features, as llc takes them."),
    click.option("--triple", default=DEFAULT_TRIPLE, metavar="T", show_default=True),
)
wait_options = combined(
    click.option(
        "--volatile",
        type=click.Choice(["marked", "system", "device"]),
        help="Which accesses need xcnt drained: those that MIR marks, or all from this scope up.",
    ),
    click.option(
        "--replay", type=click.Choice(["auto", "multi", "single"]), help="The XNACK replay mode."
    ),
    click.option(
        "--expert-scheduling",
        is_flag=True,
        default=None,
        help="Assume that expert scheduling mode is on from the entry.",
    ),
    click.option(
        "--strict-waits",
        "report_strict",
        is_flag=True,
        default=None,
        help="Warn of waits that are stricter than needed.",
    ),
)
request_options = combined(
    pass_option,
    target_options,
    click.option("--flags", default="", metavar="TEXT", help="More arguments of llc, such as -O0."),
    only_option("hazards", "waits", "equivalence"),
    wait_options,
    translate_option,
)
report_options = combined(
    *(
        click.option(f"--{output.name}", is_flag=True, help=output.help)
        if output.is_flag
        else click.option(
            f"--{output.name}", type=click.Path(allow_dash=True), metavar="FILE", help=output.help
        )
        for output in OUTPUTS
    ),
    click.option("-v", "--verbose", is_flag=True, help="Show every result in full."),
)


def begin(choices: Mapping[str, Any]) -> Config:
    """Checks the report options, and gives the configuration as the options amend it."""
    check_outputs(choices)
    config = load_config()
    given = {name: value for name, value in choices.items() if value is not None}
    waits = {name: given[name] for name in config.waits.__struct_fields__ if name in given}
    translate = given.get("translate", config.translate)
    return replace(config, waits=replace(config.waits, **waits), translate=translate)


def default_suites(config: Config) -> list[Path]:
    """With no project and no `suites` folder here, the suites that come with pycheck."""
    suites = [config.root / folder for folder in config.suites]
    return suites if config.file or any(map(Path.exists, suites)) else [shipped("suites")]


def chosen_target(choices: Mapping[str, Any]) -> Target | None:
    """From `target_options`; None if they name no processor."""
    mcpu = choices["mcpu"] or processor_of_triple(choices["triple"])
    if not mcpu and choices["mattr"]:
        raise PycheckError("--mattr needs --mcpu")
    return parse_target(mcpu, choices["mattr"], choices["triple"]) if mcpu else None


def required_target(choices: Mapping[str, Any]) -> Target:
    if target := chosen_target(choices):
        return target
    raise click.UsageError("Missing option '--mcpu'.")


def chosen_request(choices: Mapping[str, Any], config: Config, target: Target | None) -> Request:
    """From `request_options`."""
    try:
        flags = shlex.split(choices["flags"])
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--flags") from error
    mcpu, mattr = (target.processor, target.mattr) if target else ("", "")
    checkers = choices["only"] or ["all"]
    return Request(mcpu, choices["passes"], mattr, choices["triple"], flags, checkers, config)


def finish(report: Report, choices: Mapping[str, Any], status: int | None = None) -> NoReturn:
    """Prints and writes the report, and exits with the results' status unless one is given."""
    try:
        print_report(report, terminal_stream(choices), verbose=choices["verbose"])
    finally:
        write_outputs(report, choices)
    sys.exit(exit_status(report.summary) if status is None else status)
