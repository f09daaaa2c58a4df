"""Gathers the results in the main process, prints their summary and writes `--json`."""

import sys
from collections.abc import Iterator

import pytest

from pycheck.base.errors import PycheckError
from pycheck.base.results import Result, Verdict
from pycheck.plugin.scheduling import PLAN
from pycheck.plugin.settings import SETTINGS
from pycheck.report.merging import in_order
from pycheck.report.model import Report
from pycheck.report.outputs import check_outputs, write_outputs
from pycheck.report.style import Style
from pycheck.report.terminal import render_summary
from pycheck.suite.packing import unpack
from pycheck.suite.source import shown


class Recorder:
    NAME = "pycheck-recorder"

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._outputs = {"json": config.option.json}
        self._results: dict[object, Result] = {}
        try:
            check_outputs(self._outputs)
        except PycheckError as error:
            raise pytest.UsageError(str(error)) from error

    def report(self) -> Report:
        results = in_order(list(self._results.values()))
        shard = self._config.stash[SETTINGS].shard
        plan = self._config.stash.get(PLAN, None)
        return Report(results, extra={"shard": str(shard), "plan": plan} if shard else {})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "pycheck_results"):
            for index, result in enumerate(unpack(report.pycheck_results)):
                # The items of a lit file all carry the results that concern the whole of it.
                in_lit = result.file, result.build, result.run, result.function
                in_python = report.nodeid, report.when, index
                self._results[in_python if result.file.endswith(".py") else in_lit] = result
        elif report.failed:  # a worker died
            self.pytest_collectreport(report)

    def pytest_collectreport(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if report.failed:
            file = shown(self._config.rootpath / report.fspath)
            reason = f"pytest could not run it\n{report.longreprtext}"
            self._results[report.nodeid] = Result(file=file, verdict=Verdict.ERROR, reason=reason)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._config.option.pycheck_options:  # `pycheck run` prints the report itself
            return
        if lines := list(self._summary()):
            terminalreporter.section("pycheck")
            terminalreporter.write_line("\n".join(lines))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._outputs["json"] and exitstatus != pytest.ExitCode.USAGE_ERROR:
            try:
                write_outputs(self.report(), self._outputs)
            except PycheckError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)

    def _summary(self) -> Iterator[str]:
        on_builds = [result for result in self.report().results if result.build]
        if on_builds:
            yield from render_summary(Report(on_builds), Style.of(sys.stdout))
