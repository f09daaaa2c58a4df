"""Reads what each build prints for every MIR test of an LLVM tree.

    python benchmarks/mir_reader.py llvm/test/CodeGen/AMDGPU --llvm 22 --llvm 23 --llvm 24

Each test's first plain `llc` RUN line is run as written. Exits 1 if any output cannot be read.
"""

import argparse
import re
import shlex
import sys
import time
from collections import Counter
from pathlib import Path

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.isa.targets import parse_target
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.invocation import parse_invocation
from pycheck.llvm.process import run_tool
from pycheck.program.mir import read_mir


def first_command(test):
    text = test.read_text().replace("\\\n# RUN:", " ")
    line = re.search(r"^#\s*RUN:\s*llc\s([^|\n]*)", text, re.MULTILINE)
    words = shlex.split(line[1]) if line else []
    words = ["-" if word.startswith("%t") else word for word in words if word not in ("<", "2>&1")]
    return [word.replace("%s", str(test)) for word in words]


def measure(tests, build):
    tally, seconds = Counter(), 0.0
    for test in tests:
        if not (words := first_command(test)):
            continue
        output = run_tool([build.tool("llc"), *words], timeout=60).stdout
        if not output.startswith("---"):
            continue
        start = time.process_time()
        try:
            target = parse_invocation(words).target or parse_target("generic")
            functions = read_mir(output, test.name, target).functions
        except PycheckError as error:
            print(error)
            tally["unread"] += 1
            continue
        seconds += time.process_time() - start
        tally["files"] += 1
        tally["functions"] += len(functions)
        tally["instructions"] += sum(len(list(item.instructions())) for item in functions)
        tally.update(doubt.message for item in functions for doubt in item.doubts)
    print(build.name, dict(tally), f"{tally['instructions'] / seconds:,.0f} instructions a second")
    return tally["unread"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path)
    parser.add_argument("--llvm", action="append", default=[])
    args = parser.parse_args()
    tests = sorted(args.tests.rglob("*.mir"))
    sys.exit(any(measure(tests, build) for build in resolve_builds(args.llvm, Config())))


if __name__ == "__main__":
    main()
