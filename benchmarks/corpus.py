"""Compiles LLVM's AMDGPU `.ll` tests into the assembly that the checkers are measured on.

    python benchmarks/corpus.py --tests llvm/test/CodeGen/AMDGPU --llc LLC --out corpus

Each test is compiled once for each of the six processors that one of its RUN lines names, with
that line's triple, features, optimisation level and selector. With `--others`, it is instead
compiled with plain flags for the processors that it does not name, if it is under 40 KB.
`index.jsonl` records every attempt and the CPU time that `llc` took.
"""

import argparse
import json
import os
import re
import resource
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

PROCESSORS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250")
RUN_LINE = re.compile(r"^;\s*RUN:\s*llc\s(.*)$", re.MULTILINE)
KEPT_FLAG = re.compile(r"--?(mtriple=\S+|mattr=\S+|O[0-3]|global-isel(-abort)?(=\w+)?)$")
TIME_LIMIT_SECONDS = 20
SMALL_TEST_BYTES = 40_000


def compilations(test):
    """The flags of the first RUN line for each processor."""
    chosen = {}
    for line in RUN_LINE.findall(test.read_text(errors="replace")):
        words = line.split("|")[0].split()
        for processor in PROCESSORS:
            if f"-mcpu={processor}" in words:
                chosen.setdefault(processor, [word for word in words if KEPT_FLAG.match(word)])
    return chosen


def other_compilations(test):
    if test.stat().st_size > SMALL_TEST_BYTES or "r600" in test.read_text(errors="replace"):
        return {}
    named = compilations(test)
    return {processor: [] for processor in PROCESSORS if processor not in named}


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_one(job):
    llc, test, output, processor, flags = job
    output.parent.mkdir(parents=True, exist_ok=True)
    start = children_cpu_seconds()
    done = subprocess.run(
        [llc, "-mtriple=amdgcn-amd-amdhsa", *flags, f"-mcpu={processor}", test, "-o", output],
        capture_output=True,
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (TIME_LIMIT_SECONDS,) * 2),
        check=False,
    )
    if done.returncode:
        output.unlink(missing_ok=True)
    return {
        "test": str(test),
        "output": str(output),
        "mcpu": processor,
        "flags": flags,
        "compiled": done.returncode == 0,
        "cpu_seconds": round(children_cpu_seconds() - start, 3),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=Path, required=True)
    parser.add_argument("--llc", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--others", action="store_true")
    args = parser.parse_args()
    choose = other_compilations if args.others else compilations
    jobs = [
        (
            args.llc,
            test,
            args.out / processor / test.relative_to(args.tests).with_suffix(".s"),
            processor,
            flags,
        )
        for test in sorted(args.tests.rglob("*.ll"), key=lambda path: path.stat().st_size)
        for processor, flags in choose(test).items()
    ]
    args.out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool, (args.out / "index.jsonl").open("w") as index:
        for record in pool.map(compile_one, jobs):
            print(json.dumps(record), file=index, flush=True)


if __name__ == "__main__":
    main()
