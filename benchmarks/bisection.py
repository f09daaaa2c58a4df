"""How many builds a bisection takes.

With no arguments it tries the pure search on every position of the culprit among 60 commits, for
many seeded histories. With --work FOLDER it makes a repository of LLVM 22.1.8 and 60 commits there,
plants a bug, and bisects it with real builds. --outside plants it outside the back end, which
takes a full build.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from pycheck.base.config import Config, shipped
from pycheck.llvm.pins.catalogue import find_pin
from pycheck.workflows.bisect.search import Behaviour, chain, find_boundary

COMMITS = 60
SMALL_FILE = "llvm/lib/Target/AMDGPU/TargetInfo/AMDGPUTargetInfo.cpp"
IN_BACK_END = (
    "llvm/lib/Target/AMDGPU/GCNHazardRecognizer.cpp",
    "VALUWaitStates[] = {4, 8, 2, 4}",
    "VALUWaitStates[] = {3, 8, 2, 4}",
)
OUTSIDE = ("llvm/lib/CodeGen/PostRAHazardRecognizer.cpp", "if (!HazardRec)", "if (HazardRec)")


def builds_needed(culprit: int, likely: set[int], broken: set[int]) -> int:
    built = 0

    def probe(name: str) -> Behaviour:
        nonlocal built
        if int(name) in broken:
            return Behaviour.UNKNOWN
        built += 1
        return Behaviour.NEW if int(name) >= culprit else Behaviour.OLD

    history = chain([str(number) for number in range(COMMITS + 1)])
    found = find_boundary(history, "0", probe, set(map(str, likely)))
    assert str(culprit) in found.suspects
    return built


def try_every_position(histories: int) -> None:
    worst = {True: 0, False: 0}
    for seed in range(histories):
        chance = random.Random(seed)
        likely = set(chance.sample(range(1, COMMITS + 1), chance.randint(1, COMMITS)))
        broken = set(chance.sample(range(1, COMMITS), chance.randint(0, 8)))
        start = chance.randrange(1, COMMITS - 5)
        broken |= set(range(start, start + chance.randint(0, 5)))
        for culprit in range(1, COMMITS + 1):
            inside = culprit in likely
            worst[inside] = max(worst[inside], builds_needed(culprit, likely, broken))
    print(f"most builds beside the ends: {worst[True]} in the back end, {worst[False]} outside it")


def make_history(repo: Path, bug: tuple[str, str, str], position: int) -> str:
    """Two commits in three touch the back end, and nine do not build. Returns the culprit."""

    def git(*arguments: str) -> str:
        identity = ["-c", "user.name=pycheck", "-c", "user.email=pycheck@example.invalid"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=repo, text=True).strip()

    pin = find_pin("22.1.8", Config())
    source = pin and pin.source(Config())
    assert source
    shutil.copytree(source, repo, symlinks=True, ignore=shutil.ignore_patterns("test"))
    git("init", "-q", "-b", "main")
    git("add", "-f", ".")
    git("-c", "gc.auto=0", "commit", "-qm", "LLVM 22.1.8")
    git("tag", "start")
    original = (repo / SMALL_FILE).read_text()
    for number in range(1, COMMITS + 1):
        if number == position:
            file, old, new = bug
            (repo / file).write_text((repo / file).read_text().replace(old, new))
        elif number % 3 == 0 and number not in (15, 30, 45):
            (repo / "llvm/docs/Notes.md").write_text(f"Note {number}\n")
        else:
            error = (
                "#error not finished\n" if number in (14, 15, 29, 30, 31, 44, 45, 46, 55) else ""
            )
            (repo / SMALL_FILE).write_text(f"{original}int Change{number};\n{error}")
        git("add", SMALL_FILE, bug[0], "llvm/docs")
        git("-c", "gc.auto=0", "commit", "-qm", f"Change {number}")
    return git("rev-parse", f"main~{COMMITS - position}")


def bisect_for_real(work: Path, bug: tuple[str, str, str], position: int) -> None:
    culprit = make_history(work / "repo", bug, position)
    test, report = shipped("suites") / "wmma/operands.mir", work / "bisect.json"
    command = [sys.executable, "-m", "pycheck", "bisect", str(test), "--json", str(report)]
    started = time.monotonic()
    subprocess.run([*command, "--commits", "start..main"], cwd=work / "repo", check=True)
    found = json.loads(report.read_text())
    assert found["boundary"]["after"] == [culprit]
    builds = len({result["build"] for result in found["results"]}) - 2
    print(f"found with {builds} builds beside the ends in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=300)
    parser.add_argument("--work", type=Path, help="a new folder for the repository")
    parser.add_argument("--outside", action="store_true")
    parser.add_argument("--position", type=int, default=38)
    given = parser.parse_args()
    if given.work:
        bisect_for_real(
            given.work.absolute(), OUTSIDE if given.outside else IN_BACK_END, given.position
        )
    else:
        try_every_position(given.histories)
