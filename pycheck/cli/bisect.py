"""`pycheck bisect`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import click
from msgspec import structs

from pycheck.base.config import Config
from pycheck.cli import building, options
from pycheck.llvm.builds import Build, find_build, resolve_builds, wanted_builds
from pycheck.llvm.pins.catalogue import pin_files, read_pin
from pycheck.llvm.source.git import Repository
from pycheck.llvm.source.history import History
from pycheck.llvm.source.tools import tools_for
from pycheck.report.bisect import bisect_report
from pycheck.report.model import Report
from pycheck.workflows.bisect.commits import CommitBisection
from pycheck.workflows.bisect.hunt import Hunt, Question, over_builds
from pycheck.workflows.bisect.search import Behaviour
from pycheck.workflows.outcomes import Selection

_STATUS_FOR_GIT = {Behaviour.OLD: 0, Behaviour.NEW: 1, Behaviour.UNKNOWN: 125}
_STOP_GIT = 255


@contextmanager
def _errors_stop_git(is_step: bool) -> Iterator[None]:
    """To `git bisect run`, the usual status of an error would mean that the commit is bad."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except Exception as error:
        if not is_step:
            raise
        click.echo(f"error: {error}", err=True)
        sys.exit(_STOP_GIT)


class _BisectCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_stop_git("--step" in args):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_stop_git(ctx.params["step"]):
            return super().invoke(ctx)


@click.command(
    "bisect",
    cls=_BisectCommand,
    epilog="Example: pycheck bisect wmma.mir --repo ~/llvm-project --commits llvmorg-23-init..main",
)
@click.argument("test", type=click.Path())
@options.llvm_option
@click.option("--commits", metavar="OLD..NEW", help="Search these commits.")
@click.option("--good", metavar="COMMIT", help="Or: a commit where the test passes,")
@click.option("--bad", metavar="COMMIT", help="and one, earlier or later, where it fails.")
@click.option("--function", metavar="NAME", help="Follow only this function.")
@building.rule_option
@click.option("--find", type=click.Choice(["break", "fix"]), help="[default: as the ends show]")
@click.option("--step", is_flag=True, help="Judge one commit for 'git bisect run': 0, 1 or 125.")
@building.shared_options
def command(test: str, **choices: Any) -> None:
    """Find where the verdict of TEST changes: over the --llvm builds in order, or over commits.

    Over commits, --llvm names builds that narrow the range (by default the installed pins).
    Exit status: 0 found, 1 the ends do not differ, 2 could not run.
    """
    if bool(choices["good"]) != bool(choices["bad"]):
        raise click.UsageError("--good and --bad go together.")
    ways = [way for way in ("commits", "good", "step") if choices[way]]
    if len(ways) > 1 or (choices["repo"] and not ways):
        raise click.UsageError("For commits, give one of --commits, --good with --bad, and --step.")
    config = options.begin(choices)
    question = _question(test, config, choices)
    if choices["step"]:
        _judge_for_git(_bisection(question, config, choices))
    hunt, report = (_over_commits if ways else _over_builds)(question, config, choices)
    options.finish(report, choices, 0 if hunt.boundary else 1)


def _question(test: str, config: Config, choices: dict[str, Any]) -> Question:
    selection = Selection.parse(test)
    selection.require_file()
    selection = replace(selection, function=choices["function"] or selection.function)
    return Question(
        selection, building.real_outcomes(config, choices), choices["rule"], choices["find"]
    )


def _over_builds(
    question: Question, config: Config, choices: dict[str, Any]
) -> tuple[Hunt, Report]:
    names, given = wanted_builds(choices["llvm"], config), choices["llvm"]
    for name in names:
        find_build(name, Path() if given else config.root, config)

    def get(name: str) -> Build:
        return resolve_builds([name] if given else [], structs.replace(config, llvm=(name,)))[0]

    hunt = over_builds(question, names, get)
    pair = [hunt.boundary.before, hunt.boundary.suspects[-1]] if hunt.boundary else []
    return hunt, bisect_report(hunt, _command(hunt, choices, [f"--llvm={name}" for name in pair]))


def _bisection(question: Question, config: Config, choices: dict[str, Any]) -> CommitBisection:
    builder = building.chosen_builder(config, choices)
    builder.tools = tools_for([question.test.path])
    history = History(Repository.at(choices["repo"] or Path()), choices["subfolder"])
    return CommitBisection(question, history, builder)


def _over_commits(
    question: Question, config: Config, choices: dict[str, Any]
) -> tuple[Hunt, Report]:
    bisection = _bisection(question, config, choices)
    history = bisection.history
    old, new = history.ends(choices["commits"] or f"{choices['good']}..{choices['bad']}")
    is_reversed = history.merge_base(old, new) == new
    if choices["good"]:
        bisection.question = replace(question, change="fix" if is_reversed else "break")
    ends = (new, old) if is_reversed else (old, new)
    hunt = bisection.run(*ends, _pins(choices["llvm"], config))
    if hunt.boundary is None:
        return hunt, bisect_report(hunt)
    before, last = hunt.boundary.before, hunt.boundary.suspects[-1]
    words = [f"--commits={before[:12]}..{last[:12]}", *(["--full"] * bisection.builder.full)]
    return hunt, bisect_report(hunt, _command(hunt, choices, words), history.describe(last))


def _pins(specs: tuple[str, ...], config: Config) -> list[Build]:
    """Those named, or those that are installed: a hint is not worth a download."""
    pins = [read_pin(file) for file in pin_files(config).values()]
    names = specs or [pin.name for pin in pins if any(f.is_dir() for f in pin.folders()[:1])]
    return resolve_builds(names, config) if names else []


def _command(hunt: Hunt, choices: dict[str, Any], words: list[str]) -> str:
    """Compares the two sides of the boundary again."""
    for name in ("repo", "subfolder", "rule", "build_command"):
        words += [f"--{name.replace('_', '-')}={choices[name]}"] if choices[name] else []
    words += ["--verify"] * choices["verify"] + ["--no-translate"] * (choices["translate"] is False)
    return shlex.join(
        ["pycheck", "bisect", str(hunt.question.test), *words, f"--find={hunt.change}"]
    )


def _judge_for_git(bisection: CommitBisection) -> NoReturn:
    behaviour, why = bisection.judge_head()
    click.echo(f"{behaviour}: {why}")
    sys.exit(_STATUS_FOR_GIT[behaviour])
