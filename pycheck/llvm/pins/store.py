"""The folders of installed builds. One that can be seen under its name is whole."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from pycheck.base.config import user_cache
from pycheck.base.errors import PycheckError


def store_root() -> Path:
    return user_cache() / "builds-1"


def stored_folders() -> list[Path]:
    return sorted(store_root().glob("[!.]*"))


def ensure_folder(key: str, fill: Callable[[Path], None]) -> Path:
    """The folder for `key`. If it is new, `fill` makes its content in a place that is renamed."""
    folder = store_root() / key
    if folder.is_dir():
        return folder
    try:
        with _draft(key) as draft:
            if not folder.is_dir():
                draft.mkdir()
                fill(draft)
                draft.rename(folder)
    except OSError as error:
        raise PycheckError(f"cannot install into {folder}: {error}") from error
    return folder


def remove_folder(folder: Path) -> None:
    with _draft(folder.name) as draft:
        if folder.is_dir():
            folder.rename(draft)


def clear_drafts() -> None:
    """Removes what killed installs have left. One that is still at work is waited for."""
    for draft in list(store_root().glob(".drafts/*")):
        with _draft(draft.name):
            pass


@contextmanager
def _draft(key: str) -> Iterator[Path]:
    """Holds the key's lock, and yields a free path that is cleared afterwards."""
    draft = store_root() / ".drafts" / key
    draft.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(store_root() / ".locks" / key)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        print(f"waiting for another install of {key}", file=sys.stderr)
        lock.acquire()
    try:
        shutil.rmtree(draft, ignore_errors=True)
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()
