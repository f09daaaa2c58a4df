"""`pycheck check`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.report.model import Report
from pycheck.workflows.check import Options, check


@click.command("check", epilog="Example: pycheck check kernel.s --mcpu gfx942 --only waits")
@click.argument("files", nargs=-1, required=True, type=options.PATH)
@options.target_options
@options.only_option("hazards", "waits", "legality")
@options.wait_options
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(files: tuple[Path, ...], jobs: int, **choices: Any) -> None:
    """Judge finished code from any producer: assembly, MIR, code objects, or folders of them.

    The target comes from the file where it names one. Only macros and code objects need a build.
    """
    config = options.begin(choices)
    how = Options(options.chosen_target(choices), choices["only"], choices["llvm"], config)
    options.finish(Report(check(files, how, jobs)), choices)
