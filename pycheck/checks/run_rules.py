"""The findings that come from running a test, and not from a checker."""

from pycheck.checks.rule import Rule
from pycheck.isa.targets import SUPPORTED


def _rule(name: str, summary: str, remedy: str, source: str) -> Rule:
    return Rule(name=name, summary=summary, targets=SUPPORTED, remedy=remedy, source=source)


CRASH = _rule(
    "crash",
    "A tool crashed, or stopped with a fatal error, on an input that verifies.",
    "Shrink the input with `pycheck reduce`, and try it on a build with assertions.",
    "The tool's exit status.",
)
VERIFIER = _rule(
    "verifier",
    "LLVM's machine verifier accepts a pass's input and rejects its output.",
    "Mend the pass; the verifier's own words are in the finding.",
    "`llc -verify-machineinstrs`.",
)
FILECHECK = _rule(
    "filecheck",
    "A CHECK line does not hold.",
    "Mend the pass, or if the new output is right, regenerate the lines with `pycheck update`.",
    "FileCheck.",
)
ASSERT = _rule(
    "assert",
    "An ASSERT line is false, or asks about something that the function does not have.",
    "Read the values in the finding; `docs/query-api.md` describes each query.",
    "The test.",
)
COMMAND = _rule(
    "command",
    "A command such as `diff`, `grep` or `not` did not find what the test expects.",
    "Paste the command from the report to see its output.",
    "The command's exit status.",
)
TOOL_FAILED = _rule(
    "tool-failed",
    "The tool under test ended with an error that the test does not expect.",
    "Paste the command from the report to see its output.",
    "The tool's exit status.",
)
UNEXPECTED_PASS = _rule(
    "unexpected-pass",
    "A test passes on a build that its KNOWN-BUG or XFAIL line covers.",
    "Narrow the range, or list the bug's id under `fixed` for a fork that has the fix.",
    "The test.",
)
MISSING_FUNCTION = _rule(
    "missing-function",
    "A function that has directives is not in the tool's output.",
    "Check the function's name, and that the RUN line prints it.",
    "The test.",
)
NO_SUCH_PROCESSOR = _rule(
    "no-such-processor",
    "One of LLVM's own tests names a processor that no build has, so it checks code for none.",
    "Correct the RUN line's `-mcpu`.",
    "LLVM's warning.",
)

RUN_RULES = (
    *(CRASH, VERIFIER, FILECHECK, ASSERT),
    *(COMMAND, TOOL_FAILED, UNEXPECTED_PASS, MISSING_FUNCTION, NO_SUCH_PROCESSOR),
)
