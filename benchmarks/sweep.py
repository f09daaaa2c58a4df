"""Times `pycheck sweep` beside one `llc` run a case, on the same cores.

    python benchmarks/sweep.py mov16 --llvm 24 --limit 10000

The baseline only compiles, and is timed on a sample of the cases. `--limit 100000` shows whether
the peak memory grows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from timing import timed

from pycheck.base.config import Config
from pycheck.base.progress import usable_cores
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.spelling import translate
from pycheck.workflows.sweep.batches import request_for
from pycheck.workflows.sweep.cases import mir_file
from pycheck.workflows.sweep.space import load_sweep

SAMPLE = 300


def seconds_a_case(name, build):
    space = load_sweep(name)[0]
    cases = islice(filter(None, map(space.case, space.points(0))), SAMPLE)
    runs = [translate(build, request_for(c, Config()).argv, mir_file({"f": c})) for c in cases]

    def compile_one(run):
        argv = [build.tool("llc"), *run.argv, "-x=mir", "-verify-machineinstrs", "-o", "-"]
        subprocess.run(argv, input=run.text, text=True, capture_output=True, check=False)

    start = time.perf_counter()
    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(compile_one, runs))
    return (time.perf_counter() - start) / len(runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--llvm", default="24")
    parser.add_argument("--limit", default="10000")
    args = parser.parse_args()
    (build,) = resolve_builds([args.llvm], Config())
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "sweep.json")
        words = ["sweep", args.name, "--llvm", args.llvm, "--limit", args.limit, "--json", report]
        cost = timed([sys.executable, "-m", "pycheck", *words])
        cases = sum(json.loads(report.read_text())["summary"].values())
    baseline = seconds_a_case(args.name, build) * cases
    print(f"{cases} cases: {cost}; one llc run a case {baseline:.0f} s")
    print(f"{baseline / cost.seconds:.1f} times faster")


if __name__ == "__main__":
    main()
