"""A result as plain text, for the preformatted part of a conclusion."""

from pycheck.base.results import Result
from pycheck.report.style import Style
from pycheck.report.terminal import render_case


def plain_case(result: Result) -> str:
    return "\n".join(render_case([result], Style(colour=False, width=100))).strip("\n")
