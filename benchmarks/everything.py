"""Times each feature through each interface, on small and large inputs, beside its baseline.

    python benchmarks/everything.py llvm/test/CodeGen/AMDGPU [--seed N] [--only check]

The inputs are drawn by the seed from LLVM 22's tests: one file for `small`, and many for `large`.
Prints a Markdown table. Source builds are timed by `bisection.py` and `ci/overlay-gate.sh`.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import timed

from pycheck.base.config import Config, shipped
from pycheck.llvm.builds import resolve_builds

PYCHECK = [sys.executable, "-m", "pycheck"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
LIT = [sys.executable, "-c", "from lit.main import main; main()", "-q"]
TARGET = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"]
PASS = "post-RA-hazard-rec"
LIT_CONFIG = """\
import lit.formats
config.name, config.suffixes, config.test_format = "sample", [".mir"], lit.formats.ShTest()
config.environment["PATH"] = {bin!r} + ":" + config.environment["PATH"]
"""


@dataclass
class Inputs:
    size: str
    llc: Path
    tests: Path
    """A folder of lit tests."""
    sources: list[Path]
    """IR, with `.s` beside each file."""
    mir: Path
    """The largest of them, stopped before the hazard recogniser."""

    @property
    def ir(self):
        return self.mir.with_suffix(".ll")

    @property
    def assembly(self):
        return [source.with_suffix(".s") for source in self.sources]


def prepare(size, count, tree, folder, rng):
    (build,) = resolve_builds(["22"], Config())
    llc, tests = build.tool("llc"), folder / "tests"
    tests.mkdir(parents=True)
    (tests / "lit.cfg.py").write_text(LIT_CONFIG.format(bin=str(build.bin)))
    plain = [
        t for t in sorted(tree.glob("*.mir")) if not re.search(r"REQUIRES|%[Sp]", t.read_text())
    ]
    for test in rng.sample(plain, count):
        shutil.copy(test, tests)
    candidates = [t for t in sorted(tree.glob("*.ll")) if "-mcpu=gfx942" in t.read_text()]
    candidates = [t for t in candidates if t.stat().st_size < 20_000 * count]
    sources = []
    for test in rng.sample(candidates, len(candidates)):
        source = Path(shutil.copy(test, folder))
        if len(sources) == min(count, 30):
            break
        if not subprocess.run([llc, *TARGET, source], capture_output=True).returncode:
            sources.append(source)
    largest = max(sources, key=lambda source: source.with_suffix(".s").stat().st_size)
    mir = largest.with_suffix(".mir")
    subprocess.run([llc, *TARGET, f"-stop-before={PASS}", largest, "-o", mir], check=True)
    return Inputs(size, llc, tests, sources, mir)


def api(expression):
    return [sys.executable, "-c", f"import glob, pycheck; from pathlib import Path; {expression}"]


def features(given):
    """Each feature's name, its baseline's name and command, and its command by interface."""
    llvm, cpu = ["--llvm", "22"], ["--mcpu", "gfx942"]
    each_test = f"[pycheck.run(t, llvm='22') for t in glob.glob('{given.tests}/*.mir')]"
    runs = {
        "CLI": [*PYCHECK, "run", given.tests, *llvm],
        "pytest": [*PYTEST, given.tests, *llvm],
        "API": api(each_test),
    }
    yield "run, first", ("lit", [*LIT, given.tests]), runs
    yield "run, again", ("lit", [*LIT, given.tests]), runs

    compile_each = 'llc=$1; shift; for f; do "$llc" ' + " ".join(TARGET) + ' "$f" -o -; done'
    compiling = "llc", ["sh", "-c", compile_each, "sh", given.llc, *given.sources]
    checks = {"CLI": [*PYCHECK, "check", "-j1", *given.assembly]}
    checks["API"] = api(f"pycheck.check(*{list(map(str, given.assembly))})")
    yield "check", compiling, checks
    yield "compare", compiling, {"CLI": [*PYCHECK, "compare", *given.assembly]}

    one_pass = "llc", [given.llc, *TARGET, f"-run-pass={PASS}", given.mir, "-o", "-"]
    arguments = f"Path({str(given.mir)!r}), {PASS!r}, mcpu='gfx942'"
    test = given.mir.with_name("test_verify.py")
    test.write_text(f"from pathlib import Path\ndef test(llvm): llvm.verify({arguments})\n")
    verifies = {"CLI": [*PYCHECK, "verify", given.mir, "--pass", PASS, *cpu, *llvm]}
    verifies["pytest"] = [*PYTEST, test, *llvm]
    verifies["API"] = api(f"pycheck.verify({arguments}, llvm='22')")
    yield "verify", one_pass, verifies
    pairs = {"CLI": [*PYCHECK, "equiv", given.mir, given.mir]}
    pairs["API"] = api(f"pycheck.equiv({str(given.mir)!r}, {str(given.mir)!r})")
    yield "equiv", one_pass, pairs

    whole = "llc", [given.llc, *TARGET, given.ir, "-o", "-"]
    yield "blame", whole, {"CLI": [*PYCHECK, "blame", given.ir, *cpu, *llvm]}
    lit = "lit", [*LIT, given.tests]
    yield "lint", lit, {"CLI": [*PYCHECK, "lint", given.tests, *llvm]}
    yield "gate", lit, {"CLI": [*PYCHECK, "gate", given.tests, "--base", "22", "--candidate", "23"]}
    yield "update", lit, {"CLI": [*PYCHECK, "update", given.tests, *llvm]}


def single_features():
    wmma = shipped("suites") / "wmma" / "c-operand.mir"
    builds = [word for major in ("22", "23", "24") for word in ("--llvm", major)]
    yield "--help", [*PYCHECK, "--help"]
    yield "run, the shipped suites", [*PYCHECK, "run", shipped("suites"), "--no-cache"]
    yield "bisect, three pins", [*PYCHECK, "bisect", wmma, *builds, "--no-cache"]
    yield "reduce", [*PYCHECK, "reduce", wmma, "--llvm", "23"]
    yield "mutate", [*PYCHECK, "mutate", wmma, "--llvm", "24"]
    yield "sweep, 1,000 cases", [*PYCHECK, "sweep", "wmma", "--limit", "1000", "--llvm", "24"]


def row(feature, size, interface, cost, baseline=""):
    cells = feature, size, interface, f"{cost.seconds:.2f}", baseline, f"{cost.peak_mib:.0f}"
    cells += (str(cost.status),)
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="only the features whose name starts so")
    args = parser.parse_args()
    print("| feature | input | interface | seconds | baseline, seconds | peak MiB | exit |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as name:
        work, rng = Path(name), random.Random(args.seed)
        for size, count in (("small", 1), ("large", 100)):
            given, baselines = prepare(size, count, args.tree, work / size, rng), {}
            for feature, (peer, command), interfaces in features(given):
                for interface, argv in interfaces.items() if feature.startswith(args.only) else ():
                    if (key := tuple(command)) not in baselines:
                        baselines[key] = f"{peer} {timed(command, cwd=work).seconds:.2f}"
                    cost = timed(argv, cwd=work, cache=work / size / interface)
                    row(feature, size, interface, cost, baselines[key])
        for feature, argv in single_features():
            if feature.startswith(args.only):
                row(feature, "", "CLI", timed(argv, cwd=work))


if __name__ == "__main__":
    main()
