"""One self-contained web page. The results travel as JSON, and `page/report.js` draws them."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import msgspec

from pycheck.base.results import Result, Verdict
from pycheck.report import grouping
from pycheck.report.json_report import to_json
from pycheck.report.model import Report, Section
from pycheck.report.style import printable

_WORST_FIRST = (
    Verdict.FAIL,
    Verdict.ERROR,
    Verdict.INCONCLUSIVE,
    Verdict.KNOWN_BUG,
    Verdict.PASS,
    Verdict.SKIPPED,
)
# The functions of a file have these in common, so the page holds each combination once.
_SHARED = ("build", "command", "run_text", "run_line", "checkers", "filecheck", "notes")
_OWN = ("verdict", "reason", "line", "input", "input_line", "output", "output_line")


def render(report: Report) -> str:
    page = files(__package__) / "page"
    script = (page / "report.js").read_text(encoding="utf-8")
    totals = grouping.tally(report.summary) or "nothing was checked"
    conclusion = report.conclusion
    mood = "" if not conclusion else "pass" if conclusion.ok else "fail"
    return Template((page / "report.html").read_text(encoding="utf-8")).substitute(
        title=_text(conclusion.title if conclusion else totals),
        mood=mood,
        sections="".join(part for section in _sections(report) for part in _section(section)),
        css=(page / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=to_json(_data(report.results)).replace("<", r"\u003c"),
    )


def _sections(report: Report) -> Sequence[Section]:
    return report.conclusion.sections if report.conclusion else [grouping.overview(report)]


def _section(section: Section) -> Iterator[str]:
    yield "<section>"
    if section.title:
        yield f"<h2>{_text(section.title)}</h2>"
    if section.text:
        yield f"<p>{_text(section.text)}</p>"
    if section.table:
        yield '<div class="scroll"><table>'
        for index, row in enumerate(section.table):
            tag = "td" if index else "th"
            yield f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in row)}</tr>"
        yield "</table></div>"
    if section.code:
        yield f"<pre>{_text(section.code)}</pre>"
    yield "</section>"


def _text(text: str) -> str:
    return escape(printable(text))


def _data(results: Sequence[Result]) -> dict[str, Any]:
    cases: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        cases[result.file, grouping.case_name(result)].append(result)
    shared: dict[tuple[Any, ...], int] = {}
    rows = [
        {"file": file, "name": name, "results": [_entry(result, shared) for result in group]}
        for (file, name), group in sorted(cases.items(), key=lambda case: _gravity(case[1]))
    ]
    return {
        "verdicts": _WORST_FIRST,
        "builds": list(dict.fromkeys(result.build for result in results)),
        "shared": [dict(zip(_SHARED, values, strict=True)) for values in shared],
        "cases": rows,
    }


def _gravity(group: list[Result]) -> tuple[int, tuple[bool, int]]:
    findings = (finding for result in group for finding in result.findings)
    return (
        min(_WORST_FIRST.index(result.verdict) for result in group),
        min(map(grouping.urgency, findings), default=(True, 1)),
    )


def _entry(result: Result, shared: dict[tuple[Any, ...], int]) -> dict[str, Any]:
    values = (getattr(result, field) for field in _SHARED)
    key = tuple(tuple(value) if isinstance(value, list) else value for value in values)
    entry = {field: value for field in _OWN if (value := getattr(result, field))}
    if result.findings:
        entry["findings"] = msgspec.to_builtins(grouping.ranked(result))
    return entry | {"shared": shared.setdefault(key, len(shared))}
