"""`pycheck merge`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.report.merging import merge_reports


@click.command("merge")
@click.argument("reports", nargs=-1, required=True, type=options.PATH, metavar="REPORT...")
@options.report_options
def command(reports: tuple[Path, ...], **choices: Any) -> None:
    """Join JSON reports into one, and exit as the whole run would have.

    Shards must be complete: a missing or repeated one is an error.

    \b
    Example:
      pycheck merge shard-*.json --json all.json --html all.html
    """
    options.begin(choices)
    options.finish(merge_reports(reports), choices)
