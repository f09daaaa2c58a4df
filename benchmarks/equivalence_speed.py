"""Times the prover on 16-bit move pairs, and on functions of growing size.

    python benchmarks/equivalence_speed.py --llvm 24

The pairs are every choice of source for the two halves, in both orders, merged by that build.
"""

import argparse
import itertools
import resource
import statistics
import sys
import time
from collections import Counter

from pycheck.base.config import load_config
from pycheck.checks.equivalence import check_equivalence
from pycheck.isa.targets import parse_target
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.process import run_tool
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir

HALVES = [f"$vgpr{index}_{half}16" for index in range(3) for half in ("lo", "hi")]
SOURCES = [*HALVES, "$sgpr0", "0", "7", "-300"]
BETWEEN = ["", "$sgpr1 = S_MOV_B32 0", "$exec_lo = S_MOV_B32 $sgpr1"]


def move_pairs():
    choices = itertools.product(SOURCES, SOURCES, itertools.permutations(HALVES[:2]), BETWEEN)
    for number, (first, second, targets, between) in enumerate(choices):
        moves = [
            f"{target} = V_MOV_B16_t16_e64 0, {source}, 0, implicit $exec"
            for target, source in zip(targets, (first, second), strict=True)
        ]
        body = "\n    ".join([moves[0], between, moves[1], "S_ENDPGM 0, implicit $vgpr0"])
        yield f"---\nname: f{number}\nbody: |\n  bb.0:\n    {body}\n...\n"


def timed(before, after, passes=()):
    start = time.process_time()
    verdict = check_equivalence(before, after, passes).verdict.value
    return verdict, time.process_time() - start


def time_move_pairs(build):
    text, target = "".join(move_pairs()), parse_target("gfx1100", "+real-true16")
    passes = ["si-post-ra-16bit-mov-folding"]
    flags = ["-mtriple=amdgcn", "-mcpu=gfx1100", f"-mattr={target.mattr}", f"-run-pass={passes[0]}"]
    output = run_tool([build.tool("llc"), *flags, "-x=mir", "-o", "-"], input=text, timeout=120)
    programs = read_mir(text, "in", target), read_mir(output.stdout, "out", target)
    pairs = zip(*(program.functions for program in programs), strict=True)
    outcomes = [timed(old, new, passes) for old, new in pairs if new.text.count("V_MOV_B16") < 2]
    for verdict, count in Counter(verdict for verdict, _ in outcomes).items():
        median = statistics.median(seconds for each, seconds in outcomes if each == verdict)
        print(f"{count} merged pairs {verdict}: median {1000 * median:.2f} CPU ms")
    print("z3 was", "loaded" if "z3" in sys.modules else "not loaded")


def loops(count, step, first=""):
    """A row of loops, in which `step` triples v0."""
    body = "\n".join(
        f"l{index}:\n{step}\n"
        + "v_xor_b32 v0, v0, v1\nv_add_f32 v1, v1, v0\n" * 8
        + f"global_store_dword v[2:3], v0, off\ns_add_u32 s0, s0, 1\ns_cbranch_scc0 l{index}"
        for index in range(count)
    )
    return read_assembly(
        f"f:\n{first}\n{body}\ns_endpgm\n", "f.s", parse_target("gfx942")
    ).functions[0]


def time_growth():
    """The second kind of change needs an invariant, so the whole function is executed."""
    for count in (25, 250, 2500):
        before = loops(count, "v_mul_lo_u32 v0, v0, 3")
        changes = {
            "local changes": loops(count, "v_lshl_add_u32 v0, v0, 1, v0"),
            "a hoisted constant": loops(count, "v_mul_lo_u32 v0, v0, s9", "s_mov_b32 s9, 3"),
        }
        for title, after in changes.items():
            verdict, seconds = timed(before, after)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(
                f"{20 * count:6} instructions, {title}: {verdict}, {seconds:.2f} CPU s, {peak} MB"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", default="24")
    time_move_pairs(*resolve_builds([parser.parse_args().llvm], load_config()))
    time_growth()
