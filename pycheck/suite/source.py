"""A test file as it was read, once, for one run on one build."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pycheck.base.files import read_text
from pycheck.suite.outline import Outline, outline


@dataclass(frozen=True)
class Source:
    path: Path
    """Absolute."""
    text: str
    content: bytes
    """As the tools get it, with any BOM and CRLF."""

    @classmethod
    def read(cls, path: Path) -> Source:
        return cls(path, read_text(path), path.read_bytes())

    @cached_property
    def outline(self) -> Outline:
        return outline(self.text, self.path.suffix)


def shown(path: Path) -> str:
    """The name under which results give a test: relative, if it is below the current folder."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def absolute(path: str | os.PathLike[str]) -> Path:
    """Without `..`, but with links kept: lit and pytest both know a test by such a path."""
    return Path(os.path.normpath(Path.cwd() / path))
