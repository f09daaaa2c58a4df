"""`pycheck reduce`."""

from pathlib import Path
from typing import Any

import click

from pycheck.base.config import Config
from pycheck.base.errors import InputError
from pycheck.base.files import free_path, write_atomically
from pycheck.base.progress import progress_bar
from pycheck.cli import options
from pycheck.cli.building import rule_option
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.loading import language_of
from pycheck.report import markdown
from pycheck.report.reduce import reduce_report
from pycheck.workflows.check import Options
from pycheck.workflows.reduce import run


@click.command("reduce", epilog="Example: pycheck reduce found/mov16-1.mir --llvm 24 -o small.mir")
@click.argument("input", type=options.PATH)
@options.request_options
@click.option("--function", metavar="NAME", help="Keep the failure of this function.")
@rule_option
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="The test. [default: INPUT-reduced]"
)
@options.llvm_option
@options.jobs_option
@options.no_cache_option
@options.report_options
def command(input: Path, output: Path | None, **choices: Any) -> None:
    """Shrink failing MIR, IR or assembly while it verifies and fails for the same cause.

    Writes a lit test, and a draft bug report beside it. Without --mcpu, the input's RUN lines say
    what to run. Exits 0 once it has reduced a failure, and 2 if there is none.
    """
    config = options.begin(choices)
    if output and output.resolve() == input.resolve():
        raise InputError("is the input, and will not be replaced by the test", output)
    with progress_bar(f"reducing {input}", None):
        reduction = _reduce(input, config, choices)
    suffix = ".ll" if language_of("", input) == "ir" else input.suffix.lower()
    default = Path(f"{input.stem}-reduced{suffix}")  # llc and lit mind the suffix and its case
    test = output or free_path(default, reduction.test)
    write_atomically(test, reduction.test)
    report = reduce_report(reduction, test)
    draft = markdown.render(report)
    write_atomically(free_path(test.with_name(f"{test.stem}-report.md"), draft), draft)
    options.finish(report, choices, 0)


def _reduce(input: Path, config: Config, choices: dict[str, Any]) -> run.Reduction:
    wanted, target = (
        run.Wanted(choices["function"], choices["rule"]),
        options.chosen_target(choices),
    )
    if not language_of("", input):
        how = Options(target, choices["only"], choices["llvm"], config)
        return run.reduce_assembly(input, how, wanted)
    builds = resolve_builds(choices["llvm"], config)
    request = options.chosen_request(choices, config, target)
    requests = [request] if target else list(run.requests_in(input, builds[-1], request))
    if not requests:
        raise InputError("has no llc RUN line that names a processor: give --mcpu", input)
    return run.reduce_compilation(input, requests, builds, wanted)
