"""Runs lit files on a build, with or without pytest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.suite.adapter.config import Folder, Suites
from pycheck.suite.options import RunOptions
from pycheck.suite.result_cache import ResultCache
from pycheck.suite.source import Source, absolute, shown
from pycheck.suite.store import Store
from pycheck.suite.tools import Toolbox
lazy from pycheck.suite.lit_test import LitTest, scratch_folder


class Runner:
    """For many tests on one build. It learns the tools and lit configurations only once."""

    def __init__(self, build: Build, options: RunOptions | None = None) -> None:
        self.build = build
        self.suites = Suites(build)
        self._options = options or RunOptions()
        self._toolbox = Toolbox(build)
        self._cache = ResultCache(Store(self._options.config), self._toolbox, self._options)

    def run(self, path: str | os.PathLike[str], folder: Folder | None = None) -> list[Result]:
        """A result for each function and RUN line. What is wrong with the file is a result too.

        `folder` is for a caller that has loaded the lit configuration already.
        """
        file = absolute(path)
        try:
            source = Source.read(file)
            folder = folder or self.suites.folder(file.parent)
            stored = self.stored(source, folder)
            return self._run(source, folder) if stored is None else stored
        except (PycheckError, OSError) as error:
            return [self.error(file, str(error).replace(str(file), shown(file)))]

    def error(self, path: Path, reason: str) -> Result:
        return Result(file=shown(path), build=self.build.name, verdict=Verdict.ERROR, reason=reason)

    def stored(self, source: Source, folder: Folder | None = None) -> list[Result] | None:
        """The test's results, if the cache has them."""
        if not self._options.cache:
            return None
        return self._cache.get(source, folder or self.suites.folder(source.path.parent))

    @contextmanager
    def open(self, source: Source, folder: Folder | None = None) -> Iterator[LitTest]:
        """The parsed test: its runs and directives, and ways to execute and judge them."""
        folder = folder or self.suites.folder(source.path.parent)
        with scratch_folder() as scratch:
            yield LitTest(source, folder, self._toolbox, self._options, scratch)

    def _run(self, source: Source, folder: Folder) -> list[Result]:
        with self.open(source, folder) as test:
            results = test.results()
        # lit and the tools read the file again, and it may have been saved in between.
        if test.cache.is_closed and source.path.read_bytes() == source.content:
            self._cache.put(source, folder, test.cache.tools, results)
        return results


def run_test(
    path: str | os.PathLike[str], build: Build, options: RunOptions | None = None
) -> list[Result]:
    return Runner(build, options).run(path)
