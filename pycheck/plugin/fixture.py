"""The `llvm` fixture, and the `known_bug` mark of the tests that use it."""

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from pycheck.base.errors import InputError
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.plugin.outcomes import RESULTS, blank_result, build_of, conclude, failure
from pycheck.plugin.settings import SETTINGS
from pycheck.suite.directives import Directive, KnownBug, parse_known_bug
from pycheck.suite.known_bugs import apply_known_bugs

if TYPE_CHECKING:
    from pycheck.plugin.llvm import Llvm


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_pycheck_build" in metafunc.fixturenames:
        builds = metafunc.config.stash[SETTINGS].builds
        metafunc.parametrize("_pycheck_build", builds, ids=[build.name for build in builds])


@pytest.fixture
def llvm(request: pytest.FixtureRequest, _pycheck_build: Build) -> Llvm:
    """An LLVM build. A test that uses it runs once for each."""
    from pycheck.plugin.llvm import Llvm  # the readers and checkers are slow to import

    return Llvm(_pycheck_build, request.config.stash[SETTINGS].options, request.node)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """Ends such a test by what it recorded and raised, and by its marks."""
    if not (build := build_of(item)):
        return (yield)
    from pycheck.checks.query import UndecidedError
    from pycheck.llvm.spelling import Inexpressible
    from pycheck.plugin.llvm import CrashError

    bugs = _known_bugs(item) if item.config.stash[SETTINGS].options.excuses else []
    results: list[Result] = item.stash.setdefault(RESULTS, [])
    try:
        yield
    except Inexpressible as error:
        results.append(blank_result(item, Verdict.SKIPPED, str(error)))
    except UndecidedError as error:
        results.append(blank_result(item, Verdict.INCONCLUSIVE, str(error)))
    except CrashError as error:
        results.append(blank_result(item, Verdict.FAIL))
        results[-1].findings = [error.finding]
    except (AssertionError, pytest.fail.Exception) as error:
        is_marked = any(bug.range.holds(build.version) is not False for bug in bugs)
        if not is_marked or isinstance(error, pytest.xfail.Exception):
            raise
        results.append(failure(item, error, str(error)))
    results = results or [blank_result(item, Verdict.PASS)]
    apply_known_bugs(results, bugs, build)
    conclude(item, results)


def _known_bugs(item: pytest.Item) -> list[KnownBug]:
    line = (item.location[1] or 0) + 1
    bodies = [" ".join(map(str, mark.args)) for mark in item.iter_markers("known_bug")]
    try:
        return [parse_known_bug(Directive("KNOWN-BUG", b, line, None, frozenset())) for b in bodies]
    except ValueError as error:
        raise InputError(f"known_bug: {error}", item.path, line) from None
