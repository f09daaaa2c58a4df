"""`pycheck mutate`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.llvm.builds import resolve_builds
from pycheck.report.model import Report
from pycheck.suite.options import RunOptions
from pycheck.workflows.mutation import mutate


@click.command("mutate", epilog="Example: pycheck mutate suites/wmma --llvm 24")
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@options.llvm_option
@options.function_option
@options.wait_options
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(paths: tuple[Path, ...], jobs: int, **choices: Any) -> None:
    """Damage each test's output, and list the harmful changes that its checks let through.

    Pads and waits are dropped or weakened, and offsets and constants changed. A change counts
    against the test if its CHECK and ASSERT lines pass it and a checker finds it harmful.
    """
    config = options.begin(choices)
    builds = resolve_builds(choices["llvm"], config)
    chosen = RunOptions(
        config=config, cache=not choices["no_cache"], functions=tuple(choices["functions"])
    )
    results = mutate(paths or options.default_suites(config), builds, chosen, jobs)
    options.finish(Report(results), choices)
