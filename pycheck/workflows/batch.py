"""Doing one job for many test files, where a bad file is a result and stops no other."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.progress import parallel_map, progress_bar
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.suite.discovery import find_tests
from pycheck.suite.source import Source, shown

Job = Callable[[Source, Build], list[Result]]


def for_each_test(
    title: str, job: Job, paths: Iterable[Path], builds: Sequence[Build], jobs: int
) -> list[Result]:
    """Runs a picklable job on each lit test that the paths name or hold, with each build."""
    paths = list(paths)
    tests = list(dict.fromkeys(find_tests(paths, builds[0])))
    if not tests:
        raise PycheckError(f"no lit test in {', '.join(map(str, paths))}")
    tasks = [(test, build) for test in tests for build in builds]
    results = []
    with progress_bar(title, len(tasks)) as advance:
        for found in parallel_map(partial(_attempt, job), tasks, min(jobs, len(tasks))):
            results += found
            advance(1)
    return results


def _attempt(job: Job, task: tuple[Path, Build]) -> list[Result]:
    path, build = task
    try:
        return job(Source.read(path), build)
    except (PycheckError, OSError) as error:
        reason = str(error).replace(str(path), shown(path))
        return [Result(file=shown(path), build=build.name, verdict=Verdict.ERROR, reason=reason)]
