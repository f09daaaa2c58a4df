"""Doing one job for many test files, where a bad file is a result and stops no other."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.progress import parallel_map, progress_bar
from pycheck.base.results import Result
from pycheck.llvm.builds import Build
from pycheck.suite.discovery import find_tests
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import Runner
from pycheck.suite.source import Source, shown

Job = Callable[[Source, Runner], list[Result]]

_SHARES_A_JOB = 16


def for_each_test(
    title: str,
    job: Job,
    paths: Iterable[Path],
    builds: Sequence[Build],
    options: RunOptions,
    jobs: int,
) -> list[Result]:
    """Runs a picklable job on each lit test that the paths name or hold, with each build.

    The tests go out in shares, each of which loads its lit configuration only once.
    """
    paths = list(paths)
    tests = list(dict.fromkeys(find_tests(paths, builds[0])))
    if not tests:
        raise PycheckError(f"no lit test in {', '.join(map(str, paths))}")
    size = 1 + len(tests) // (_SHARES_A_JOB * jobs)
    shares = [(tests[n : n + size], build) for n in range(0, len(tests), size) for build in builds]
    results = []
    with progress_bar(title, len(shares)) as advance:
        for found in parallel_map(partial(_work, job, options), shares, min(jobs, len(shares))):
            results += found
            advance(1)
    return results


def _work(job: Job, options: RunOptions, share: tuple[list[Path], Build]) -> list[Result]:
    paths, build = share
    runner = Runner(build, options)
    results = []
    for path in paths:
        try:
            results += job(Source.read(path), runner)
        except (PycheckError, OSError) as error:
            results.append(runner.error(path, str(error).replace(str(path), shown(path))))
    return results
