"""How many of one LLVM version's MIR tests start and pass on other builds, with and without
translation. A file starts if, on every RUN line, the tool neither refuses it nor crashes, and
nothing that it needs is missing from the build.

    python benchmarks/spelling.py llvm/test/CodeGen/AMDGPU --llvm 23 --llvm 24
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import timed


def run(files, build, flag, scratch):
    """The results of each file."""
    report = Path(scratch, "report.json")
    command = [sys.executable, "-m", "pycheck", "run", *files, "--llvm", build, flag]
    timed([*command, "--json", report], cache=scratch)
    by_file = defaultdict(list)
    for result in json.loads(report.read_text())["results"]:
        by_file[Path(result["file"]).name].append(result)
    report.unlink()
    return by_file


def obstacle(results):
    """Why the file did not start, if it did not."""
    for result in results:
        crashes = [found["message"] for found in result["findings"] if found["rule"] == "crash"]
        is_lacking = result["verdict"] == "skipped" and " has no " in result["reason"]
        if crashes or is_lacking or result["verdict"] == "error":
            return (crashes or [result["reason"]])[0]
    return None


def passes(results):
    verdicts = {result["verdict"] for result in results}
    return "pass" in verdicts and verdicts <= {"pass", "known-bug"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--llvm", action="append", required=True)
    parser.add_argument("--every", type=int, default=1, help="only every Nth file")
    args = parser.parse_args()
    files = sorted(args.folder.glob("*.mir"))[:: args.every]
    for build in args.llvm:
        passing = {}
        with TemporaryDirectory() as scratch:
            for flag in ("--no-translate", "--translate"):
                by_file = run(files, build, flag, scratch)
                stuck = {name: why for name in by_file if (why := obstacle(by_file[name]))}
                passing[flag] = {name for name in by_file if passes(by_file[name])}
                print(
                    f"{build} {flag}: of {len(files)} files, {len(stuck)} do not start "
                    f"({len(stuck) / len(files):.1%}) and {len(passing[flag])} pass"
                )
        for name, why in sorted(stuck.items()):
            print(f"    {name}: {' '.join(why.split())[:150]}")
        lost = sorted(passing["--no-translate"] - passing["--translate"])
        print(f"{build}: pass only without translation: {', '.join(lost) or 'none'}", flush=True)


if __name__ == "__main__":
    main()
