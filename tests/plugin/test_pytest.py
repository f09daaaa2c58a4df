import json
from xml.etree import ElementTree

from tests.suite.runner.samples import FAILING, LLC, PASSING, RUN, function

CONFIGURED = {"pyproject.toml": '[tool.pycheck]\nllvm = ["22", "23"]\n'}
MIXED = (
    RUN
    + function("good", "ASSERT: True")
    + function("bad", "ASSERT: False")
    + function("excused", "KNOWN-BUG: llvm==22: why", "ASSERT: False")
)

PYTHON_TESTS = f'''\
import pytest

MIR = """{function("f")}"""
PASS = dict(passes="post-RA-hazard-rec", mcpu="gfx90a")

@pytest.mark.parametrize("states", [4, 5])
def test_pad(llvm, states):
    assert llvm.run(MIR, **PASS)["f"].wait_states("V_READFIRST*", "V_READLANE*") == states

@pytest.mark.known_bug("llvm==22: why")
def test_excused(llvm):
    assert llvm.run(MIR, **PASS).function.absent("S_NOP")

@pytest.mark.known_bug("llvm==22: why")
def test_mended(llvm):
    assert llvm.run(MIR, **PASS).function.input.absent("S_NOP")

@pytest.mark.known_bug("llvm==22: why")
def test_refused(llvm):
    llvm.run(MIR.replace("S_ENDPGM", "S_NO_SUCH"), **PASS)

def test_newer_pass(llvm):
    llvm.run(MIR, "si-post-ra-16bit-mov-folding", mcpu="gfx1100")

def test_verified(llvm):
    llvm.verify(MIR, checkers="hazards", **PASS)

def test_unpadded(llvm):
    llvm.verify(MIR, "none", mcpu="gfx90a", checkers="hazards")
'''


def test_the_plugin_is_silent_until_it_is_turned_on(project):
    own_option = "def pytest_addoption(parser):\n    parser.addoption('--json')\n"
    project.write({"a.mir": FAILING, "test_a.py": "def test_a(): pass", "conftest.py": own_option})
    status, said = project.pytest("-q")
    assert status == 0
    assert "1 passed" in said
    assert "pycheck" not in said


def test_workers_junit_and_last_failed_work_as_usual(project):
    unjudged = f"# RUN: {LLC} %s -o /dev/null\n" + function("f", "ASSERT: True")
    project.write(CONFIGURED | {"a.mir": MIXED, "b.mir": PASSING, "c.mir": unjudged})
    status, said = project.pytest("-n2", "--junitxml=out.xml", "--json=out.json")
    assert status == 1
    assert "5 failed, 4 passed, 1 xfailed" in said
    assert len(ElementTree.parse(project.root / "out.xml").findall(".//testcase")) == 10
    summary = json.loads((project.root / "out.json").read_text())["summary"]
    assert (summary["fail"], summary["inconclusive"], summary["known-bug"]) == (3, 2, 1)
    assert "5 failed" in (said := project.pytest("--lf")[1])
    assert "passed" not in said


def test_k_chooses_functions_of_plain_lit_files_too(project):
    project.write({"a.mir": FAILING + function("second")})
    status, said = project.pytest("--llvm", "22", "-k", "second")
    assert (status, "1 passed, 1 deselected" in said) == (0, True)


def test_python_tests_reach_the_json_and_the_exit_status(project):
    project.write({"test_a.py": PYTHON_TESTS})
    assert project.run("test_a.py", "-j1")[0] == 1
    assert {name: verdict for _, name, verdict in project.verdicts()} == {
        "test_pad[4]": "pass",
        "test_pad[5]": "fail",
        "test_excused": "known-bug",
        "test_mended": "fail",
        "test_refused": "error",
        "test_newer_pass": "skipped",
        "test_verified::f": "pass",
        "test_unpadded::f": "fail",
    }


def test_an_unknown_pin_is_named_without_a_traceback(project):
    project.write({"a.mir": PASSING})
    status, said = project.pytest("--llvm=99")
    assert (status, "neither a pin nor a folder" in said, "builds.py" in said) == (2, True, False)
