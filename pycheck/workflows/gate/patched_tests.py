"""The tests that patches add, change or remove, written out as they were and as they are."""

import re
from dataclasses import dataclass
from pathlib import Path

from pycheck.base.files import write_atomically
from pycheck.llvm.fingerprints import digest
from pycheck.llvm.source.patches import Patched
from pycheck.llvm.source.snapshot import TESTS
from pycheck.llvm.source.store import keep

_DIRECTIVE = re.compile(r"[-+]\s*(#|;|//)+\s*[A-Z][\w-]*(\(.*\)|\{\w+\})?:")
_NAMES_AMDGPU = re.compile(r"RUN:.*(amdgcn|amdgpu|gfx\d)")


@dataclass(frozen=True)
class PatchedTest:
    name: str
    """Its path in LLVM's tree."""
    before: Path | None
    after: Path | None
    rewritten: tuple[str, ...]
    """The lines of the diff that hold directives, if it takes any away."""


def patched_tests(patched: Patched) -> tuple[list[PatchedTest], list[str]]:
    """The AMDGPU tests, and the names of the other files under llvm/test."""
    texts = {
        name: {"before": patched.before.read(name), "after": patched.after.read(name)}
        for name in patched.changes(TESTS)
    }

    def write(folder: Path) -> None:
        for name, versions in texts.items():
            for side, text in versions.items():
                if text is not None:
                    write_atomically(folder / side / name, text)

    folder = keep("tests", digest(texts), write)
    tests, others = [], []
    for name, versions in texts.items():
        if not any(_is_amdgpu_test(name, text or "") for text in versions.values()):
            others.append(name)
            continue
        before, after = (
            None if text is None else folder / side / name for side, text in versions.items()
        )
        lines = tuple(filter(_DIRECTIVE.match, patched.diff(name)))
        is_rewritten = any(line.startswith("-") for line in lines)
        tests.append(PatchedTest(name, before, after, lines if is_rewritten else ()))
    return tests, others


def _is_amdgpu_test(name: str, text: str) -> bool:
    return "RUN:" in text if "/AMDGPU/" in name else bool(_NAMES_AMDGPU.search(text))
