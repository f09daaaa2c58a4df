"""A build from one archive, as Triton and LLVM publish them. The hash in the pin is its lock."""

from pathlib import Path

from pycheck.base.config import Config
from pycheck.llvm.pins.layout import publish_bin, published_bin, search_bin
from pycheck.llvm.pins.locks import Sha256
from pycheck.llvm.pins.model import BinaryPin, Installation
from pycheck.llvm.pins.store import ensure_folder, store_root
lazy from pycheck.llvm.pins.archives import Unpacker
lazy from pycheck.llvm.pins.download import announced, fetch


class TarballPin(BinaryPin, frozen=True, kw_only=True):
    url: str
    sha256: Sha256
    origin: str = ""

    def folders(self) -> list[Path]:
        return [store_root() / f"tarball-{self.sha256.lower()[:20]}"]

    def install(self, config: Config) -> Installation:
        self.require_platform()
        folder = ensure_folder(self.folders()[0].name, self._fill)
        return Installation(published_bin(folder), self.sha256.lower(), self.origin)

    def _fill(self, draft: Path) -> None:
        archive = draft / "download"
        with announced(f"installing {self.name}", None) as advance:
            fetch([self.url], self.sha256, archive, advance)
            unpacker = Unpacker(draft / "root")
            unpacker.add_tarball(archive)
            unpacker.finish()
        archive.unlink()
        publish_bin(search_bin(draft / "root"), draft)
