"""What must hold of each reader, whatever the text: it gives a result or an error for the user.

What is read is then judged, so the checkers also meet every odd program that the readers let in.
"""

import re
import zlib
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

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
ODD_WORDS = [*'\n\t,:;()[]{}|-+*/\\$%@!#&<>=."0 é²', "::", "/*", "<<", "0x", "1e999", "9" * 20, ""]
WORD = re.compile(r"\d+|[A-Za-z_]\w*|\s+|.")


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
    """The start of each sound input: whole functions, so that damage is what gets refused."""
    suffixes = {"assembly": (".s", ".txt"), "mir": (".mir",), "directives": (".mir", ".ll", ".s")}
    files = [*(ROOT / "fuzz" / "seeds").iterdir(), *(ROOT / "suites").rglob("*")]
    texts = [path.read_text() for path in sorted(files) if path.suffix in suffixes[name]]
    return ["\n...\n".join(text.split("\n...\n")[:2])[:6000] for text in texts]


def damaged(texts):
    """One of the texts with words and lines replaced, mostly by others of the same language."""
    lines = sorted({line for text in texts for line in text.splitlines()})
    words = sorted({word for line in lines for word in WORD.findall(line)})

    @st.composite
    def draw_text(draw):
        random = draw(st.randoms(use_true_random=True))
        parts = random.choice(texts).splitlines()
        for _ in range(random.randint(1, 4)):
            place = random.randrange(len(parts))
            if random.random() < 0.3:
                parts[place : place + random.randint(0, 1)] = [random.choice([*lines, ""])]
                continue
            line = WORD.findall(parts[place])
            start = random.randint(0, len(line))
            word = random.choice(random.choice([ODD_WORDS, words, [str(random.randint(-2, 300))]]))
            line[start : start + random.choice([0, 1, 1, 1, 3, 99])] = [word]
            parts[place] = "".join(line)
        return "\n".join(parts)

    return draw_text()


def fuzz(name, **options):
    @settings(deadline=None, database=None, suppress_health_check=list(HealthCheck), **options)
    @given(damaged(seeds(name)))
    def survives(text):
        PROPERTIES[name](text)

    survives()
