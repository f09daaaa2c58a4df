"""Which files are lit tests."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pycheck.base.errors import InputError
from pycheck.llvm.builds import Build
from pycheck.suite.adapter.config import Suites
from pycheck.suite.directives import mentions_directives
from pycheck.suite.source import Source, absolute

# What one start of `llc` costs, and a byte of its input, in seconds.
_START, _IR_BYTE, _OTHER_BYTE = 0.03, 2e-6, 3e-7


def is_test(path: Path, suites: Suites) -> bool:
    """In a lit suite its configuration decides. Elsewhere a file must look like a test."""
    folder = suites.folder(path.parent)
    if not folder.takes(path.name):
        return False
    if folder.root:
        return True
    try:
        text = Source.read(path).text
    except InputError:
        return True  # so that the fault is reported
    return "RUN:" in text or "CHECK:" in text or mentions_directives(text)


def is_excluded(folder: Path, suites: Suites) -> bool:
    return suites.folder(folder.parent).excludes(folder.name)


def find_tests(paths: Iterable[Path], build: Build) -> Iterator[Path]:
    """The files named, and the lit tests below the folders named, as absolute paths."""
    return tests_in(paths, Suites(build))


def tests_in(paths: Iterable[Path], suites: Suites) -> Iterator[Path]:
    for path in map(absolute, paths):
        if not path.exists():
            raise InputError("does not exist", path)
        yield from _tests_below(path, suites) if path.is_dir() else [path]


def _tests_below(folder: Path, suites: Suites) -> Iterator[Path]:
    for top, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_excluded(Path(top, name), suites))
        found = (Path(top, name) for name in sorted(files))
        yield from (file for file in found if is_test(file, suites))


def estimated_seconds(source: Source) -> float:
    """From the text alone, so that every worker and every shard agrees."""
    per_run = _START + len(source.text) * (_IR_BYTE if source.path.suffix == ".ll" else _OTHER_BYTE)
    return max(source.text.count("RUN:"), 1) * per_run
