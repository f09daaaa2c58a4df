"""A summary in GitHub-flavoured Markdown, for a pull request or a job's summary page."""

import re
from collections.abc import Iterator

from pycheck.base.results import Verdict
from pycheck.report import grouping, terminal
from pycheck.report.model import Report, Section
from pycheck.report.style import counted, one_line, printable

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536
_MOST_ROWS = 100
_MOST_CODE = 6_000

# Anything that could be markup, a link, a mention or an emoji, and what starts a list or a rule.
_RISKY = re.compile(r"[^\w,.:;()'\"/-]|_|://|www\.|:\S+:")
_RISKY_FIRST = re.compile(r"\d+[.)]|[-:]+")


def render(report: Report) -> str:
    conclusion = report.conclusion
    totals = grouping.tally(report.summary) or "nothing was checked"
    parts = [f"## {_text(conclusion.title if conclusion else f'pycheck: {totals}')}\n"]
    room = _MOST_CHARACTERS
    sections = iter(conclusion.sections) if conclusion else _sections(report)
    for section in sections:
        part = "\n".join(_section(section))
        room -= len(part)
        if room < 0:
            left = counted(1 + sum(1 for _ in sections), "more section")
            parts.append(f"Left out for length: {left}. The HTML and JSON reports are complete.\n")
            break
        parts.append(part)
    return "\n".join(parts)


def _sections(report: Report) -> Iterator[Section]:
    results = report.results
    yield grouping.overview(report)
    rules = tuple(
        (rule, str(len(cause.results)), cause.example.message, grouping.extent(cause.results))
        for rule, causes in grouping.causes_by_rule(results).items()
        for cause in causes
    )
    if rules:
        yield Section("Findings by rule and cause", table=(("rule", "count", "like", "in"), *rules))
    reasons = tuple(
        (verdict.value, reason.partition("\n")[0], grouping.extent(group))
        for verdict in (Verdict.ERROR, Verdict.INCONCLUSIVE, Verdict.KNOWN_BUG, Verdict.SKIPPED)
        for reason, group in grouping.by_reason(results, verdict).items()
    )
    if reasons:
        yield Section("Neither passed nor failed", table=(("verdict", "reason", "in"), *reasons))
    for group in grouping.faults(results):
        yield Section(grouping.title(group), code="\n".join(terminal.render_case(group)))


def _section(section: Section) -> Iterator[str]:
    if section.title:
        yield f"### {_text(section.title)}\n"
    if section.text:
        yield "  \n".join(filter(None, map(_text, section.text.splitlines()))) + "\n"
    if section.table:
        yield _table(section.table)
    if section.code:
        code = printable(section.code).rstrip("\n")
        if len(code) > _MOST_CODE:
            code = code[:_MOST_CODE] + "\n[cut for length]"
        fence = _backticks(code, 3)
        yield f"{fence}text\n{code}\n{fence}\n"


def _table(table: grouping.Table) -> str:
    heading, *rows = ([_text(cell).replace("|", r"\|") for cell in row] for row in table)
    shown = [heading, ["---"] * len(heading), *rows[:_MOST_ROWS]]
    text = "".join(f"| {' | '.join(row)} |\n" for row in shown)
    hidden = len(rows) - _MOST_ROWS
    return f"{text}\nAnd {counted(hidden, 'more row')}.\n" if hidden > 0 else text


def _text(text: str) -> str:
    """Risky words go into code spans: a backslash stops neither a mention nor a bare link."""
    return " ".join(
        _code(word) if _RISKY.search(word) or (not index and _RISKY_FIRST.fullmatch(word)) else word
        for index, word in enumerate(one_line(text).split())
    )


def _code(word: str) -> str:
    code = word.rstrip(",;:") or word
    ticks, pad = _backticks(code, 1), " " * ("`" in code)
    return f"{ticks}{pad}{code}{pad}{ticks}{word[len(code) :]}"


def _backticks(text: str, least: int) -> str:
    """A fence that nothing in the text can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
