"""SARIF 2.1.0, for code scanning services and editors."""

import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from pycheck.base.results import Finding, Result, Verdict
from pycheck.checks.catalogue import all_rules
from pycheck.report import grouping
from pycheck.report.json_report import to_json
from pycheck.report.model import Report
from pycheck.report.paths import relative_to_checkout

Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(report: Report) -> str:
    results = [
        _result(group, finding)
        for group in grouping.faults(report.results)
        for finding in grouping.ranked(group[0])
    ]
    rules = _rules({result["ruleId"] for result in results})
    run = {
        "tool": {"driver": {"name": "pycheck", "version": version("llvm-pycheck"), "rules": rules}},
        "invocations": [_invocation(report)],
        "results": results,
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1)


def _rules(names: set[str]) -> list[Json]:
    described = {
        rule.name: {
            "fullDescription": {"text": rule.summary},
            "help": {"text": f"{rule.summary}\n\nRemedy: {rule.remedy}"},
        }
        for rule in all_rules()
    }
    return [{"id": name, **described.get(name, {})} for name in sorted(names)]


def _result(group: list[Result], finding: Finding) -> Json:
    result = group[0]
    path = " -> ".join(finding.path)
    parts = (
        finding.message,
        f"In {grouping.title(group)}.",
        path and f"Path: {path}",
        finding.detail,
        finding.fix and f"Fix: {finding.fix}",
    )
    marks = [mark for mark in finding.marks if grouping.counts_in_file(result, mark.side)]
    return {
        "ruleId": finding.rule,
        "level": finding.severity.value,
        "message": _message("\n".join(filter(None, parts))),
        "locations": [_location(result, grouping.line_in_file(result, finding))],
        "relatedLocations": [
            _location(result, mark.line) | {"id": index, "message": _message(mark.label)}
            for index, mark in enumerate(marks)
        ],
        "properties": {"builds": grouping.builds_of(group), "command": result.command},
    }


def _invocation(report: Report) -> Json:
    """What was not checked, so that an empty list of results is not taken for a clean bill."""
    notifications = [
        {
            "level": level,
            "message": _message(f"{verdict}: {group[0].reason}"),
            "locations": [_location(group[0], grouping.line_in_file(group[0]))],
        }
        for verdict, level in ((Verdict.ERROR, "error"), (Verdict.INCONCLUSIVE, "warning"))
        for group in grouping.by_file_and_reason(report.results, verdict)
    ]
    return {
        "executionSuccessful": not report.summary[Verdict.ERROR],
        "toolExecutionNotifications": notifications,
    }


def _location(result: Result, line: int | None) -> Json:
    path = relative_to_checkout(result.file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    location: Json = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}
    }
    if result.function:
        location["logicalLocations"] = [{"name": result.function, "kind": "function"}]
    return location


def _message(text: str) -> Json:
    """SARIF reads `[text](target)` as a link. A lone `v[0:7]` is none, and stays as it is."""
    return {"text": text.replace("](", "] (")}
