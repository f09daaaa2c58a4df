"""Runs LLVM's own tests with lit and with pycheck, and compares verdicts and time.

    python benchmarks/against_lit.py llvm/test/CodeGen/AMDGPU --llvm 22.1.8
    python benchmarks/against_lit.py llvm/test/CodeGen/AMDGPU --files '*.ll' --every 10
    python benchmarks/against_lit.py llvm/test/CodeGen/AMDGPU --scale

Both load the tree's own `lit.cfg.py`. Times include start-up. `--scale` times pycheck on one
and on ten copies of the files.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from timing import timed

from pycheck.base.config import Config
from pycheck.llvm.builds import resolve_builds
from pycheck.suite.adapter.config import suite_file
from pycheck.suite.adapter.site import write_site_config

# A file's verdict is the gravest of its results'.
GRAVITY = ("skipped", "pass", "known-bug", "inconclusive", "fail", "error")
LIT_CODES = {
    "skipped": {"UNSUPPORTED"},
    "pass": {"PASS"},
    "known-bug": {"XFAIL"},
    "inconclusive": set(),
    "fail": {"FAIL", "XPASS"},
    "error": {"FAIL", "UNRESOLVED", "TIMEOUT"},
}


def run_lit(files, build, jobs, scratch):
    root = suite_file(files[0].parent).parent
    site = write_site_config(root, build, scratch)
    text = site.read_text().replace(f'"{scratch / "bin"}"', f'"{build.bin}"')
    site.write_text(text.replace(f'"{build.bin.parent}"', f'"{scratch}"'))
    lit = [sys.executable, "-c", "from lit.main import main; main()", f"-j{jobs}", "-o", "lit.json"]
    cost = timed([*lit, *(scratch / file.relative_to(root) for file in files)], scratch)
    tests = json.loads((scratch / "lit.json").read_text())["tests"]
    return cost, {root / test["name"].split(" :: ")[1]: test["code"] for test in tests}


def run_pycheck(paths, build, jobs, scratch, *flags):
    pycheck = [sys.executable, "-m", "pycheck", "run", f"--llvm={build.name}", f"-j{jobs}"]
    return timed([*pycheck, *flags, *paths], scratch, scratch / "cache")


def pycheck_verdicts(files, build, jobs, scratch):
    run_pycheck(files, build, jobs, scratch, "--json=pycheck.json")
    verdicts = defaultdict(list)
    for result in json.loads((scratch / "pycheck.json").read_text())["results"]:
        verdicts[scratch / result["file"]].append(result["verdict"])
    return {file: max(found, key=GRAVITY.index) for file, found in verdicts.items()}


def compare(files, build, jobs, scratch):
    lit, codes = run_lit(files, build, jobs, scratch)
    first = run_pycheck(files, build, jobs, scratch)
    second = run_pycheck(files, build, jobs, scratch)
    print(f"lit                 {lit}  {dict(Counter(codes.values()))}")
    print(f"pycheck, first run  {first}  {first.seconds / lit.seconds:.2f} times lit's time")
    print(f"pycheck, second run {second}  {lit.seconds / second.seconds:.1f} times faster than lit")
    verdicts = pycheck_verdicts(files, build, jobs, scratch)
    differing = [file for file in files if codes[file] not in LIT_CODES[verdicts[file]]]
    print(f"{len(files) - len(differing)} of {len(files)} files get lit's verdict")
    for file in differing:
        print(f"  {file.name}: lit {codes[file]}, pycheck {verdicts[file]}")


def scale(files, build, jobs, scratch):
    """The copies share cache entries, so all the time measured is pycheck's own."""
    copies = [scratch / f"copy{number}" for number in range(10)]
    for copy in copies:
        copy.mkdir()
        for file in files:
            shutil.copy(file, copy)
    run_pycheck(copies[:1], build, jobs, scratch)
    for count in (1, 10):
        paths = [copy / file.name for copy in copies[:count] for file in files]
        paths = [path.relative_to(scratch) for path in paths]
        print(f"{len(paths):5} files, cached      {run_pycheck(paths, build, jobs, scratch)}")
        workers = [f"--tx={jobs}*popen"]
        print(
            f"{len(paths):5} files, on workers  {run_pycheck(paths, build, 1, scratch, *workers)}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--llvm", default="22.1.8")
    parser.add_argument("--files", default="*.mir", help="a pattern within the folder")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    parser.add_argument("--scale", dest="action", action="store_const", const=scale)
    args = parser.parse_args()
    found = (file for file in args.folder.absolute().glob(args.files) if "Inputs" not in file.parts)
    files = sorted(found)[:: args.every]
    (build,) = resolve_builds([args.llvm], Config())
    with tempfile.TemporaryDirectory() as scratch:
        (args.action or compare)(files, build, args.jobs, Path(scratch))


if __name__ == "__main__":
    main()
