import re
import subprocess
import sys

from tests.suite.runner.samples import FAILING, PASSING

CONFIG = """\
from pycheck.plugin.lit_format import PycheckTest

config.name = "sample"
config.suffixes = [".mir"]
config.environment["PATH"] = {tools!r} + os.pathsep + config.environment["PATH"]
config.test_format = PycheckTest()
"""
BUG = "# KNOWN-BUG: llvm==22: why\n"


def test_plain_lit_honours_the_directives(project, pinned):
    tests = {
        "plain": ("PASS", PASSING),
        "holds": ("PASS", '# ASSERT: count("S_NOP") == 1\n' + PASSING),
        "asserts": ("FAIL", '# ASSERT: count("S_NOP") == 2\n' + PASSING),
        "excused": ("XFAIL", BUG + FAILING),
        "mended": ("XPASS", BUG + PASSING),
        "misspelt": ("UNRESOLVED", "# ASERT: True\n" + PASSING),
        "needs": ("UNSUPPORTED", "# REQUIRES: more\n" + BUG + PASSING),
    }
    project.write({f"{name}.mir": text for name, (_, text) in tests.items()})
    project.write({"lit.cfg.py": CONFIG.format(tools=str(pinned(22).bin))})
    lit = [sys.executable, "-c", "from lit.main import main; main()", "-a", "-j1", project.root]
    said = subprocess.run(lit, env=project.env, capture_output=True, text=True).stdout
    codes = {name: code for code, name in re.findall(r"^(\w+): sample :: (\w+)", said, re.M)}
    assert codes == {name: code for name, (code, _) in tests.items()}
    assert "count('S_NOP') = 1" in said
