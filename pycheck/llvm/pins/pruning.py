"""Which stored builds are still wanted. The store is shared by all of a user's projects."""

import os
from contextlib import suppress
from pathlib import Path

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.llvm.fingerprints import digest, facts_folder
from pycheck.llvm.pins.catalogue import pin_files, read_pin
from pycheck.llvm.pins.model import Pin
from pycheck.llvm.pins.store import store_root, stored_folders
lazy from pycheck.llvm.source.store import source_home


def note_use(pin: Pin) -> None:
    """Leaves a link to the pin's file, so that pruning from another project spares its build."""
    link = _users() / digest(str(pin.file))
    with suppress(OSError):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(pin.file)


def unwanted_folders(config: Config) -> list[Path]:
    """Those that no pin refers to, of this project or of any that has used the store."""
    wanted = set()
    for file in {*pin_files(config).values(), *map(Path.readlink, _users().glob("*"))}:
        if file.exists():
            try:
                wanted.update(read_pin(file).folders())
            except PycheckError as error:
                raise PycheckError(f"cannot tell what a pin still needs: {error}") from error
    return [folder for folder in stored_folders() if folder not in wanted]


def all_folders() -> list[Path]:
    """Installed pins, builds made from source, and what was learnt about builds."""
    return [*stored_folders(), *filter(Path.is_dir, [source_home(), facts_folder()])]


def disk_usage(folder: Path) -> int:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(file.lstat().st_size for file in files)


def _users() -> Path:
    return store_root() / ".users"
