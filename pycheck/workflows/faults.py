"""Telling one fault from another, and writing the test that shows one."""

import re
import shlex
from collections.abc import Sequence

from pycheck.base.results import Finding, Result, Severity, Verdict

_LAST_WORDS = re.compile(r"Bad machine code: .*|Assertion `.*' failed|LLVM ERROR: .*")


def last_words(finding: Finding) -> str:
    """What tells one crash or verifier complaint from another; empty for other findings."""
    found = _LAST_WORDS.search(f"{finding.message}\n{finding.detail}")
    return re.sub(r"\d+", "N", found[0].removesuffix(" ***")) if found else ""


def fault_of(finding: Finding) -> str:
    words = last_words(finding)
    return f"{finding.rule} ({words})" if words else finding.rule


def errors_of(result: Result) -> list[Finding]:
    findings = result.findings if result.verdict is Verdict.FAIL else ()
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def faults_of(result: Result) -> set[str]:
    return set(map(fault_of, errors_of(result)))


def ready_test(
    code: str, argv: Sequence[str], function: str, about: str, suffix: str = ".mir"
) -> str:
    """A lit test that runs `llc` on MIR or IR and has every checker judge the output."""
    name = function if function.isidentifier() else "{{.*}}"
    label = f"name: {name}" if any("-run-pass" in word for word in argv) else f"{name}:"
    lines = [
        f"RUN: llc {shlex.join(argv)} -verify-machineinstrs %s -o - | FileCheck %s",
        "VERIFY: all",
        "",
        about,
        "",
        f"CHECK-LABEL: {label}",
    ]
    comment = "#" if suffix == ".mir" else ";"
    return "".join(f"{comment} {line}".rstrip() + "\n" for line in lines) + f"\n{code}"
