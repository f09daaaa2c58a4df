"""JUnit XML, for CI systems: a test suite for each file and build, a case for each result."""

from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pycheck.base.results import Result, Verdict
from pycheck.report import grouping, terminal
from pycheck.report.model import Conclusion, Report
from pycheck.report.style import one_line, printable

# JUnit has no word for inconclusive, and it must not read as a pass or a skip.
_TAGS = {
    Verdict.FAIL: "failure",
    Verdict.ERROR: "error",
    Verdict.INCONCLUSIVE: "error",
    Verdict.KNOWN_BUG: "skipped",
    Verdict.SKIPPED: "skipped",
}


def render(report: Report) -> str:
    root = Element("testsuites", name="pycheck")
    if report.conclusion:
        _add_conclusion(root, report.conclusion)
    # The failures behind a good conclusion, as in a bisection, must not turn a job red.
    accepted = report.conclusion and report.conclusion.ok
    tags = dict.fromkeys(_TAGS, "skipped") if accepted else _TAGS
    suites = defaultdict(list)
    for result in report.results:
        suites[result.file, result.build].append(result)
    for (file, build), results in suites.items():
        suite = SubElement(root, "testsuite", name=one_line(f"{file}[{build}]" if build else file))
        for result in results:
            _add_result(suite, result, tags.get(result.verdict))
    for element in (root, *root):
        _count(element)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_conclusion(root: Element, conclusion: Conclusion) -> None:
    suite = SubElement(root, "testsuite", name="conclusion")
    case = SubElement(suite, "testcase", classname="pycheck", name="conclusion")
    text = "\n".join(terminal.render_conclusion(conclusion))
    if conclusion.ok:
        SubElement(case, "system-out").text = text
    else:
        SubElement(case, "failure", message=one_line(conclusion.title)).text = text


def _add_result(suite: Element, result: Result, tag: str | None) -> None:
    name = one_line(grouping.case_name(result) or result.file)
    case = SubElement(
        suite, "testcase", classname=suite.attrib["name"], name=name, file=printable(result.file)
    )
    if line := grouping.line_in_file(result):
        case.set("line", str(line))
    if tag:
        message = one_line(grouping.gist(result))
        outcome = SubElement(case, tag, type=result.verdict.value, message=message)
        if tag != "skipped":
            outcome.text = "\n".join(terminal.render_case([result]))
    elif result.findings:
        SubElement(case, "system-out").text = "\n".join(terminal.render_case([result]))


def _count(element: Element) -> None:
    tags = Counter(child.tag for child in element.iter())
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    element.attrib.update({total: str(tags[tag]) for total, tag in totals.items()})
