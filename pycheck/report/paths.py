"""File names as code hosts want them."""

import os
from functools import cache
from pathlib import Path


def relative_to_checkout(file: str) -> Path:
    """The path from the top of the git checkout that pycheck runs in; absolute if outside it."""
    path, root = Path(os.path.normpath(Path.cwd() / file)), _checkout(Path.cwd())
    return path.relative_to(root) if path.is_relative_to(root) else path


@cache
def _checkout(folder: Path) -> Path:
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), folder)
