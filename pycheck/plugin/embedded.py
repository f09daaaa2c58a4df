"""`pycheck run`: pytest with the plugin, and pycheck's report in place of pytest's own."""

import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest

from pycheck.base.config import user_cache
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.progress import few_collections, progress_bar
from pycheck.llvm.fingerprints import digest
from pycheck.plugin.recording import Recorder
from pycheck.plugin.settings import SETTINGS, Settings
from pycheck.report.model import Report
from pycheck.suite.discovery import estimated_seconds, tests_in
from pycheck.suite.source import Source, absolute

# Starting workers takes about a second, so less work than this is done sooner without them.
_WORTH_WORKERS_SECONDS = 2.0
_PYTHON_FILE_SECONDS = 1.0


class _Observer(ExitStack):
    """Draws the progress bar, and keeps hold of the results."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.recorder: Recorder | None = None
        self.was_interrupted = False
        self._advance: Callable[[float], None] | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[SETTINGS] = self._settings

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.recorder = session.config.pluginmanager.get_plugin(Recorder.NAME)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.pytest_xdist_node_collection_finished(session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[object]) -> None:
        self._advance = self._advance or self.enter_context(progress_bar("testing", len(ids)))

    def pytest_runtest_logfinish(self) -> None:
        if self._advance:
            self._advance(1)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """pytest and pytest-xdist raise subclasses of it to stop for reasons of their own."""
        self.was_interrupted = excinfo.type is KeyboardInterrupt


def run_pytest(
    targets: Sequence[str], settings: Settings, workers: int | Sequence[str], flags: Sequence[str]
) -> Report:
    """`targets` are paths or pytest's node ids, and `flags` are pytest's.

    `workers` is the most local processes to use, or pytest-xdist's specifications of workers.
    """
    paths = [absolute(target.partition("::")[0]) for target in targets]
    for target, path in zip(targets, paths, strict=True):
        if not path.exists():
            raise InputError("does not exist", target)
    chosen = json.dumps([str(absolute(target)) for target in targets])
    arguments = [*_arguments(paths, settings), f"--pycheck-targets={chosen}", *flags]
    arguments += _worker_arguments(paths, settings, workers)
    said = io.StringIO()
    with redirect_stdout(said), few_collections(), _Observer(settings) as observer:
        status = pytest.main(arguments, plugins=[observer])
    if observer.was_interrupted:
        raise KeyboardInterrupt
    report = observer.recorder.report() if observer.recorder else Report([])
    if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR) or (
        status == pytest.ExitCode.INTERRUPTED and not report.results
    ):
        raise PycheckError(f"pytest could not run the tests\n{said.getvalue()}".strip())
    return report


def _arguments(paths: list[Path], settings: Settings) -> Iterator[str]:
    root = settings.options.config.root
    if not all(path.is_relative_to(root) for path in paths):
        root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    yield from ("--pycheck", f"--pycheck-options={settings.options.to_json()}")
    yield from (f"--llvm={name}" for name in settings.llvm)
    yield from [f"--shard={settings.shard}"] if settings.shard else []
    yield from (f"--rootdir={root}", "--import-mode=importlib", "--continue-on-collection-errors")
    yield from ("--capture=no", "--tb=short", "-qq", "--color=no")
    yield from ("-pno:logging", "-pno:unraisableexception", "-pno:threadexception")
    if not any(_python_files(paths)):
        yield "--assert=plain"  # or pytest would compile all of pycheck anew, as one of its plugins
    # What --lf remembers must not land in a source tree.
    yield from ("-o", f"cache_dir={user_cache() / 'pytest' / digest(str(root))[:16]}")


def _worker_arguments(
    paths: list[Path], settings: Settings, workers: int | Sequence[str]
) -> list[str]:
    if not isinstance(workers, int):
        return ["--dist=load", *(f"--tx={spec}" for spec in workers)]
    count = [f"-n{workers}"] if workers > 1 and _is_worth_workers(paths, settings) else []
    # A path from each folder is enough for pytest to find its configuration and conftest.py files.
    return [*count, *{path if path.is_dir() else path.parent: str(path) for path in paths}.values()]


def _is_worth_workers(paths: list[Path], settings: Settings) -> bool:
    seconds = 0.0
    for cost in _uncached_seconds(paths, settings):
        seconds += cost
        if seconds > _WORTH_WORKERS_SECONDS:
            return True
    return False


def _uncached_seconds(paths: list[Path], settings: Settings) -> Iterator[float]:
    yield from (_PYTHON_FILE_SECONDS * len(settings.builds) for _ in _python_files(paths))
    for path in tests_in([path for path in paths if path.suffix != ".py"], settings.suites):
        try:
            source = Source.read(path)
            stored = {(path, runner): runner.stored(source) for runner in settings.runners}
        except InputError:
            continue  # running it reports why
        settings.fetched |= {job: results for job, results in stored.items() if results}
        if missing := list(stored.values()).count(None):
            yield missing * estimated_seconds(source)


def _python_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from path.rglob("test_*.py")
        elif path.suffix == ".py":
            yield path
