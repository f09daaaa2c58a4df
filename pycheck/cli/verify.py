"""`pycheck verify`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pycheck.base.progress import parallel_map
from pycheck.cli import options
from pycheck.llvm.builds import resolve_builds
from pycheck.report.model import Report
from pycheck.workflows.verify import verify


@click.command(
    "verify", epilog="Example: pycheck verify wmma.mir --pass post-RA-hazard-rec --mcpu gfx1250"
)
@click.argument("input", type=options.PATH)
@options.request_options
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(input: Path, jobs: int, **choices: Any) -> None:
    """Run passes on a MIR file and judge the result. Without --pass, compile a .ll file whole.

    A pass is blamed only for the rules that it answers for.
    """
    config = options.begin(choices)
    request = options.chosen_request(choices, config, options.required_target(choices))
    builds = resolve_builds(choices["llvm"], config)
    runs = parallel_map(partial(verify, input, request), builds, min(jobs, len(builds)))
    options.finish(Report([result for results in runs for result in results]), choices)
