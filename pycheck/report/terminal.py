"""The report for people at a terminal: faults first, then what was not judged, then the totals."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from pycheck.base.results import Finding, Result, Severity, Verdict
from pycheck.report import grouping
from pycheck.report.excerpt import excerpt
from pycheck.report.model import Conclusion, Report
from pycheck.report.style import PLAIN, Style, counted, one_line

COLOURS = {
    Verdict.PASS: "green",
    Verdict.FAIL: "red",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.ERROR: "magenta",
    Verdict.KNOWN_BUG: "cyan",
    Verdict.SKIPPED: "blue",
}

# How much is shown unless all is asked for.
_FAULTS, _FINDINGS, _REASONS, _CAUSES = 50, 20, 30, 3


def print_results(
    results: Sequence[Result], stream: TextIO | None = None, *, verbose: bool = False
) -> None:
    print_report(Report(list(results)), stream, verbose=verbose)


def print_report(report: Report, stream: TextIO | None = None, *, verbose: bool = False) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in render_report(report, Style.of(stream), verbose=verbose):
        print(line.encode(encoding, "replace").decode(encoding), file=stream)
    stream.flush()


def render_report(report: Report, style: Style = PLAIN, *, verbose: bool = False) -> Iterator[str]:
    """The whole report. A conclusion stands in for the results unless all is asked for."""
    if verbose or not report.conclusion:
        yield from render_faults(report.results, style, verbose=verbose)
        yield from render_summary(report, style, verbose=verbose)
    if report.conclusion:
        yield from render_conclusion(report.conclusion, style)


def render_faults(
    results: Sequence[Result], style: Style = PLAIN, *, verbose: bool = False
) -> Iterator[str]:
    faults = grouping.faults(results)
    shown = faults if verbose else faults[:_FAULTS]
    for group in shown:
        yield from render_case(group, style, verbose=verbose)
        yield ""
    if hidden := len(faults) - len(shown):
        yield from _more(hidden, "case", style, 0)
        yield ""


def render_case(
    group: Sequence[Result], style: Style = PLAIN, *, verbose: bool = False
) -> Iterator[str]:
    """One case in full. `group` is its result on each build that agrees with the first."""
    result = group[0]
    word, colour = result.verdict.upper(), COLOURS[result.verdict]
    if result.verdict is Verdict.PASS and result.findings:
        word, colour = "WARNING", "yellow"
    yield f"{style.paint(word, colour, bold=True)} {style.paint(grouping.title(group), bold=True)}"
    yield from _reason(result.reason, style)
    yield from _provenance(result, style)
    findings = grouping.ranked(result)
    shown = findings if verbose else findings[:_FINDINGS]
    for finding in shown:
        yield from render_finding(result, finding, style)
    yield from _more(len(findings) - len(shown), "finding", style, 2)


def render_finding(result: Result, finding: Finding, style: Style = PLAIN) -> Iterator[str]:
    colour = "red" if finding.severity is Severity.ERROR else "yellow"
    yield from style.wrap(f"{finding.severity}[{finding.rule}]: {finding.message}", 2, colour)
    yield from excerpt(result, finding, style, colour)
    if finding.path:
        yield from style.wrap(f"path: {' -> '.join(finding.path)}", 4)
    yield from style.verbatim(finding.detail, 4)
    if finding.fix:
        yield from style.wrap(f"fix: {finding.fix}", 4, "green")


def render_summary(report: Report, style: Style = PLAIN, *, verbose: bool = False) -> Iterator[str]:
    """What was not judged and why, findings by rule, suites against builds, and the totals."""
    results = report.results
    for verdict in (Verdict.SKIPPED, Verdict.KNOWN_BUG, Verdict.INCONCLUSIVE, Verdict.ERROR):
        yield from _paragraph(_reasons(results, verdict, style, verbose))
    yield from _paragraph(_rules(results, style, verbose))
    overview = grouping.overview(report)
    yield from _paragraph(render_table(overview.table, style))
    yield from style.wrap(overview.text, 0)
    totals = [
        style.paint(f"{count} {verdict}", COLOURS[verdict], bold=True)
        for verdict, count in report.summary.items()
        if count
    ]
    if style.fits(len(grouping.tally(report.summary))):
        yield ", ".join(totals) or "nothing was checked"
    else:
        yield from totals


def render_conclusion(conclusion: Conclusion, style: Style = PLAIN) -> Iterator[str]:
    for section in conclusion.sections:
        yield style.paint(section.title, bold=True)
        yield from style.wrap(section.text, 2)
        yield from render_table(section.table, style, 2)
        yield from style.verbatim(section.code, 2)
        yield ""
    yield from style.wrap(conclusion.title, 0, "green" if conclusion.ok else "red")


def render_table(table: grouping.Table, style: Style = PLAIN, indent: int = 0) -> Iterator[str]:
    """Aligned columns under their headings, or a list for each row if they do not fit."""
    rows = [[one_line(cell) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if style.fits(indent + sum(widths) + 2 * len(widths) - 2):
        for index, row in enumerate(rows):
            line = "  ".join(map(str.ljust, row, widths, strict=False)).rstrip()
            yield " " * indent + style.paint(line, bold=index == 0)
        return
    for name, *cells in rows[1:]:
        yield " " * indent + style.paint(name, bold=True)
        for heading, cell in zip(rows[0][1:], cells, strict=True):
            yield from style.wrap(f"{heading}: {cell}", indent + 2)


def _reason(reason: str, style: Style) -> Iterator[str]:
    """Lines after the first are a tool's own words, whose carets must stay in place."""
    first, _, rest = reason.partition("\n")
    yield from style.wrap(first, 2)
    yield from style.verbatim(rest, 2)


def _provenance(result: Result, style: Style) -> Iterator[str]:
    if result.run_text:
        place = f" at line {result.run_line}" if result.run_line else ""
        yield from style.verbatim(f"RUN{place}: {result.run_text}", 2)
    if result.command:
        yield from style.verbatim(f"$ {result.command}", 2)
    for note in result.notes:
        yield from style.wrap(f"note: {note}", 2)


def _reasons(
    results: Sequence[Result], verdict: Verdict, style: Style, verbose: bool
) -> Iterator[str]:
    groups = list(grouping.by_reason(results, verdict).items())
    shown = groups if verbose else groups[:_REASONS]
    for reason, group in shown:
        word = style.paint(verdict.upper(), COLOURS[verdict], bold=True)
        yield f"{word} {style.paint(grouping.extent(group))}"
        yield from _reason(reason, style)
        if verdict is Verdict.ERROR:
            yield from _provenance(group[0], style)
        if verbose and len(group) > 1:
            yield from (f"    {style.paint(grouping.title([result]))}" for result in group)
    yield from _more(len(groups) - len(shown), f"{verdict} reason", style, 0)


def _rules(results: Sequence[Result], style: Style, verbose: bool) -> Iterator[str]:
    rules = grouping.causes_by_rule(results)
    totals = {rule: sum(len(cause.results) for cause in causes) for rule, causes in rules.items()}
    if sum(totals.values()) < 2:
        return
    yield style.paint("Findings by rule and cause", bold=True)
    for rule, causes in rules.items():
        yield from style.wrap(f"{rule}: {counted(totals[rule], 'finding')}", 2)
        shown = causes if verbose else causes[:_CAUSES]
        for cause in shown:
            yield from style.wrap(
                f"{len(cause.results)} like: {one_line(cause.example.message)}", 4
            )
            yield from style.wrap(f"in {grouping.extent(cause.results)}", 6, "blue")
        yield from _more(len(causes) - len(shown), "cause", style, 4)


def _more(count: int, noun: str, style: Style, indent: int) -> Iterator[str]:
    if count:
        yield from style.wrap(f"... and {counted(count, f'more {noun}')}; -v shows all", indent)


def _paragraph(lines: Iterable[str]) -> list[str]:
    kept = list(lines)
    return [*kept, ""] if kept else []
