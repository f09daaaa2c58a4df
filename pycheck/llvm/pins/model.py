"""What every provider's pins have in common."""

import platform
import sys
from pathlib import Path
from typing import ClassVar, Literal

from msgspec import Struct

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError


class Installation(Struct, frozen=True):
    bin: Path
    locked: str | None = None
    """A hash of all that it was made from. Without one, the binaries are fingerprinted."""
    origin: str = ""
    """A package version or the like, from which the date and the commit are read."""


class Pin(Struct, frozen=True, kw_only=True, rename="kebab"):
    """A provider is a subclass. Its fields are the keys of its pin files."""

    path_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that hold paths, which start from the pin file's folder."""

    format: Literal[1]
    provider: str
    purpose: str = ""
    fixed: tuple[str, ...] = ()
    file: Path = Path()

    @property
    def name(self) -> str:
        return self.file.stem

    def install(self, config: Config) -> Installation:
        """Makes the build ready to run. Quick, and offline, once it has succeeded."""
        raise NotImplementedError

    def folders(self) -> list[Path]:
        """Its folders in the store, made or not, the one with the tools first."""
        return []

    def relock(self, config: Config) -> list[str]:
        """Writes the lock afresh, if the provider has one, and says what changed."""
        return []

    def development(self, config: Config) -> Path | None:
        """An install prefix with the build's headers, static libraries and llvm-tblgen."""
        return None

    def source(self, config: Config) -> Path | None:
        """The root of the monorepo that the build was made from."""
        return None


class BinaryPin(Pin, frozen=True, kw_only=True):
    """A pin of files that were built for one platform."""

    platform: str = "linux-x86_64"

    def require_platform(self) -> None:
        if self.platform != this_platform():
            raise PycheckError(
                f"pin '{self.name}' is for {self.platform}, and this machine is {this_platform()}; "
                "give a build of your own with --llvm FOLDER"
            )


def this_platform() -> str:
    return f"{sys.platform}-{platform.machine()}"
