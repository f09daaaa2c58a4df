"""`pycheck gate`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import building, completion, options
from pycheck.report.gate import candidate_report, gate_report
from pycheck.report.outputs import write_outputs
from pycheck.workflows.gate.backport import Backport
from pycheck.workflows.gate.run import gate
from pycheck.workflows.outcomes import Selection

_TEST_SUFFIXES = (".mir", ".ll", ".s", ".py")
_FORMATS_FOR_CI = ("junit", "sarif", "annotations")


class _GateCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Lets --patch and --fixes take several files, as in `--patch fixes/*.patch`."""
        words: list[str] = []
        for word in args:
            option = words[-2] if len(words) > 1 else ""
            is_file = not word.startswith("-") and not Path(word).is_dir()
            is_test = word.partition("::")[0].lower().endswith(_TEST_SUFFIXES)
            if is_file and (option == "--fixes" or (option == "--patch" and not is_test)):
                words.append(option)
            words.append(word)
        return super().parse_args(ctx, words)


@click.command(
    "gate", cls=_GateCommand, epilog="Example: pycheck gate suites --base 22.1.8 --patch fix.patch"
)
@click.argument("paths", nargs=-1, type=options.PATH)
@click.option(
    "--base",
    required=True,
    metavar="B",
    shell_complete=completion.builds,
    help="A build, a source tree or a commit.",
)
@click.option(
    "--candidate",
    metavar="C",
    shell_complete=completion.builds,
    help="The same, or commits OLD..NEW to put on the base.",
)
@click.option(
    "--patch", multiple=True, type=options.PATH, metavar="FILE...", help="Patches, in order."
)
@click.option(
    "--fixes",
    multiple=True,
    type=click.Path(),
    metavar="TEST...",
    help="Tests, or TEST::FUNCTION, that show the fix. [default: those that the patches add]",
)
@click.option("--source", type=options.PATH, metavar="DIR", help="The source of the base.")
@building.shared_options
def command(paths: tuple[Path, ...], base: str, **choices: Any) -> None:
    """Accept or reject a backport.

    Each fix test must fail on the base and pass on the candidate, and nothing under PATHS (by
    default the suites) may get worse. Exit status: 0 accepted, 1 rejected, 2 could not run.
    """
    if bool(choices["candidate"]) == bool(choices["patch"]):
        raise click.UsageError("Give either --candidate or --patch.")
    config = options.begin(choices)
    backport = Backport(
        building.chosen_builder(config, choices),
        base,
        choices["candidate"],
        choices["patch"],
        choices["repo"],
        choices["subfolder"],
        choices["source"],
    )
    fixes = [Selection.parse(fix) for fix in choices["fixes"]]
    run_options = building.real_outcomes(config, choices)
    decision = gate(backport, paths or options.default_suites(config), fixes, run_options)
    report, status = gate_report(decision, backport.notes), int(not decision.accepted)
    try:
        write_outputs(candidate_report(decision), {name: choices[name] for name in _FORMATS_FOR_CI})
    finally:
        options.finish(report, choices | dict.fromkeys(_FORMATS_FOR_CI), status)
