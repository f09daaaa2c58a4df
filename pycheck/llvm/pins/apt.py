"""Builds from apt repositories, unpacked with their libraries and without root."""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated
from urllib.parse import quote
lazy from tempfile import TemporaryDirectory

from msgspec import Meta
from msgspec.structs import replace

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.llvm.pins.launchers import add_launchers
from pycheck.llvm.pins.layout import publish_bin, published_bin, search_bin
from pycheck.llvm.pins.locks import LockedFile, LockedPin, Part
from pycheck.llvm.pins.mirrors import (
    DEBIAN_ARCHIVES,
    configured_mirror,
    machine_mirrors,
    snapshot_archive,
)
from pycheck.llvm.pins.store import ensure_folder
lazy from pycheck.llvm.pins.apt_index import Index, Package, source_name, with_libraries
lazy from pycheck.llvm.pins.archives import Unpacker

# As in sources.list: an archive's name or a URL, a suite, and a component.
AptSource = Annotated[str, Meta(pattern=r"^(debian|debian-security|\w+://\S+)\s+\S+\s+\S+$")]

_ARCHITECTURES = {"linux-x86_64": "amd64", "linux-aarch64": "arm64", "linux-ppc64le": "ppc64el"}
_SOURCE_FOLDERS = {"llvm", "cmake", "third-party", "libc"}


class AptPin(LockedPin, frozen=True, kw_only=True):
    repository: AptSource
    packages: Annotated[tuple[str, ...], Meta(min_length=1)]
    version: str | int = ""
    libraries: tuple[AptSource, ...] = ()
    development_packages: tuple[str, ...] = ()
    with_source: bool = False

    def urls(self, file: LockedFile, config: Config) -> list[str]:
        if file.repository not in DEBIAN_ARCHIVES:
            return [f"{file.repository}/{quote(file.path)}"]
        name = file.repository
        mirror = configured_mirror(name, config) or machine_mirrors().get(name)
        urls = [f"{mirror}/{quote(file.path)}"] if mirror else []
        if file.sha1:
            return [*urls, f"{snapshot_archive(config)}/file/{file.sha1}"]
        return urls or [f"{_index_root(name, config)}/{quote(file.path)}"]

    def unpack(self, archives: Iterator[Path], draft: Path) -> None:
        root = draft.resolve() / "root"
        unpacker = Unpacker(root, lambda member: member.parts[:2] != ("usr", "share"))
        for archive in archives:
            unpacker.add_debian_package(archive)
        unpacker.finish()
        bin = search_bin(root)
        add_launchers(bin, root)
        publish_bin(bin, draft)

    def development(self, config: Config) -> Path | None:
        if not self.development_packages:
            return None
        files = self.locked_files("tools", "development")
        folder = ensure_folder(
            self.key(files), lambda draft: self.unpack(self.fetch(files, draft, config), draft)
        )
        return published_bin(folder).parent

    def source(self, config: Config) -> Path | None:
        files = self.locked_files("source")
        if not files:
            return None
        folder = ensure_folder(
            self.key(files), lambda draft: _unpack_source(self.fetch(files, draft, config), draft)
        )
        return next(folder.glob("root/*/llvm")).parent

    def choose(self, config: Config) -> list[LockedFile]:
        listing = f"binary-{_ARCHITECTURES.get(self.platform, self.platform)}/Packages"
        home = _index(self.repository, listing, config)
        others = [_index(source, listing, config) for source in self.libraries]
        llvm = self._llvm_package(home)

        def closure(names: Sequence[str]) -> list[Package]:
            packages = [_companion(name, llvm, [home, *others]) for name in names]
            return with_libraries(packages, home, others)

        tools = closure(self.packages)
        files = [_locked(package, "tools") for package in tools]
        development = closure(self.packages + self.development_packages)
        files += [_locked(one, "development") for one in development if one not in tools]
        if self.with_source:
            files.append(_source_tarball(llvm, _index(self.repository, "source/Sources", config)))
        return self._with_snapshot_names(files, config)

    def _llvm_package(self, index: Index) -> Package:
        offers = index.versions(self.packages[0])
        wanted = re.compile(rf"(\d+:)?{re.escape(str(self.version))}(?!\d)" if self.version else "")
        for package in offers:
            if wanted.match(package["Version"]):
                return package
        found = ", ".join(package["Version"] for package in offers) or "none"
        raise PycheckError(
            f"pin '{self.name}' cannot be locked: '{self.repository}' has no {self.packages[0]} "
            f"{self.version} (it has {found}). Another version needs a pin of its own"
        )

    def _with_snapshot_names(self, files: list[LockedFile], config: Config) -> list[LockedFile]:
        """The snapshot archive names a file by its SHA-1, which the indexes no longer give."""
        debians = [file for file in files if file.repository in DEBIAN_ARCHIVES]
        sha1 = {}
        with TemporaryDirectory() as folder:
            fetched = self.fetch(debians, Path(folder), config) if debians else []
            for path, file in zip(fetched, debians, strict=True):
                with path.open("rb") as content:
                    sha1[file] = hashlib.file_digest(content, "sha1").hexdigest()
        return [replace(file, sha1=sha1.get(file, "")) for file in files]


def _index_root(repository: str, config: Config) -> str:
    if repository not in DEBIAN_ARCHIVES:
        return repository
    if mirror := configured_mirror(repository, config):
        return mirror
    if mirror := machine_mirrors().get(repository):
        # The lock's hashes come from the index, whose signature is not checked.
        return mirror.replace("http://", "https://", 1)
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    return f"{snapshot_archive(config)}/archive/{repository}/{now}"


def _index(source: str, listing: str, config: Config) -> Index:
    repository, suite, component = source.split()
    repository = repository.rstrip("/")
    url = f"{_index_root(repository, config)}/dists/{suite}/{component}/{listing}"
    return Index(repository, url)


def _companion(name: str, llvm: Package, indexes: Sequence[Index]) -> Package:
    """The package of that name, in LLVM's own version where there is one."""
    offers = [package for index in indexes for package in index.versions(name)]
    if not offers:
        raise PycheckError(f"no repository of the pin has the package {name}")
    return next((one for one in offers if one["Version"] == llvm["Version"]), offers[0])


def _locked(package: Package, part: Part) -> LockedFile:
    try:
        return LockedFile(
            package=package["Package"],
            version=package["Version"],
            part=part,
            repository=package["Repository"],
            path=package["Filename"],
            size=int(package["Size"]),
            sha256=package["SHA256"],
        )
    except KeyError as key:
        raise PycheckError(f"the index gives no {key} for {package['Package']}") from None


def _source_tarball(llvm: Package, sources: Index) -> LockedFile:
    for source in sources.versions(source_name(llvm)):
        row = re.search(r"(\w{64}) (\d+) (\S+\.orig\.tar\.\w+)$", source["Checksums-Sha256"], re.M)
        if row and re.fullmatch(rf"{re.escape(source['Version'])}(\+b\d+)?", llvm["Version"]):
            return LockedFile(
                package=source["Package"],
                version=source["Version"],
                part="source",
                repository=source["Repository"],
                path=f"{source['Directory']}/{row[3]}",
                size=int(row[2]),
                sha256=row[1],
            )
    raise PycheckError(f"the repository has no source for {llvm['Package']} {llvm['Version']}")


def _unpack_source(archives: Iterator[Path], draft: Path) -> None:
    def wanted(member: PurePosixPath) -> bool:
        return not _SOURCE_FOLDERS.isdisjoint(member.parts[1:2])

    unpacker = Unpacker(draft / "root", wanted)
    for archive in archives:
        unpacker.add_tarball(archive)
    unpacker.finish()
    if not any(draft.glob("root/*/llvm")):
        raise PycheckError("the source package holds no llvm folder")
