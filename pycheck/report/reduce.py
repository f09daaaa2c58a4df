"""The report of a reduction, which is also the draft of a bug report."""

import shlex
from pathlib import Path

from msgspec.structs import replace

from pycheck.report.model import Conclusion, Report, Section
from pycheck.report.plain import plain_case
from pycheck.workflows.faults import errors_of
from pycheck.workflows.reduce.run import Reduction


def reduce_report(reduction: Reduction, test: Path) -> Report:
    found = reduction.result
    pasted = found.command.replace(f" {shlex.quote(found.file)} ", f" {shlex.quote(str(test))} ")
    result = replace(found, file=str(test), command=pasted)
    title = f"[AMDGPU] {result.mcpu}: {errors_of(result)[0].message}"
    facts = [f"Seen on LLVM {reduction.version}."] if reduction.version else []
    facts += [f"Not seen on {', '.join(reduction.passing)}."] if reduction.passing else []
    facts.append("Found by static analysis of the output; nothing ran on a GPU.")
    command = ["pycheck", "run", str(test), *(["--llvm", result.build] if result.build else [])]
    sections = (
        Section("The test", f"Written to {test}.", code=reduction.test),
        Section("What goes wrong", " ".join(facts), code=plain_case(result)),
        Section("To reproduce", code=shlex.join(command)),
    )
    return Report([result], Conclusion(title, False, sections), {"test": str(test)})
