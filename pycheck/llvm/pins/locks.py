"""Pins whose exact files are listed in a lock beside them."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from pycheck.base.config import Config
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import read_text, write_atomically
from pycheck.llvm.fingerprints import digest
from pycheck.llvm.pins.layout import published_bin
from pycheck.llvm.pins.model import BinaryPin, Installation, Pin
from pycheck.llvm.pins.store import ensure_folder, store_root
lazy from pycheck.llvm.pins.download import DownloadError, MissingError, announced, fetch

Sha256 = Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")]
Part = Literal["tools", "development", "source"]


class LockedFile(Struct, frozen=True, kw_only=True, omit_defaults=True):
    package: str
    version: str
    part: Part = "tools"
    repository: str
    """A channel's or an archive's name, or the URL that the pin gives."""
    path: str
    size: int
    sha256: Sha256
    sha1: str = ""
    """The name of the file in Debian's snapshot archive."""


class Lock(Struct, frozen=True):
    format: Literal[1]
    request: str
    """A hash of what the pin asked for, which shows when it has been edited since."""
    files: Annotated[list[LockedFile], Meta(min_length=1)]
    """The package that holds `llc` comes first."""


class LockedPin(BinaryPin, frozen=True, kw_only=True):
    """A provider of packages says how to choose, locate and unpack them."""

    def choose(self, config: Config) -> list[LockedFile]:
        raise NotImplementedError

    def urls(self, file: LockedFile, config: Config) -> list[str]:
        raise NotImplementedError

    def unpack(self, archives: Iterator[Path], draft: Path) -> None:
        """Lays out the packages, and ends with `publish_bin`."""
        raise NotImplementedError

    @property
    def lock_file(self) -> Path:
        return self.file.with_suffix(".lock")

    def install(self, config: Config) -> Installation:
        self.require_platform()
        files = self.locked_files("tools")
        folder = ensure_folder(
            self.key(files), lambda draft: self.unpack(self.fetch(files, draft, config), draft)
        )
        return Installation(published_bin(folder), _hash(files), files[0].version)

    def folders(self) -> list[Path]:
        parts = [self.locked_files(*parts) for parts in _STORED_PARTS]
        return [store_root() / self.key(files) for files in parts if files]

    def key(self, files: Sequence[LockedFile]) -> str:
        return f"{self.provider}-{_hash(files)[:20]}"

    def locked_files(self, *parts: Part) -> list[LockedFile]:
        advice = f"`pycheck pins update {self.name}` locks it"
        if not self.lock_file.exists():
            raise InputError(f"has no lock; {advice}", self.file)
        lock = self._read_lock()
        if lock.request != self._request():
            raise InputError(f"has changed since it was locked; {advice} again", self.file)
        return [file for file in lock.files if file.part in parts]

    def fetch(self, files: Sequence[LockedFile], folder: Path, config: Config) -> Iterator[Path]:
        """Yields each file, verified, and deletes it when the next is asked for."""
        with announced(f"fetching {self.name}", sum(file.size for file in files)) as advance:
            for file in files:
                target = folder / PurePosixPath(file.path).name
                what = f"pin '{self.name}': {file.package} {file.version}"
                try:
                    fetch(self.urls(file, config), file.sha256, target, advance)
                except MissingError as error:
                    raise PycheckError(
                        f"{what} has vanished from its repository.\n{error}\n`pycheck pins update "
                        f"{self.name}` locks what is there now, which may be another build."
                    ) from error
                except DownloadError as error:
                    raise PycheckError(f"{what} cannot be fetched.\n{error}") from error
                yield target
                target.unlink()

    def relock(self, config: Config) -> list[str]:
        try:
            before = self._read_lock().files
        except InputError:
            before = []
        files = self.choose(config)
        rows = ",\n".join(f"  {msgspec.json.encode(file).decode()}" for file in files)
        text = f'{{"format": 1, "request": "{self._request()}", "files": [\n{rows}\n]}}\n'
        write_atomically(self.lock_file, text)
        return _changes(before, files)

    def _read_lock(self) -> Lock:
        try:
            return msgspec.json.decode(read_text(self.lock_file), type=Lock)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"is not a lock of format 1: {error}", self.lock_file) from error

    def _request(self) -> str:
        keys = [key for key in self.__struct_fields__ if key not in Pin.__struct_fields__]
        return digest({key: getattr(self, key) for key in sorted(keys) if getattr(self, key)})[:16]


_STORED_PARTS: tuple[tuple[Part, ...], ...] = (("tools",), ("tools", "development"), ("source",))


def _hash(files: Sequence[LockedFile]) -> str:
    return digest(*(file.sha256 for file in files))


def _changes(before: Sequence[LockedFile], after: Sequence[LockedFile]) -> list[str]:
    old, new = ({file.package: file for file in files} for files in (before, after))
    changes = [f"{name}: dropped" for name in old if name not in new]
    for name, file in new.items():
        if name not in old:
            changes.append(f"{name}: {file.version}")
        elif (old[name].version, old[name].sha256) != (file.version, file.sha256):
            changes.append(f"{name}: {old[name].version} -> {file.version}")
    return changes
