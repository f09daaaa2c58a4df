"""Reading users' text files, and replacing files without ever leaving half of one."""

import os
import shutil
from itertools import chain, count
from pathlib import Path
from uuid import uuid4

from pycheck.base.errors import InputError

MAX_FILE_BYTES = 512 * 2**20


def read_text(path: Path) -> str:
    """The file as UTF-8, without a BOM and with LF line ends.

    Stray bytes, as in a Latin-1 comment, survive a round trip through `write_atomically`.
    """
    try:
        size = path.stat().st_size  # 0 for a pipe, which must be read to be measured
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            text = "" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error
    if max(size, len(text)) > MAX_FILE_BYTES:
        raise InputError(f"is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", path)
    if "\0" in text:
        raise InputError("holds NUL bytes: it is binary or UTF-16, and UTF-8 text is needed", path)
    return text


def write_atomically(path: Path, content: str | bytes) -> None:
    """Writes the whole content or leaves the file as it was."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a device or a pipe cannot be replaced
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from error


def free_path(path: Path, content: str) -> Path:
    """The path, or else one with a number added, at which the content would replace nothing."""
    paths = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return next(path for path in paths if not path.exists() or read_text(path) == content)


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
