"""A lit test format, so that `lit` and `check-llvm` honour ASSERT, VERIFY and KNOWN-BUG."""

import shutil
from pathlib import Path
from typing import Any

from lit import Test
from lit.formats import ShTest
from lit.util import pythonize_bool

from pycheck.base.config import load_config
from pycheck.base.errors import PycheckError
from pycheck.base.results import Result, Verdict
from pycheck.checks.run_rules import UNEXPECTED_PASS
from pycheck.llvm.builds import resolve_builds
from pycheck.report.model import Report
from pycheck.report.terminal import render_report
from pycheck.suite.adapter.config import Folder
from pycheck.suite.directives import resembles_directives
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import Runner
from pycheck.suite.source import Source


class PycheckTest(ShTest):  # type: ignore[misc]
    """`config.test_format = PycheckTest()`. A file with none of the directives runs as ever.

    The build is lit's `--param llvm=X`, else `llvm`, else the one that the configuration uses.
    `--param verify=1` acts as `VERIFY: all` everywhere.
    """

    def __init__(self, llvm: str | None = None, *, verify: bool = False, **sh_test: Any) -> None:
        super().__init__(**sh_test)
        self.llvm = llvm
        self.verify = verify

    def execute(self, test: Any, lit_config: Any) -> Any:
        path, params = Path(test.getSourcePath()).absolute(), lit_config.params
        verify = pythonize_bool(params.get("verify", self.verify))
        named = params.get("llvm", self.llvm)
        try:
            if not (verify or named or resembles_directives(Source.read(path).text)):
                return super().execute(test, lit_config)
            config = load_config(path.parent)
            (build,) = resolve_builds([named or _configured_tools(test.config)], config)
        except PycheckError as error:
            return Test.Result(Test.UNRESOLVED, f"{error}\n")
        folder = Folder(test.config, test.suite, Path(test.suite.source_root))
        results = Runner(build, RunOptions(config=config, verify=verify)).run(path, folder)
        return Test.Result(_code(results), "\n".join(render_report(Report(results))) + "\n")


def _configured_tools(config: Any) -> str:
    tools = getattr(config, "llvm_tools_dir", None)
    if found := tools or shutil.which("llc", path=config.environment.get("PATH")):
        return str(found)
    raise PycheckError("no llc is on PATH: set config.llvm_tools_dir, or give --param llvm=X")


def _code(results: list[Result]) -> Any:
    verdicts = {result.verdict for result in results}
    if Verdict.FAIL in verdicts:
        failed = [result for result in results if result.verdict is Verdict.FAIL]
        rules = {finding.rule for result in failed for finding in result.findings}
        return Test.XPASS if rules == {UNEXPECTED_PASS.name} else Test.FAIL
    if verdicts & {Verdict.ERROR, Verdict.INCONCLUSIVE}:
        return Test.UNRESOLVED
    if Verdict.KNOWN_BUG in verdicts:
        return Test.XFAIL
    return Test.PASS if Verdict.PASS in verdicts else Test.UNSUPPORTED
