"""Choosing packages, and the libraries that they need, from the indexes of apt repositories."""

import gzip
import lzma
import operator
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from debian.deb822 import Deb822, PkgRelation
from debian.debian_support import Version

from pycheck.base.errors import PycheckError
from pycheck.llvm.pins.download import MissingError, download, public

Package = Deb822
"""A paragraph of an index, with the name of its repository added as `Repository`."""
Bound = tuple[str, str]

_RELATIONS = {
    "<<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">>": operator.gt,
}
_LIBRARY = re.compile("z?lib")


class Index:
    """A Packages or Sources file. Of its tens of thousands of paragraphs, few are parsed."""

    def __init__(self, repository: str, url: str) -> None:
        self._repository = repository
        self._paragraphs = defaultdict(list)
        for paragraph in _read_index(url).split("\n\n"):
            if name := re.search(r"^Package: *(\S+)", paragraph, re.MULTILINE):
                self._paragraphs[name[1]].append(paragraph)

    def versions(self, name: str) -> list[Package]:
        """Newest first."""
        packages = [Deb822(paragraph) for paragraph in self._paragraphs.get(name, ())]
        for package in packages:
            package["Repository"] = self._repository
        return sorted(packages, key=lambda package: Version(package["Version"]), reverse=True)


def with_libraries(
    packages: Sequence[Package], home: Index, others: Sequence[Index]
) -> list[Package]:
    """The packages and, recursively, the libraries that they depend on.

    LLVM's own library is the one built with them. Any other comes from the first index in which
    it is new enough; one that no index has is left to the machine.
    """
    bounds: dict[str, set[Bound]] = defaultdict(set)
    while True:
        chosen = {package["Package"]: package for package in packages}
        queue = list(packages)
        for package in queue:
            for name, bound in _needed_libraries(package, [home, *others]):
                bounds[name].update([bound] if bound else [])
                if name not in chosen:
                    chosen[name] = _library(name, bounds[name], packages[0], [*others, home])
                    queue.append(chosen[name])
        broken = [name for name in chosen if not _within(chosen[name], bounds[name])]
        if not broken:
            return queue
        if any(chosen[name] in packages for name in broken):
            raise PycheckError(f"the versions of {', '.join(broken)} do not fit together")


def source_name(package: Package) -> str:
    return str(package.get("Source", package["Package"])).split()[0]


def _needed_libraries(package: Package, indexes: Sequence[Index]) -> list[tuple[str, Bound | None]]:
    fields = [package[key] for key in ("Pre-Depends", "Depends") if key in package]
    needed = []
    for alternatives in (group for field in fields for group in PkgRelation.parse_relations(field)):
        for relation in alternatives:
            name = relation["name"]
            if _LIBRARY.match(name) and any(index.versions(name) for index in indexes):
                needed.append((name, relation["version"]))
                break
    return needed


def _library(name: str, bounds: set[Bound], llvm: Package, indexes: Sequence[Index]) -> Package:
    offers = [package for index in indexes for package in index.versions(name)]
    if any(source_name(package) == source_name(llvm) for package in offers):
        bounds = {*bounds, ("=", llvm["Version"])}
    for package in offers:
        if _within(package, bounds):
            return package
    wanted = ", ".join(" ".join(bound) for bound in sorted(bounds))
    raise PycheckError(f"no repository of the pin has {name} ({wanted})")


def _within(package: Package, bounds: set[Bound]) -> bool:
    version = Version(package["Version"])
    return all(_RELATIONS[relation](version, Version(limit)) for relation, limit in bounds)


def _read_index(url: str) -> str:
    with TemporaryDirectory() as folder:
        file = Path(folder, "index")
        for suffix, expand in ((".xz", lzma.decompress), (".gz", gzip.decompress), ("", bytes)):
            try:
                download(url + suffix, file)
                return expand(file.read_bytes()).decode(errors="replace")
            except MissingError:
                continue
            except (lzma.LZMAError, gzip.BadGzipFile, EOFError) as error:
                raise PycheckError(f"{public(url)}{suffix} is damaged: {error}") from error
    raise PycheckError(f"there is no index at {public(url)}: check the suite and the component")
