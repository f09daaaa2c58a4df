"""`pycheck equiv`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.report.model import Report
from pycheck.workflows.check import Options, equiv


@click.command("equiv", epilog="Example: pycheck equiv before.s after.s --mcpu gfx1250")
@click.argument("before", type=options.PATH)
@click.argument("after", type=options.PATH)
@options.target_options
@options.only_option("equivalence", "waits", "hazards")
@options.wait_options
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(before: Path, after: Path, jobs: int, **choices: Any) -> None:
    """Compare two versions of the same functions, in MIR or assembly.

    AFTER must mean the same, be encodable, and still meet the waits of BEFORE.
    """
    config = options.begin(choices)
    how = Options(options.chosen_target(choices), choices["only"], choices["llvm"], config)
    options.finish(Report(equiv(before, after, how)), choices)
