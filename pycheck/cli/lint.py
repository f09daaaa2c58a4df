"""`pycheck lint`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.llvm.builds import resolve_builds
from pycheck.report.model import Report
from pycheck.suite.options import RunOptions
from pycheck.workflows.linting import lint


@click.command("lint", epilog="Example: pycheck lint suites --annotations")
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(paths: tuple[Path, ...], jobs: int, **choices: Any) -> None:
    """Find unused prefixes, misspelt directives, empty tests and stale KNOWN-BUG ranges.

    Tests with a KNOWN-BUG line are run, to see whether the bug still shows.
    """
    config = options.begin(choices)
    builds = resolve_builds(choices["llvm"], config)
    chosen = RunOptions(config=config, cache=not choices["no_cache"])
    results = lint(paths or options.default_suites(config), builds, chosen, jobs)
    options.finish(Report(results), choices)
