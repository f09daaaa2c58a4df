"""What must hold of each reader, whatever the text: it gives a result or an error for the user.

What is read is then judged, so the checkers also meet every odd program that the readers let in.
"""

import zlib
from contextlib import suppress
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.checks.catalogue import judge
from pycheck.checks.waits import WaitPolicy
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir
from pycheck.suite.directives import read_directives
from pycheck.suite.outline import outline

PROCESSORS = ("gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250")
ROOT = Path(__file__).parent.parent


def _target(text):
    """The processor that the text mentions, or else any."""
    named = [name for name in PROCESSORS if name in text]
    return parse_target(
        named[0] if named else PROCESSORS[zlib.crc32(text[:9].encode(errors="replace")) % 6]
    )


def _judge_all(program):
    for function in program.functions:
        for block in function.blocks:
            assert all(block in successor.predecessors for successor in block.successors)
            assert set(block.successors) <= set(function.blocks)
        judge(function, ("hazards", "waits", "legality"), WaitPolicy())


def assembly(text):
    with suppress(PycheckError):
        _judge_all(read_assembly(text, "input.s", _target(text)))


def mir(text):
    with suppress(PycheckError):
        _judge_all(read_mir(text, "input.mir", _target(text)))


def directives(text):
    for suffix in (".mir", ".ll", ".s"):
        with suppress(PycheckError):
            read_directives(text, Path(f"input{suffix}"), outline(text, suffix), ["CHECK", "GCN"])


PROPERTIES = {"assembly": assembly, "mir": mir, "directives": directives}


def seeds(name):
    """Sound inputs to start from."""
    suffixes = {"assembly": (".s", ".txt"), "mir": (".mir",), "directives": (".mir", ".ll", ".s")}
    files = [*(ROOT / "fuzz" / "seeds").iterdir(), *(ROOT / "suites").rglob("*")]
    return sorted(path for path in files if path.suffix in suffixes[name])
