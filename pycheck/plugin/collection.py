"""Collects lit files: an item for each build, and for each function where that tells more."""

import traceback
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import pytest

from pycheck.base.errors import PycheckError
from pycheck.base.results import Result
from pycheck.plugin.outcomes import conclude
from pycheck.plugin.settings import SETTINGS, Settings
from pycheck.suite.adapter.config import SUFFIXES, suite_file
from pycheck.suite.directives import mentions_directives
from pycheck.suite.discovery import estimated_seconds, is_excluded, is_test
from pycheck.suite.outline import or_whole_file
from pycheck.suite.runner import Runner
from pycheck.suite.source import Source, absolute

_WHOLE_FILE = "lit"


@dataclass(eq=False)
class Job:
    """One file on one build. It runs once, however many items speak of it."""

    path: Path
    runner: Runner
    functions: set[str]
    """Those that have an item."""
    seconds: float
    known: list[Result] | None
    """The results, if they have been fetched from the cache already."""

    @cached_property
    def results(self) -> dict[str | None, list[Result]]:
        """By item. Those under None have no item of their own, and concern every one."""
        results = defaultdict(list)
        for result in self.known or self._run():
            results[result.function if result.function in self.functions else None].append(result)
        return results

    def _run(self) -> list[Result]:
        try:
            return self.runner.run(self.path)
        except Exception:  # once for the job, not once for each of its items
            return [self.runner.error(self.path, f"a fault in pycheck\n{traceback.format_exc()}")]


class LitItem(pytest.Item):
    job: Job
    function_name: str | None

    def runtest(self) -> None:
        own = self.job.results[self.function_name] if self.function_name else []
        conclude(self, [*own, *self.job.results[None]])

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}::{self.name}"


class LitFile(pytest.File):
    by_function: bool
    """Whether the command line may choose tests by the names of functions."""

    def collect(self) -> Iterator[LitItem]:
        settings = self.config.stash[SETTINGS]
        functions, seconds = self._survey(settings)
        for runner in settings.runners:
            known = settings.fetched.pop((self.path, runner), None)
            job = Job(self.path, runner, set(functions), seconds, known)
            for function in or_whole_file(functions):
                name = f"{function or _WHOLE_FILE}[{runner.build.name}]"
                # --lf finds the item only if pytest has parsed its id, brackets and all.
                item = LitItem.from_parent(self, name=name, nodeid=f"{self.nodeid}::{name}")
                item.job, item.function_name = job, function
                yield item

    def _survey(self, settings: Settings) -> tuple[list[str], float]:
        """Items cost pytest time, so a plain lit file gets just one if that will do."""
        try:
            source = Source.read(self.path)
        except PycheckError:
            return [], 0  # running it reports why
        is_split = self.by_function or mentions_directives(source.text)
        names = source.outline.names if is_split else []
        return list(filter(settings.options.chooses, names)), estimated_seconds(source)


class Collection:
    """pytest lists a folder anew for each file named in it, which for `dir/*.mir` takes minutes.

    So it is given their folders instead, and told to ignore all that was not named.
    """

    def __init__(self, config: pytest.Config) -> None:
        self._settings = config.stash[SETTINGS]
        self._by_function = False
        self._named: set[Path] = set()
        self._ways: set[Path] = set()
        self._is_in_suite = cache(suite_file)
        self._is_wanted = cache(self._is_below_a_named_folder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        config = session.config
        config.args = config.option.pycheck_targets or config.args
        chosen = [arg.partition("::")[2] for arg in config.args if "::" in arg]
        self._by_function = bool(config.option.keyword) or any(
            not name.startswith(f"{_WHOLE_FILE}[") for name in chosen
        )
        paths = [absolute(config.invocation_params.dir / arg) for arg in config.args]
        is_foldable = [path.suffix != ".py" and path.is_file() for path in paths]
        if sum(is_foldable) > 1 and all(path.exists() for path in paths):
            self._named = set(paths)
            self._ways = {
                way for folder in {p.parent for p in paths} for way in (folder, *folder.parents)
            }
            folded = (p.parent if fold else p for p, fold in zip(paths, is_foldable, strict=True))
            config.args = list(dict.fromkeys(map(str, folded)))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self._named:
            if collection_path in self._named or collection_path in self._ways:
                return False
            if not self._is_wanted(collection_path.parent):
                return True
        if not collection_path.is_dir():
            return None
        if self._is_in_suite(collection_path.parent):
            return is_excluded(collection_path, self._settings.suites) or None
        return collection_path.name == "Inputs" or None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> LitFile | None:
        if file_path.suffix == ".py":
            return None
        is_named = file_path in self._named or parent.session.isinitpath(file_path)
        is_likely = file_path.suffix in SUFFIXES or self._is_in_suite(file_path.parent)
        # Under plain pytest, a file of another kind may be meant for another plugin.
        is_taken = is_named and (is_likely or parent.config.option.pycheck_targets)
        if is_taken or (is_likely and is_test(file_path, self._settings.suites)):
            file = LitFile.from_parent(parent, path=file_path)
            file.by_function = self._by_function
            return file
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self,
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """A wrong pin or lit configuration is told without a traceback."""
        report = yield
        if report.failed and isinstance(error := report.call.excinfo.value, PycheckError):
            report.longrepr = str(error)
        return report

    def _is_below_a_named_folder(self, folder: Path) -> bool:
        return not self._named.isdisjoint([folder, *folder.parents])
