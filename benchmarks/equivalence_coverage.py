"""Judges LLVM's own MIR tests of the late passes, and counts the verdicts.

    python benchmarks/equivalence_coverage.py llvm/test/CodeGen/AMDGPU --llvm 22

Each distinct `llc` command of a RUN line is one run of `pycheck verify --only equivalence`. A
function counts once for each. `--mcpu` moves the tests of other processors onto that one, and
`--passes` chooses other passes, which is how to hunt for faults. `--itself` also proves each
output equal to itself by execution, with the short cut for unchanged code turned off.
"""

import argparse
import re
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

from measuring import Tally

from pycheck.base.config import load_config
from pycheck.base.files import read_text
from pycheck.base.results import Verdict
from pycheck.checks import catalogue, equivalence
from pycheck.isa.targets import SUPPORTED
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.invocation import parse_invocation
from pycheck.llvm.spelling import canonical_pass
from pycheck.workflows.verify import Request, verify_text

PASSES = (
    "prologepilog,si-shrink-instructions,si-pre-emit-peephole,si-optimize-exec-masking,"
    "postrapseudos,gcn-create-vopd,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards,si-insert-waitcnts"
)
RUN_LINE = re.compile(r"^#\s*RUN:\s*llc\s([^|>\n]*)", re.MULTILINE)
OWN_FLAG = re.compile(r"--?(amdgpu|enable|frame-pointer|stress)")


def requests(text, wanted, other_mcpu):
    """The file's distinct commands that run a wanted pass."""
    found = {}
    for line in RUN_LINE.findall(text.replace("\\\n# RUN:", " ")):
        words = re.sub("[\"']", "", line).split()
        call = parse_invocation(words)
        passes = tuple(map(canonical_pass, call.named_passes or ()))
        if other_mcpu and call.mcpu in SUPPORTED:
            continue
        if wanted.intersection(passes):
            flags = tuple(word for word in words if OWN_FLAG.match(word))
            key = (other_mcpu or call.mcpu or "", passes, call.mattr, call.triple, flags)
            found[key] = Request(*key, checkers=["equivalence"])
    return found.values()


class Timed:
    """Stands in for the prover, to time it apart from `llc` and the readers."""

    def __init__(self, also_itself):
        self.check, self.also_itself = equivalence.check_equivalence, also_itself
        self.seconds, self.itself = [], Counter()
        catalogue.check_equivalence = self

    def __call__(self, before, after, passes=()):
        start = time.process_time()
        judgement = self.check(before, after, passes)
        self.seconds.append(time.process_time() - start)
        if self.also_itself:
            executed = self.check(after, after, skip_unchanged=False)
            self.itself[self.check(after, after).verdict, executed.verdict] += 1
            if executed.verdict is not Verdict.PASS:
                print(f"{after.name} against itself: {executed}")
        return judgement


def argument_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tests", type=Path)
    parser.add_argument("--llvm", default="22")
    parser.add_argument("--passes", default=PASSES)
    parser.add_argument("--mcpu")
    parser.add_argument("--match", default="", help="only files whose name matches this pattern")
    parser.add_argument("--examples", type=int, default=3, help="how many to show of each kind")
    return parser


def results(args, left_out):
    """Yields each request with each of its results, and counts the functions that get none."""
    [build] = resolve_builds([args.llvm], load_config())
    for path in sorted(args.tests.rglob("*.mir")):
        text = read_text(path) if re.search(args.match, path.name) else ""
        for request in requests(text, set(args.passes.split(",")), args.mcpu):
            if request.mcpu in SUPPORTED:
                yield from (
                    (request, each) for each in verify_text(text, path.name, request, build)
                )
            else:
                left_out["on other processors"] += len(re.findall(r"^name:", text, re.MULTILINE))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--itself", action="store_true")
    parser.add_argument("--evidence", action="store_true", help="print each counterexample")
    args = parser.parse_args()
    prover, counts, left_out = Timed(args.itself), defaultdict(Counter), Counter()
    kinds = {verdict: Tally(args.examples) for verdict in Verdict}
    for request, result in results(args, left_out):
        note(result, request, kinds, args.evidence)
        if result.verdict in (Verdict.ERROR, Verdict.SKIPPED):
            left_out["that llc refuses or that do not verify"] += 1
        else:
            name = next(name for name in request.passes if name in args.passes.split(","))
            counts[name][result.verdict] += 1
    report(counts, left_out, prover, kinds)


def note(result, request, kinds, with_evidence):
    place = f"{result.file}:{result.function} {request.mcpu} {request.mattr}"
    for finding in result.findings:
        evidence = f"\n{finding.detail}" if with_evidence else ""
        kinds[Verdict.FAIL].add(
            f"{finding.rule} {result.file}", f"{place}: {finding.message}{evidence}"
        )
    if result.reason and not result.findings:
        kind = re.sub(r"\d+", "N", result.reason.split("\n")[0])[:100]
        kinds[result.verdict].add(kind, f"{place}: {result.reason[:300]}")


def report(counts, left_out, prover, kinds):
    counts["all"] = sum(counts.values(), Counter())
    for name, count in counts.items():
        judged = 1 - count[Verdict.INCONCLUSIVE] / count.total()
        failed = count[Verdict.FAIL]
        print(f"{name:32} {count.total():5} functions, {judged:.2%} judged, {failed} fail")
    for reason, count in left_out.items():
        print(f"left out: {count} {reason}")
    times = sorted(1000 * seconds for seconds in prover.seconds)
    print(
        f"CPU ms a function: median {statistics.median(times):.2f}, mean "
        f"{statistics.mean(times):.2f}, 99th percentile {times[len(times) * 99 // 100]:.0f}, "
        f"most {times[-1]:.0f}"
    )
    for (skipping, executing), count in prover.itself.items():
        print(f"against itself: {count} {skipping}, and {executing} by execution")
    for verdict in (Verdict.INCONCLUSIVE, Verdict.FAIL, Verdict.ERROR):
        kinds[verdict].show(verdict.value)


if __name__ == "__main__":
    main()
