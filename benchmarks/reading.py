"""Times the assembly reader on a corpus, and on one kernel of growing size.

    python benchmarks/reading.py corpus --every 3

The kernel's registers and offsets are drawn at random, so few of its lines come twice.
"""

import random
import time

from measuring import argument_parser, functions

from pycheck.base.progress import few_collections
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly

LINES = (
    "v_fma_f32 v{0}, v{1}, v{2}, v{0}",
    "v_add_u32_e32 v{0}, {3}, v{1}",
    "global_load_dword v{0}, v{1}, s[0:1] offset:{3}",
    "ds_write_b32 v{0}, v{2} offset:{3}",
    "s_waitcnt lgkmcnt(0)",
)


def kernel(size):
    pick = random.Random(size)
    lines = []
    for number in range(size):
        if number % 50 == 0:
            lines.append(f".LBB0_{number}: s_cbranch_scc0 .LBB0_{max(number - 100, 0)}")
        numbers = [*pick.choices(range(256), k=3), pick.randrange(4096)]
        lines.append(pick.choice(LINES).format(*numbers))
    return "\n".join([*lines, "s_endpgm"])


def report(name, read):
    start = time.process_time()
    with few_collections():
        count = sum(len(block.instructions) for function in read() for block in function.blocks)
    seconds = time.process_time() - start
    print(f"{name}: {count:,} instructions at {1e6 * seconds / count:.1f} CPU microseconds each")


if __name__ == "__main__":
    args = argument_parser(__doc__).parse_args()
    report("corpus", lambda: (function for _, function in functions(args)))
    for size in (20_000, 200_000):
        text = kernel(size)
        report("kernel", lambda t=text: read_assembly(t, "k.s", parse_target("gfx942")).functions)
