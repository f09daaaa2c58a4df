"""Orders and groups results, so that every format tells the same story."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pycheck.base.results import Finding, Result, Severity, Side, Verdict
from pycheck.report.model import Report, Section
from pycheck.report.style import counted

Table = Sequence[Sequence[str]]

_FILES_NAMED = 3
_FILES_AS_SUITES = 20

# Registers and free-standing numbers tell instances of one cause apart; opcodes tell causes apart.
_PARTICULARS = re.compile(
    r"\$[vsa]gpr\w+|\b[vsa](?:\d+(?:\.[lh])?\b|\[\d+:\d+\])|(?<![\w-])-?(?:0x[\da-f]+|\d+)\b"
)


@dataclass
class Cause:
    """The findings of one rule whose messages differ only in registers and numbers."""

    example: Finding
    results: list[Result]
    """One entry for each finding."""


def urgency(finding: Finding) -> tuple[bool, int]:
    """A sort key: errors before warnings, then by falling rank."""
    return finding.severity is not Severity.ERROR, -finding.rank


def ranked(result: Result) -> list[Finding]:
    return sorted(result.findings, key=urgency)


def has_news(result: Result) -> bool:
    """Whether it failed or has findings that no KNOWN-BUG line excuses."""
    excused = result.verdict is Verdict.KNOWN_BUG
    return result.verdict is Verdict.FAIL or (bool(result.findings) and not excused)


def faults(results: Iterable[Result]) -> list[list[Result]]:
    """The results with news, the most urgent first. Builds that agree share an entry."""
    alike: dict[object, list[Result]] = defaultdict(list)
    for result in filter(has_news, results):
        said = tuple((finding.rule, finding.message) for finding in result.findings)
        key = result.file, result.function, result.run, result.mcpu, result.verdict, result.reason
        alike[key, said].append(result)
    return sorted(
        alike.values(), key=lambda group: min(map(urgency, group[0].findings), default=(False, 0))
    )


def by_reason(results: Iterable[Result], verdict: Verdict) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        if result.verdict is verdict:
            groups[result.reason].append(result)
    return groups


def by_file_and_reason(results: Iterable[Result], verdict: Verdict) -> list[list[Result]]:
    groups = defaultdict(list)
    for result in results:
        if result.verdict is verdict:
            groups[result.file, result.reason].append(result)
    return list(groups.values())


def causes_by_rule(results: Iterable[Result]) -> dict[str, list[Cause]]:
    """The commonest rule first, and within it the commonest cause."""
    rules: dict[str, dict[str, Cause]] = defaultdict(dict)
    for result in filter(has_news, results):
        for finding in result.findings:
            general = _PARTICULARS.sub("_", finding.message)
            rules[finding.rule].setdefault(general, Cause(finding, [])).results.append(result)
    ordered = {
        rule: sorted(causes.values(), key=lambda cause: -len(cause.results))
        for rule, causes in rules.items()
    }
    return dict(sorted(ordered.items(), key=lambda item: -sum(len(c.results) for c in item[1])))


def overview(report: Report) -> Section:
    """Suites against builds, where the report keeps every result, and the tools used."""
    table = _suite_table(report.results) if report.counts is None else ()
    return Section("", "\n".join(_tools_used(report.results)), tuple(map(tuple, table)))


def _suite_table(results: Sequence[Result]) -> Table:
    """Suites against builds, headings first."""
    builds = builds_of(results)
    if not builds:
        return []
    suites = _suite_names({result.file for result in results})
    cells: dict[tuple[str, str | None], Counter[Verdict]] = defaultdict(Counter)
    for result in results:
        cells[suites[result.file], result.build][result.verdict] += 1
    columns: list[str | None] = [*builds, *{None} & {build for _, build in cells}]
    return [
        ["suite", *(build or "no build" for build in columns)],
        *(
            [suite, *(tally(cells[suite, build]) or "-" for build in columns)]
            for suite in sorted(set(suites.values()))
        ),
    ]


def _suite_names(files: Collection[str]) -> dict[str, str]:
    """A suite is a folder, or a file if a few share one. Full paths lose what they share."""
    paths = {file: PurePath(file) for file in files}
    folders = {path.parent for path in paths.values()}
    if len(folders) > 1 or len(files) > _FILES_AS_SUITES:
        paths = {file: path.parent for file, path in paths.items()}
    if all(folder.is_absolute() for folder in folders):
        above = PurePath(os.path.commonpath(list(folders))).parent
        paths = {file: path.relative_to(above) for file, path in paths.items()}
    return {file: str(path) for file, path in paths.items()}


def tally(summary: Mapping[Verdict, int]) -> str:
    return ", ".join(f"{summary[verdict]} {verdict}" for verdict in Verdict if summary.get(verdict))


def builds_of(results: Iterable[Result]) -> list[str]:
    return list(dict.fromkeys(result.build for result in results if result.build))


def _tools_used(results: Sequence[Result]) -> list[str]:
    """Sentences that name the checkers and each build's FileCheck."""
    checkers = dict.fromkeys(name for result in results for name in result.checkers)
    lines = [f"checkers: {', '.join(checkers)}"] if checkers else []
    uses = {(result.filecheck, result.build) for result in results if result.filecheck}
    for filecheck in sorted({filecheck for filecheck, _ in uses}):
        builds = [build for build in builds_of(results) if (filecheck, build) in uses]
        lines.append(f"FileCheck for {', '.join(builds)}: {filecheck}")
    return lines


def case_name(result: Result) -> str:
    """What tells a result from the others of its file and build."""
    run = f"RUN {result.run}" if result.run else None
    return ", ".join(filter(None, (result.function, run, result.mcpu)))


def title(group: Sequence[Result]) -> str:
    """Names one case, and the builds of the results given."""
    first = group[0]
    name, builds = case_name(first), ", ".join(builds_of(group))
    return first.file + (f": {name}" if name else "") + (f" on {builds}" if builds else "")


def extent(group: Sequence[Result]) -> str:
    """Where the results are, as exactly as fits on a line."""
    if len({(result.file, case_name(result)) for result in group}) == 1:
        return title(group)
    files = list(dict.fromkeys(result.file for result in group))
    where = ", ".join(files[:_FILES_NAMED])
    if len(files) > _FILES_NAMED:
        where += f" and {counted(len(files) - _FILES_NAMED, 'more file')}"
    builds = ", ".join(builds_of(group))
    count = counted(len(set(map(id, group))), "result")  # a cause lists one for each finding
    return f"{where}: {count}" + (f" on {builds}" if builds else "")


def counts_in_file(result: Result, side: Side) -> bool:
    """Whether lines on this side are lines of `result.file`, and not of a tool's output."""
    return side is Side.TEST or (side is Side.OUTPUT and not result.command)


def line_in_file(result: Result, finding: Finding | None = None) -> int | None:
    """The line of `result.file` that is nearest to the finding."""
    if finding and finding.line and counts_in_file(result, finding.side):
        return finding.line
    return result.line or result.run_line


def gist(result: Result) -> str:
    """The one thing to say of a result: its reason, or its most urgent finding."""
    if result.findings and (has_news(result) or not result.reason):
        finding = min(result.findings, key=urgency)
        return f"[{finding.rule}] {finding.message}"
    return result.reason
