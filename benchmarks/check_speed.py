"""Times `pycheck check`, with both checkers and reading, against the `llc` that made the code.

    python benchmarks/check_speed.py corpus [--every 4] [--kernel FILE]

The corpus is a folder that `corpus.py` has filled; its index holds the CPU time of `llc`. The
command runs once for each processor, start-up included, first on one core and then on all. With
`--kernel`, that file's first function is also repeated to 20,000 and 200,000 instructions.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from timing import timed

from pycheck.base.files import read_text
from pycheck.base.progress import usable_cores
from pycheck.program.assembly import read_assembly

INSTRUCTION = re.compile(r"^[ \t]+[a-z]\w*(?:[ \t]+(?![ \t=]).*)?$", re.MULTILINE)
METADATA = re.compile(r"\.amdgpu_(pal_)?metadata.*", re.DOTALL)


def size_of(path):
    return len(INSTRUCTION.findall(METADATA.sub("", read_text(path))))


def timed_check(paths, mcpu, jobs):
    """CPU and wall-clock seconds."""
    command = [sys.executable, "-m", "pycheck", "check", "--no-cache", f"-j{jobs}", "--mcpu", mcpu]
    cost = timed([*command, *paths])
    return cost.cpu_seconds, cost.seconds


def measure_corpus(corpus, every):
    by_processor = defaultdict(list)
    records = map(json.loads, (corpus / "index.jsonl").read_text().splitlines())
    for record in [record for record in records if record["compiled"]][::every]:
        by_processor[record["mcpu"]].append(record)
    rows = {}
    for mcpu, records in by_processor.items():
        paths = [Path(record["output"]) for record in records]
        llc = sum(record["cpu_seconds"] for record in records)
        _, wall_on_all = timed_check(paths, mcpu, usable_cores())
        rows[mcpu] = (sum(map(size_of, paths)), llc, *timed_check(paths, mcpu, 1), wall_on_all)
    rows["all"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    for name, (size, llc, cpu, wall, wall_on_all) in rows.items():
        print(
            f"{name:8} {size:9,} instructions, {size / cpu:7,.0f} a CPU second, "
            f"{cpu / llc:5.1%} of llc's time, {wall / wall_on_all:.2f}x on {usable_cores()} cores"
        )


def measure_kernel(path):
    function = read_assembly(read_text(path), str(path), None).functions[0]
    lines = []
    for block in function.blocks:
        lines += [f"{block.label}:"] if block.name == block.label else []
        lines += [f"  {item.text}" for item in block.instructions if item.text != "s_endpgm"]
    body, size = "\n".join([*lines[1:], ""]), sum(1 for _ in function.instructions())
    for wanted in (20_000, 200_000):
        copies = -(-wanted // size)
        text = "".join(body.replace(".LBB", f".LBB{number}_") for number in range(copies))
        with tempfile.NamedTemporaryFile("w", suffix=".s") as file:
            print(f"{text}  s_endpgm", file=file, flush=True)
            cpu, _ = timed_check([file.name], function.target.processor, 1)
        print(f"one kernel of {copies * size:,} instructions: {cpu:.2f} CPU seconds")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="only every Nth file")
    parser.add_argument("--kernel", type=Path, action="append", default=[])
    args = parser.parse_args()
    measure_corpus(args.corpus, args.every)
    for kernel in args.kernel:
        measure_kernel(kernel)


if __name__ == "__main__":
    main()
