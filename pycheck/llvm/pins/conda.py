"""Builds from a conda channel. Their binaries find their libraries relative to themselves."""

from collections.abc import Iterator
from pathlib import Path
lazy import asyncio

lazy import rattler
lazy from rattler import exceptions

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.llvm.pins.layout import publish_bin, search_bin
from pycheck.llvm.pins.locks import LockedFile, LockedPin
from pycheck.llvm.pins.mirrors import configured_mirror
lazy from pycheck.llvm.pins.archives import Unpacker

_SUBDIRS = {"linux-x86_64": "linux-64", "darwin-x86_64": "osx-64", "darwin-arm64": "osx-arm64"}
# What a lock may assume of a machine: Ubuntu 18.04's C library, or macOS 11.
_SYSTEM = {"__unix": "0", "__linux": "4.15", "__glibc": "2.27", "__osx": "11"}


class CondaPin(LockedPin, frozen=True, kw_only=True):
    version: str | int
    package: str = "llvm-tools"
    channel: str = "conda-forge"

    def choose(self, config: Config) -> list[LockedFile]:
        system = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in _SYSTEM.items()
        ]
        subdirs = [_SUBDIRS.get(self.platform, self.platform), "noarch"]
        try:
            solving = rattler.solve(
                [self._channel_url(config)],
                [f"{self.package}={self.version}"],
                platforms=subdirs,  # type: ignore[arg-type]
                virtual_packages=system,
            )
            records = asyncio.run(solving)
        except (
            exceptions.GatewayError,
            exceptions.InvalidMatchSpecError,
            exceptions.SolverError,
        ) as error:
            raise PycheckError(f"pin '{self.name}' cannot be locked: {error}") from error
        files = [
            LockedFile(
                package=record.name.normalized,
                version=f"{record.version} {record.build}",
                repository=self.channel,
                path=f"{record.subdir}/{record.file_name}",
                size=record.size or 0,
                sha256=(record.sha256 or b"").hex(),
            )
            for record in records
        ]
        return sorted(files, key=lambda file: (file.package != self.package, file.package))

    def urls(self, file: LockedFile, config: Config) -> list[str]:
        return [f"{self._channel_url(config)}/{file.path}"]

    def unpack(self, archives: Iterator[Path], draft: Path) -> None:
        unpacker = Unpacker(draft / "root", lambda member: member.parts[:1] in [("bin",), ("lib",)])
        for archive in archives:
            unpacker.add_conda_package(archive)
        unpacker.finish()
        publish_bin(search_bin(draft / "root"), draft)

    def _channel_url(self, config: Config) -> str:
        mirror = configured_mirror(self.channel, config)
        return mirror or rattler.Channel(self.channel).base_url.rstrip("/")
