"""Asking a build about its pass pipeline and its machine verifier."""

import re
from collections.abc import Sequence

from pycheck.llvm.builds import Build
from pycheck.llvm.invocation import Invocation
from pycheck.llvm.process import Completed, run_tool


def passes_run(invocation: Invocation, build: Build) -> tuple[str, ...] | None:
    """The passes that the command runs, in order, or None if that cannot be told."""
    if invocation.named_passes is not None:
        return None if "default" in invocation.named_passes else invocation.named_passes
    pipeline = build.pipeline(*invocation.pipeline_flags)
    # This analysis runs last wherever the pipeline is cut.
    return tuple(name for name in pipeline if name != "stack-frame-layout") or None


def passes_before(passes: Sequence[str], build: Build) -> set[str]:
    """Those that the standard pipeline runs before it first runs the latest of these."""
    order = build.pipeline("-O3")
    return set(order[: max((order.index(name) for name in set(passes) & set(order)), default=0)])


def reprint(build: Build, invocation: Invocation, mir: str, timeout: float) -> Completed:
    """Has the build parse, verify and print MIR, with no pass run."""
    flags = [*invocation.target_flags, "-x=mir", "-run-pass=none", "-o", "-"]
    return run_tool([build.tool("llc"), *flags], input=mir, timeout=timeout)


def verifier_complaints(stderr: str) -> dict[str, str]:
    """What the machine verifier said, by function."""
    complaints: dict[str, str] = {}
    for report in re.finditer(
        r"\*\*\* Bad machine code: .*\n- function: +(.*)\n(?:- .*\n)*", stderr
    ):
        complaints[report[1]] = complaints.get(report[1], "") + report[0]
    return complaints


def complaint(stderr: str, file: str = "<stdin>") -> str:
    """The part of a failed tool's message that says what went wrong. `file` was its input."""
    stderr = re.sub(r"(<stdin>|\bYAML)(?=:\d)", lambda _: file, stderr)
    stderr = re.sub(r"(?m)^/.*/llc: error: (/.*/llc: )?", "llc: error: ", stderr)
    if found := verifier_complaints(stderr):
        return "".join(found.values()).strip()
    noise = re.compile(r"PLEASE submit|Stack dump|\s*#?\d+ +(0x|\S+ +0x)|0\.\tProgram|.*warning: ")
    return "\n".join(line for line in stderr.splitlines() if not noise.match(line)).strip()


def is_fatal(done: Completed) -> bool:
    """A crash or an abort, as opposed to a diagnostic about the input or the command."""
    return done.crashed or bool(verifier_complaints(done.stderr))
