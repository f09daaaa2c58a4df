"""Runs LLVM AMDGPU pass tests on pinned builds and says whether the output is right.

The names here are those of `pycheck.api`, which is imported when one is first used.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pycheck.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        return getattr(importlib.import_module("pycheck.api"), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
