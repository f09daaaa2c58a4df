"""`pycheck blame`."""

from pathlib import Path
from typing import Any

import click

from pycheck.base.errors import InputError
from pycheck.cli import options
from pycheck.cli.building import rule_option
from pycheck.llvm.builds import resolve_builds
from pycheck.report.blame import blame_report
from pycheck.workflows.blame.run import blame, write_test


@click.command("blame", epilog="Example: pycheck blame kernel.ll --mcpu gfx1250 --llvm 24")
@click.argument("input", type=options.PATH)
@options.request_options
@click.option("--function", metavar="NAME", help="Look only at this function.")
@rule_option
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="The test. [default: INPUT-PASS.mir]"
)
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(input: Path, output: Path | None, **choices: Any) -> None:
    """Name the pass that causes a fault in a .ll or MIR file, or should have prevented it.

    That pass's input is written as a lit test. Of several builds, the newest that shows a fault is
    reported. Exit status: 1 if a pass is named, else as for verify.
    """
    config, target = options.begin(choices), options.required_target(choices)
    if output and output.resolve() == input.resolve():
        raise InputError("is the input, and will not be replaced by the test", output)
    request = options.chosen_request(choices, config, target)
    builds = resolve_builds(choices["llvm"], config)
    found = blame(input, request, builds, choices["function"], choices["rule"], choices["jobs"])
    test = write_test(found, input, output, request) if found.culprits else None
    options.finish(blame_report(found, test), choices)
