"""Unpacking tarballs and packages so that no member can reach outside the folder.

No symbolic link exists until every file has been written, so nothing is written through one.
`tarfile`'s own filter will not do: it refuses the absolute links that Debian's packages hold.
"""

import lzma
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from compression import zstd
from pathlib import Path, PurePosixPath
from typing import IO, cast

from debian.arfile import ArError, ArFile

from pycheck.base.errors import PycheckError

_DAMAGE = (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError)


class Unpacker:
    """Unpacks any number of archives into one folder. Call `finish` after the last."""

    def __init__(self, root: Path, wanted: Callable[[PurePosixPath], bool] = lambda _: True):
        self._root = root.resolve()
        self._wanted = wanted
        self._links: dict[Path, str] = {}

    def add_debian_package(self, package: Path) -> None:
        """A .deb, whose absolute links mean the root that it is unpacked into."""
        with package.open("rb") as file:
            try:
                data = next(part for part in ArFile(fileobj=file) if part.name.startswith("data."))
            except ArError, StopIteration:
                raise PycheckError(f"{package.name} is not a Debian package") from None
            self._add(cast(IO[bytes], data), package.name)
        for link, target in self._links.items():
            if target.startswith("/"):
                self._links[link] = os.path.relpath(self._root / target.lstrip("/"), link.parent)

    def add_conda_package(self, package: Path) -> None:
        if package.suffix != ".conda":
            self.add_tarball(package)
            return
        try:
            with zipfile.ZipFile(package) as outer:
                data = next(name for name in outer.namelist() if name.startswith("pkg-"))
                self._add(outer.open(data), package.name)
        except zipfile.BadZipFile, StopIteration:
            raise PycheckError(f"{package.name} is not a conda package") from None

    def add_tarball(self, tarball: Path) -> None:
        with tarball.open("rb") as file:
            self._add(file, tarball.name)

    def finish(self) -> None:
        # Deepest first, so that no link is made through another.
        for link in sorted(self._links, reverse=True):
            link.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(link):
                link.symlink_to(self._links[link])
        for link in self._links:
            if not Path(os.path.realpath(link)).is_relative_to(self._root):
                name = link.relative_to(self._root)
                raise PycheckError(f"the archive's link '{name}' points outside its folder")

    def _add(self, file: IO[bytes], name: str) -> None:
        try:
            with tarfile.open(fileobj=file) as archive:
                for member in archive:
                    if self._wanted(PurePosixPath(member.name)):
                        self._extract(archive, member)
        except _DAMAGE as error:
            raise PycheckError(f"{name} is not a whole tar archive") from error

    def _extract(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        path = self._place(member.name)
        if member.issym():
            self._links[path] = member.linkname
        elif member.islnk() or member.isfile():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if member.islnk():
                path.hardlink_to(self._place(member.linkname))
                return
            with path.open("wb") as file:
                shutil.copyfileobj(cast(IO[bytes], archive.extractfile(member)), file, 2**20)
            if member.mode & 0o100:
                path.chmod(0o755)

    def _place(self, name: str) -> Path:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise PycheckError(f"the archive's member '{name}' would land outside its folder")
        return self._root / path
