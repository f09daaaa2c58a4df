"""GitHub Actions workflow commands, which show findings on the lines of a pull request."""

from pycheck.base.results import Finding, Result, Verdict
from pycheck.report import grouping, terminal
from pycheck.report.model import Report
from pycheck.report.paths import relative_to_checkout
from pycheck.report.style import printable

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    """The most urgent first, since GitHub shows only the first ten of each level."""
    lines = []
    if conclusion := report.conclusion:
        level = "notice" if conclusion.ok else "error"
        lines.append(_command(level, conclusion.title, title="pycheck"))
        if conclusion.ok:  # the failures behind it, as in a bisection, are evidence
            return "".join(lines)
    for group in grouping.faults(report.results):
        first = group[0]
        for finding in grouping.ranked(first):
            text = "\n".join(terminal.render_finding(first, finding))
            message = f"{grouping.title(group)}\n{text}"
            lines.append(_annotation(finding.severity, message, first, finding))
    for verdict, level in ((Verdict.ERROR, "error"), (Verdict.INCONCLUSIVE, "warning")):
        for group in grouping.by_file_and_reason(report.results, verdict):
            lines.append(_annotation(level, group[0].reason, group[0]))
    return "".join(lines)


def _annotation(level: str, message: str, result: Result, finding: Finding | None = None) -> str:
    return _command(
        level,
        message,
        file=relative_to_checkout(result.file).as_posix(),
        line=str(grouping.line_in_file(result, finding) or 1),
        title=f"pycheck {finding.rule if finding else result.verdict}",
    )


def _command(level: str, message: str, **properties: str) -> str:
    pairs = (
        f"{key}={printable(value).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
    )
    return f"::{level} {','.join(pairs)}::{printable(message).translate(_MESSAGE_ESCAPES)}\n"
