import io
import itertools

import pytest
from msgspec.structs import replace

from pycheck.base.results import Severity, Verdict
from pycheck.report.grouping import overview
from pycheck.report.model import Conclusion, Report, Section
from pycheck.report.style import PLAIN, Style
from pycheck.report.terminal import print_report, print_results, render_report


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(report, style=PLAIN, **options):
    return "\n".join(render_report(report, style, **options))


def underlined(text):
    """What stands above each run of carets."""
    lines = text.splitlines()
    return [
        above[line.index("^") : line.rindex("^") + 1]
        for above, line in itertools.pairwise(lines)
        if "^" in line
    ]


def with_finding(result, **changes):
    return replace(result, findings=[replace(result.findings[0], **changes)])


def test_a_failure_shows_all_that_is_needed_to_reproduce_it(hazard):
    text = shown(Report([hazard]))
    assert text.startswith("FAIL suites/wmma/c.mir: c_overwritten, RUN 1, gfx1250 on 22\n")
    for part in (
        "RUN at line 1: llc %s -o - | FileCheck %s",
        "$ /opt/llvm/llc suites/wmma/c.mir -o -",
        "error[wmma-c-read]: v25 is overwritten",
        "--> output, line 104",
        "105 | S_ENDPGM 0",
        "path: bb.0 -> bb.1",
        "fix: insert 4 V_NOP",
        "checkers: hazards",
        "FileCheck for 22: the build's own",
    ):
        assert part in text


@pytest.mark.parametrize("width", [None, 120, 80, 50, 40])
def test_carets_stand_under_their_operand_at_any_width(hazard, width):
    text = shown(Report([hazard]), Style(width=width))
    assert underlined(text) == ["$vgpr24_vgpr25", "$vgpr25"]


def test_a_narrow_window_breaks_all_but_names_and_commands(report):
    lines = shown(report, Style(width=44)).splitlines()
    whole = ("FAIL", "SKIPPED", "KNOWN-BUG", "INCONCLUSIVE", "ERROR", "  RUN", "  $")
    assert [line for line in lines if len(line) > 44 and not line.startswith(whole)] == []


def test_lines_of_the_file_itself_are_given_with_its_name(report, hazard):
    assert "--> suites/wmma/c.mir:31" in shown(report)
    assert "--> suites/wmma/c.mir:104" in shown(Report([replace(hazard, command="")]))


def test_builds_that_agree_are_shown_once(report):
    assert shown(report).count("error[wmma-c-read]") == 1
    assert "c_overwritten, RUN 1, gfx1250 on 22, 23\n" in shown(report)


def test_findings_are_ranked_across_files(hazard):
    results = [
        with_finding(replace(hazard, file="a.s", verdict=Verdict.PASS), severity=Severity.WARNING),
        with_finding(replace(hazard, file="b.s"), rank=1),
        with_finding(replace(hazard, file="c.s"), rank=5),
    ]
    lines = shown(Report(results)).splitlines()
    heads = [line.partition(":")[0] for line in lines if line.startswith(("FAIL", "WARNING"))]
    assert heads == ["FAIL c.s", "FAIL b.s", "WARNING a.s"]


def test_causes_ignore_registers_and_numbers_but_not_opcodes(hazard):
    messages = ["V_ADD_U32 writes v[2:3] after 1", "V_ADD_U32 writes v7 after 3", "V_ADD_U16 too"]
    results = [with_finding(replace(hazard, function=text), message=text) for text in messages]
    text = shown(Report(results))
    assert "wmma-c-read: 3 findings\n    2 like: V_ADD_U32 writes v[2:3]" in text
    assert "1 like: V_ADD_U16 too" in text


def test_the_end_gives_every_reason_the_table_and_the_totals(report):
    text = shown(report)
    for reason in ("no such pass", "llc timed out", "unknown opcode V_X", "llvm<24: C is lost"):
        assert reason in text
    assert (
        "suite         22                   23       24\n"
        "suites/moves  1 skipped            1 error  1 inconclusive\n"
        "suites/wmma   2 fail, 1 known-bug  1 fail   1 pass\n"
    ) in text
    assert text.endswith("1 pass, 3 fail, 1 inconclusive, 1 error, 1 known-bug, 1 skipped")


@pytest.mark.parametrize(
    ("files", "rows"),
    [
        (["/opt/suites/a/x.mir", "/opt/suites/b/y.mir"], ["suites/a", "suites/b"]),
        (["/opt/a/x.mir", "/opt/a/y.mir"], ["a/x.mir", "a/y.mir"]),
        (["/opt/a/x.mir", "b/y.mir"], ["/opt/a", "b"]),
    ],
)
def test_suites_are_named_briefly(hazard, files, rows):
    table = overview(Report([replace(hazard, file=file) for file in files])).table
    assert [row[0] for row in table[1:]] == rows


def test_long_reports_are_cut_and_say_so(hazard):
    report = Report([replace(hazard, function=f"f{index}") for index in range(60)])
    assert "and 10 more cases" in shown(report)
    assert shown(report, verbose=True).count("FAIL ") == 60


def test_a_conclusion_stands_in_for_the_results(report):
    section = Section("Fixes", "One test.", (("test", "base"), ("c.mir", "fail")), "$ llc")
    report.conclusion = Conclusion("Accepted", True, (section,))
    assert shown(report) == "Fixes\n  One test.\n  test   base\n  c.mir  fail\n  $ llc\n\nAccepted"


@pytest.mark.parametrize(
    ("stream", "environment", "coloured"),
    [
        (Terminal, {}, True),
        (Terminal, {"NO_COLOR": "1"}, False),
        (Terminal, {"NO_COLOR": ""}, True),
        (Terminal, {"TERM": "dumb"}, False),
        (io.StringIO, {}, False),
        (io.StringIO, {"FORCE_COLOR": "1"}, True),
    ],
)
def test_colour(hazard, monkeypatch, stream, environment, coloured):
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    print_results([hazard], out := stream())
    assert ("\x1b[" in out.getvalue()) is coloured


@pytest.mark.parametrize("conclude", [False, True])
def test_control_codes_and_stray_bytes_never_reach_the_terminal(report_saying, conclude):
    out = io.TextIOWrapper(io.BytesIO(), encoding="ascii", newline="")
    print_report(report_saying("a\x1b[2J\r\x07\udce9é", conclude), out, verbose=True)
    assert not set(out.buffer.getvalue()) & set(b"\x1b\r\x07")
