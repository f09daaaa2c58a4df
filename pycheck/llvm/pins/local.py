"""A name for a build that is already on this machine."""

from pathlib import Path
from typing import ClassVar

from pycheck.base.config import Config
from pycheck.llvm.pins.layout import require_bin
from pycheck.llvm.pins.model import Installation, Pin


class LocalPin(Pin, frozen=True, kw_only=True):
    path_keys: ClassVar[tuple[str, ...]] = ("path",)

    path: str
    origin: str = ""

    def install(self, config: Config) -> Installation:
        folder = self.file.parent / Path(self.path).expanduser()
        return Installation(require_bin(folder).resolve(), origin=self.origin)
