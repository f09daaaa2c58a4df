import pytest
from msgspec.structs import replace

from pycheck.base.results import Finding, Mark, Result, Severity, Side, Verdict
from pycheck.report.model import Conclusion, Report, Section

WMMA = (
    "$vgpr40_vgpr41_vgpr42_vgpr43 = V_WMMA_BF16F32_16X16X32_BF16_w32_twoaddr "
    "$vgpr8_vgpr9_vgpr10_vgpr11, $vgpr24_vgpr25, 0, 0, implicit $exec"
)
ADD = "$vgpr25 = V_ADD_U32_e32 12, $vgpr1, implicit $exec"


@pytest.fixture
def hazard():
    """A failed VERIFY, whose lines count in what llc printed."""
    c_operand = WMMA.index("$vgpr24")
    finding = Finding(
        "wmma-c-read",
        Severity.ERROR,
        104,
        "v25 is overwritten after 0 of 4 VALU slots",
        (Mark(102, WMMA, "reads C", c_operand, c_operand + 14), Mark(104, ADD, "writes", 0, 7)),
        path=("bb.0", "bb.1"),
        fix="insert 4 V_NOP",
    )
    body = f"body: |\n  bb.0:\n    {WMMA}\n  bb.1:\n    {ADD}\n    S_ENDPGM 0\n"
    return Result(
        file="suites/wmma/c.mir",
        function="c_overwritten",
        line=7,
        run=1,
        run_line=1,
        run_text="llc %s -o - | FileCheck %s",
        command="/opt/llvm/llc suites/wmma/c.mir -o -",
        mcpu="gfx1250",
        build="22",
        verdict=Verdict.FAIL,
        findings=[finding],
        checkers=["hazards"],
        filecheck="the build's own",
        input=body.replace("S_ENDPGM 0", "S_ENDPGM 1"),
        input_line=9,
        output=body,
        output_line=100,
    )


@pytest.fixture
def report(hazard):
    """One result of every verdict, and a failed CHECK line."""
    clean = replace(hazard, findings=[], input="", output="")
    check = Finding(
        "filecheck",
        Severity.ERROR,
        31,
        "expected string not found",
        (Mark(31, "; CHECK: V_NOP", "this check", side=Side.TEST),),
        side=Side.TEST,
    )
    other = replace(clean, file="suites/moves/pairs.mir", function="pair")
    return Report(
        [
            hazard,
            replace(hazard, build="23"),
            replace(clean, build="24", verdict=Verdict.PASS),
            replace(clean, function="padded", findings=[check]),
            replace(other, verdict=Verdict.SKIPPED, reason="no such pass"),
            replace(other, build="23", verdict=Verdict.ERROR, reason="llc timed out"),
            replace(other, build="24", verdict=Verdict.INCONCLUSIVE, reason="unknown opcode V_X"),
            replace(hazard, function="old", verdict=Verdict.KNOWN_BUG, reason="llvm<24: C is lost"),
        ]
    )


@pytest.fixture
def report_saying(hazard):
    """Makes reports with the given text in every field that users or tools fill."""

    def make(text, conclude=False):
        mark = Mark(1, text, text)
        finding = Finding(text, Severity.ERROR, 1, text, (mark,), (text,), text, text)
        fields = "file function mcpu build reason command run_text filecheck input output"
        result = replace(
            hazard, **dict.fromkeys(fields.split(), text), notes=[text], output_line=1, findings=[]
        )
        results = [replace(result, findings=[finding]), replace(result, verdict=Verdict.ERROR)]
        section = Section(text, text, ((text, text), (text, text)), text)
        return Report(results, Conclusion(text, False, (section,)) if conclude else None)

    return make
