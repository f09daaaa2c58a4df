"""`pycheck compare`."""

import shlex
from pathlib import Path
from typing import Any

import click

from pycheck.cli import options
from pycheck.report.compare import compare_report
from pycheck.workflows.check import Options
from pycheck.workflows.compare import Variants, compare


def _quoted_well(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
    try:
        return [shlex.join(shlex.split(value)) for value in values]
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


@click.command(
    "compare",
    epilog="Example: pycheck compare kernel.ll --mcpu gfx950 --flags=-O0 --flags=-O3 --llvm 24",
)
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@options.target_options
@click.option(
    "--flags",
    multiple=True,
    metavar="TEXT",
    callback=_quoted_well,
    help="Arguments of llc; repeat it for a column each.",
)
@click.option(
    "--opcode",
    "opcodes",
    multiple=True,
    metavar="PATTERN",
    callback=options.comma_list(),
    help="Show only these, each pattern summed in one row, such as 'ds_write*'; repeatable.",
)
@click.option("--differing", is_flag=True, help="Show only the rows that differ.")
@options.function_option
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(inputs: tuple[Path, ...], jobs: int, **choices: Any) -> None:
    """Count opcodes and waits, with a column for each input.

    Assembly, MIR and code objects are counted as they are, and a folder stands for those in it.
    LLVM IR is compiled with each --flags on each build. Nothing is judged: the exit status is 0, or
    2 if an input could not be counted.
    """
    config = options.begin(choices)
    how = Options(options.chosen_target(choices), llvm=choices["llvm"], config=config)
    comparison = compare(inputs, how, Variants(choices["flags"], choices["functions"]), jobs)
    report = compare_report(comparison, choices["opcodes"], only_differing=choices["differing"])
    options.finish(report, choices, status=2 if comparison.errors else 0)
