"""The cache's storage: compressed, checked entries in a folder of bounded size."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pycheck.base.config import Config, results_cache
from pycheck.base.errors import PycheckError
from pycheck.base.files import write_atomically

FORMAT_VERSION = 1
# Each drawer keeps to its share of the limit, so no write has to look at the whole cache.
_DRAWERS = 256


class Store:
    """Keys are hexadecimal digests. A cache that cannot be read or written only misses."""

    def __init__(self, config: Config) -> None:
        self._folder = results_cache() / f"v{FORMAT_VERSION}"
        self._drawer_bytes = config.cache_size_mib * 2**20 // _DRAWERS

    def get(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            owner, _, data = zlib.decompress(path.read_bytes()).partition(b"\n")
        except OSError, zlib.error:
            return None
        with suppress(OSError):
            os.utime(path)
        return data if owner == key.encode() else None

    def put(self, key: str, data: bytes) -> None:
        path, entry = self._path(key), zlib.compress(key.encode() + b"\n" + data, 1)
        if len(entry) <= self._drawer_bytes:
            with suppress(PycheckError, OSError):
                write_atomically(path, entry)
                self._trim(path.parent)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key[2:]

    def _trim(self, drawer: Path) -> None:
        """Drops the entries that were used longest ago, and so in time a killed writer's draft."""
        entries = []
        for entry in os.scandir(drawer):
            with suppress(FileNotFoundError):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.name))
        room = self._drawer_bytes
        for _, size, name in sorted(entries, reverse=True):
            room -= size
            if room < 0:
                (drawer / name).unlink(missing_ok=True)


class Places:
    """Paths that differ from run to run or from machine to machine, and so are kept as marks."""

    def __init__(self, paths: Iterable[Path | str]) -> None:
        marks = [(os.fsencode(path), b"\x7fplace %d\x7f" % n) for n, path in enumerate(paths)]
        self._marks = sorted(marks, key=lambda pair: -len(pair[0]))

    def hide(self, data: bytes) -> bytes:
        for path, mark in self._marks:
            data = data.replace(path, mark)
        return data

    def show(self, data: bytes) -> bytes:
        for path, mark in self._marks:
            data = data.replace(mark, path)
        return data
