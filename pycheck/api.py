"""The commands that judge code, as functions. `import pycheck` offers all of these."""

import shlex
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from pycheck.base.config import load_config
from pycheck.base.errors import PycheckError
from pycheck.base.results import Finding, Result, Verdict
from pycheck.checks.catalogue import checkers_named
from pycheck.checks.catalogue import rules_named as explain
from pycheck.checks.query import Query
from pycheck.isa.targets import DEFAULT_TRIPLE, parse_target
from pycheck.llvm.builds import resolve_builds
from pycheck.program.query import QueryError
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import run_test
from pycheck.workflows import check as checking
from pycheck.workflows import verify as verifying
from pycheck.workflows.sweep import Case, registers, space

__all__ = ["Case", "Finding", "PycheckError", "Query", "QueryError", "Result", "Verdict"]
__all__ += ["check", "equiv", "explain", "read", "registers", "run", "space", "verify"]

File = str | PathLike[str]
Names = str | Sequence[str]
"""Several, or one text with commas."""
Builds = File | int | Sequence[File | int]
"""What `--llvm` takes, once or several times."""


def check(
    *files: File,
    mcpu: str | None = None,
    mattr: str = "",
    only: Names = (),
    llvm: Builds = (),
    jobs: int = 1,
) -> list[Result]:
    """As `pycheck check`."""
    if not files:
        raise PycheckError("there is no file to check")
    return checking.check(map(Path, files), _options(mcpu, mattr, only, llvm), jobs)


def equiv(
    before: File, after: File, *, mcpu: str | None = None, mattr: str = "", only: Names = ()
) -> list[Result]:
    """As `pycheck equiv`."""
    return checking.equiv(Path(before), Path(after), _options(mcpu, mattr, only))


def verify(
    file: File,
    passes: Names = (),
    *,
    mcpu: str,
    mattr: str = "",
    triple: str = DEFAULT_TRIPLE,
    flags: str | Sequence[str] = (),
    only: Names = (),
    llvm: Builds = (),
) -> list[Result]:
    """As `pycheck verify`."""
    config, target = load_config(), parse_target(mcpu, mattr, triple)
    words = shlex.split(flags) if isinstance(flags, str) else flags
    checkers = checkers_named(_listed(only)) or ["all"]
    request = verifying.Request(
        target.processor, _listed(passes), target.mattr, triple, words, checkers, config
    )
    builds = resolve_builds(_builds(llvm), config)
    return [result for build in builds for result in verifying.verify(Path(file), request, build)]


def run(file: File, *, llvm: Builds = (), verify: bool = False) -> list[Result]:
    """As `pycheck run`, for one lit file."""
    options = RunOptions(config=load_config(), verify=verify)
    builds = resolve_builds(_builds(llvm), options.config)
    return [result for build in builds for result in run_test(file, build, options)]


def read(
    file: File, *, input: File | None = None, mcpu: str | None = None, mattr: str = ""
) -> dict[str, Query]:
    """The query API over each function of a file. `input` is the file that it was made from."""
    options = _options(mcpu, mattr)
    earlier = options.load(Path(input)) if input else None
    originals = {function.name: function for function in earlier.functions} if earlier else {}
    functions = options.load(Path(file), earlier).functions
    return {item.name: Query(item, partial(originals.get, item.name)) for item in functions}


def _options(mcpu: str | None, mattr: str, only: Names = (), llvm: Builds = ()) -> checking.Options:
    if mattr and not mcpu:
        raise PycheckError("mattr needs mcpu")
    target = parse_target(mcpu, mattr) if mcpu else None
    return checking.Options(target, checkers_named(_listed(only)), _builds(llvm), load_config())


def _builds(builds: Builds) -> list[str]:
    if isinstance(builds, str):
        return _listed(builds)
    return [*map(str, builds if isinstance(builds, Sequence) else [builds])]


def _listed(names: Names) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)
