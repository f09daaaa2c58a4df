"""`pycheck update`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.llvm.builds import resolve_builds
from pycheck.report.model import Report
from pycheck.report.outputs import terminal_stream
from pycheck.report.style import printable
from pycheck.suite.options import RunOptions
from pycheck.workflows.updating import REFUSED, UPDATED, update


@click.command("update", epilog="Example: pycheck update wmma.mir --llvm ~/llvm-project/build")
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@options.llvm_option
@options.function_option
@click.option(
    "--replace-all", is_flag=True, help="Also rewrite functions that have CHECK-NOT or CHECK-DAG."
)
@options.wait_options
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(paths: tuple[Path, ...], jobs: int, replace_all: bool, **choices: Any) -> None:
    """Regenerate CHECK lines from a build's output: by default the newest configured build's.

    A file whose output fails a checker or an ASSERT line is left as it is.
    """
    config = options.begin(choices)
    if len(choices["llvm"]) > 1:
        raise click.UsageError("CHECK lines come from one build: give --llvm once.")
    build = max(resolve_builds(choices["llvm"], config), key=lambda build: build.version)
    chosen = RunOptions(
        config=config, cache=not choices["no_cache"], functions=tuple(choices["functions"])
    )
    results = update(paths, build, chosen, jobs, replace_all=replace_all)
    for note in (UPDATED, REFUSED):
        for file in dict.fromkeys(result.file for result in results if note in result.notes):
            click.echo(printable(f"{file}: {note}"), terminal_stream(choices))
    options.finish(Report(results), choices)
