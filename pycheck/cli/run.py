"""`pycheck run`."""

from typing import Any

import click
from msgspec.structs import replace

from pycheck.cli import options
from pycheck.plugin.embedded import run_pytest
from pycheck.plugin.settings import Settings
from pycheck.suite.options import RunOptions
from pycheck.suite.shards import Shard


@click.command("run")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@options.llvm_option
@click.option("--verify", is_flag=True, help="Act as `VERIFY: all` everywhere.")
@click.option(
    "--run-line",
    "--run",
    "runs",
    multiple=True,
    type=click.IntRange(min=1),
    metavar="N",
    help="Run only the Nth RUN line of each file; repeatable.",
)
@options.function_option
@click.option("--no-excuses", is_flag=True, help="Ignore KNOWN-BUG and XFAIL.")
@click.option("-k", "keyword", metavar="EXPR", help="Choose tests by name, as pytest does.")
@click.option("-x", "--exitfirst", is_flag=True, help="Stop at the first failure.")
@click.option("--lf", "--last-failed", is_flag=True, help="Run only what failed last time.")
@click.option("--shard", metavar="K/N", help="Run the Kth of N equal parts; see `pycheck merge`.")
@options.jobs_option
@click.option("-n", "workers", type=click.IntRange(min=0), metavar="N", help="The same as -j.")
@click.option("--tx", multiple=True, metavar="SPEC", help="A pytest-xdist worker; repeatable.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True, max=10**6),
    metavar="SECONDS",
    help="The time limit of each command. [default: 120]",
)
@options.no_cache_option
@options.translate_option
@options.wait_options
@options.report_options
@click.option(
    "--junitxml", type=click.Path(), metavar="FILE", help="Write pytest's own JUnit report."
)
def command(paths: tuple[str, ...], **choices: Any) -> None:
    """Run lit files and Python tests on each LLVM build.

    PATH is a file or a folder, and by default the project's suites. It may lie in an LLVM tree,
    whose lit configuration is then honoured.

    \b
    Examples:
      pycheck run
      pycheck run wmma.mir --llvm 23 --llvm ~/llvm-project/build
      pycheck run llvm/test/CodeGen/AMDGPU --llvm build --verify --json out.json
    """
    config = options.begin(choices)
    run_options = RunOptions(
        config=replace(config, timeout=choices["timeout"] or config.timeout),
        verify=choices["verify"],
        excuses=not choices["no_excuses"],
        cache=not choices["no_cache"],
        runs=choices["runs"],
        functions=tuple(choices["functions"]),
    )
    shard = Shard.parse(choices["shard"]) if choices["shard"] else None
    settings = Settings(list(choices["llvm"]), run_options, shard)
    if not choices["tx"]:
        _ = settings.builds  # inside pytest, a wrong pin would be a traceback
    jobs = choices["jobs"] if choices["workers"] is None else choices["workers"]
    targets = paths or [str(folder) for folder in options.default_suites(config)]
    report = run_pytest(targets, settings, choices["tx"] or jobs, _pytest_flags(choices))
    # There can be more shards than tests.
    is_idle_shard = shard is not None and not report.results and report.extra["plan"] is not None
    options.finish(report, choices, 0 if is_idle_shard else None)


def _pytest_flags(choices: dict[str, Any]) -> list[str]:
    flags = [f"--{name}" for name in ("exitfirst", "lf") if choices[name]]
    flags += ["-k", choices["keyword"]] if choices["keyword"] else []
    flags += [f"--junitxml={choices['junitxml']}"] if choices["junitxml"] else []
    return flags
