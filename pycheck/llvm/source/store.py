"""What source builds keep between runs: folders named by their content, the oldest dropped."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from pycheck.base.config import user_cache

# How many folders of each kind are kept. A build takes about 150 MB, and a set of 25 tables 400.
_LIMITS = {"builds": 32, "tables": 80, "objects": 2000, "tests": 100}


def source_home() -> Path:
    return user_cache() / "source-v1"


def say(message: str) -> None:
    """Tells the user what long work is going on."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other processes out of a file or folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f"{path.name}.mutex"))
    try:
        lock.acquire(timeout=5)
    except Timeout:
        say(f"waiting for another pycheck, which is using {path}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def shelf(kind: str, key: str) -> Path:
    """Where that folder is kept. Asking for it counts as a use."""
    folder = source_home() / kind / key[:32]
    if folder.is_dir():
        folder.touch()
    return folder


@contextmanager
def draft(kind: str) -> Iterator[Path]:
    """A folder to work in, beside those of its kind. One left by a kill ages out like them."""
    parent = source_home() / kind
    parent.mkdir(parents=True, exist_ok=True)
    _drop_oldest(parent, _LIMITS.get(kind, 100))
    with TemporaryDirectory(prefix="draft-", dir=parent) as folder:
        yield Path(folder)


def keep(kind: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The folder for that key. If it is new, it appears only once `fill` has returned."""
    folder = shelf(kind, key)
    if not folder.is_dir():
        with draft(kind) as new:
            fill(new)
            with suppress(OSError):  # another process was quicker
                new.rename(folder)
    return folder


def _drop_oldest(parent: Path, limit: int) -> None:
    with suppress(FileNotFoundError):  # another process is at the same work
        folders = sorted(parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for folder in folders[:-limit]:
            # Moved first, so that half a folder never stands under its key.
            with TemporaryDirectory(prefix="draft-", dir=parent) as bin:
                folder.rename(Path(bin, "old"))
