"""`pycheck sweep`."""

from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.llvm.builds import resolve_builds
from pycheck.report.sweep import sweep_report
from pycheck.workflows.sweep.run import run_sweep
from pycheck.workflows.sweep.space import load_sweep, sweep_names


@click.command(
    "sweep",
    help=f"""Search a space of generated cases for bugs, and group the failures by cause.

    NAME is one of {", ".join(sweep_names())}, or a Python file that declares spaces.""",
    epilog="Example: pycheck sweep mov16 --limit 10000 --llvm 24 --out found",
)
@click.argument(
    "name", shell_complete=lambda _, __, start: [n for n in sweep_names() if n.startswith(start)]
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=5000,
    show_default=True,
    metavar="N",
    help="How many cases to judge on each build.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the sample.")
@click.option(
    "-o", "--out", type=options.PATH, metavar="DIR", help="Write a lit test for each cause there."
)
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(name: str, limit: int, seed: int, out: Path | None, jobs: int, **choices: Any) -> None:
    config, spaces = options.begin(choices), load_sweep(name)
    builds = resolve_builds(choices["llvm"], config)
    sweep = run_sweep(name, spaces, builds, config, limit=limit, seed=seed, jobs=jobs, folder=out)
    options.finish(sweep_report(sweep, verbose=choices["verbose"]), choices)
