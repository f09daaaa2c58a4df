from functools import cache

import pytest

from pycheck.base.config import Config
from pycheck.llvm.builds import resolve_builds


@pytest.fixture(scope="session")
def pinned():
    """`pinned(23)` is the newest shipped build of that major version, installed if need be."""
    return cache(lambda major: resolve_builds([str(major)], Config())[0])
