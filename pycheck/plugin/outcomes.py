"""Between pycheck's results and pytest's outcomes, in the process that runs the test."""

from collections.abc import Generator, Sequence

import pytest

from pycheck.base.errors import PycheckError
from pycheck.base.results import Finding, Result, Severity, Side, Verdict
from pycheck.checks.run_rules import ASSERT
from pycheck.llvm.builds import Build
from pycheck.report.terminal import render_case
from pycheck.suite.packing import pack
from pycheck.suite.source import shown

RESULTS = pytest.StashKey[list[Result]]()
"""What an item has judged so far."""
_CONCLUDED = pytest.StashKey[bool]()

_UNSOUND = (Verdict.FAIL, Verdict.ERROR, Verdict.INCONCLUSIVE)
_MOST_CASES = 20


def conclude(item: pytest.Item, results: Sequence[Result]) -> None:
    """Records the results, and ends the test as the gravest of them demands."""
    item.stash[RESULTS], item.stash[_CONCLUDED] = list(results), True
    if unsound := [result for result in results if result.verdict in _UNSOUND]:
        cases = ["\n".join(render_case([result])) for result in unsound[:_MOST_CASES]]
        more = [f"... and {len(unsound) - len(cases)} more"] * (len(unsound) > len(cases))
        pytest.fail("\n\n".join(cases + more), pytrace=False)
    for result in results:
        if result.verdict is Verdict.KNOWN_BUG:
            raise pytest.xfail.Exception(result.reason, pytrace=False)  # a traceback takes 10 ms
    if all(result.verdict is Verdict.SKIPPED for result in results):
        pytest.skip(results[0].reason if results else "no chosen RUN line or function is here")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Puts the results on the report, which pytest-xdist carries back from a worker."""
    report = yield
    if report.when == "call" or not report.passed:
        results = item.stash.get(RESULTS, []) if report.when == "call" else []
        if report.when != "call" or _CONCLUDED not in item.stash:
            results = [*results, _python_result(item, report, call)]
        report.pycheck_results = pack(results)  # type: ignore[attr-defined]
    return report


def build_of(item: pytest.Item) -> Build | None:
    """The build of a Python test that uses the `llvm` fixture."""
    build = item.callspec.params.get("_pycheck_build") if hasattr(item, "callspec") else None
    return build if isinstance(build, Build) else None


def blank_result(item: pytest.Item, verdict: Verdict, reason: str = "") -> Result:
    """For a Python test, whose name, less the build's, stands for a function's."""
    name, build = item.nodeid.partition("::")[2], build_of(item)
    if build:
        name = name.replace(f"[{build.name}]", "").replace(f"-{build.name}]", "]")
    line = item.location[1]
    return Result(
        file=shown(item.path),
        function=name,
        build=build.name if build else None,
        verdict=verdict,
        reason=reason,
        line=None if line is None else line + 1,
    )


def _python_result(
    item: pytest.Item, report: pytest.TestReport, call: pytest.CallInfo[None]
) -> Result:
    if report.passed:
        return blank_result(item, Verdict.PASS)
    if hasattr(report, "wasxfail"):
        return blank_result(item, Verdict.KNOWN_BUG, report.wasxfail.removeprefix("reason: "))
    if report.skipped and isinstance(report.longrepr, tuple):
        return blank_result(item, Verdict.SKIPPED, report.longrepr[2].removeprefix("Skipped: "))
    error = call.excinfo.value if call.excinfo else None
    if report.when == "call" and isinstance(error, AssertionError | pytest.fail.Exception | None):
        return failure(item, error, report.longreprtext)
    if isinstance(error, PycheckError):
        return blank_result(item, Verdict.ERROR, str(error))
    return blank_result(item, Verdict.ERROR, f"{error!r}\n{report.longreprtext}")


def failure(item: pytest.Item, error: BaseException | None, detail: str) -> Result:
    result = blank_result(item, Verdict.FAIL)
    message = str(error or detail).partition("\n")[0] or "an assertion does not hold"
    result.findings = [
        Finding(ASSERT.name, Severity.ERROR, result.line, message, detail=detail, side=Side.TEST)
    ]
    return result
