"""Where a repository that goes by a name is to be found from this machine."""

import os
import platform
import shutil
from functools import cache

from pycheck.base.config import Config
from pycheck.llvm.process import run_tool

DEBIAN_ARCHIVES = ("debian", "debian-security")
_SNAPSHOT = "https://snapshot.debian.org"


def configured_mirror(name: str, config: Config) -> str | None:
    variable = "PYCHECK_MIRROR_" + name.upper().replace("-", "_")
    configured = (url for mirror, url in config.mirrors.items() if mirror == name)
    url = os.environ.get(variable) or next(configured, None)
    return url.rstrip("/") if url else None


def snapshot_archive(config: Config) -> str:
    return configured_mirror("debian-snapshot", config) or _SNAPSHOT


@cache
def machine_mirrors() -> dict[str, str]:
    """The mirrors of Debian's archives in apt's sources, if this machine runs Debian."""
    if (
        not shutil.which("apt-get")
        or (system := platform.freedesktop_os_release())["ID"] != "debian"
    ):
        return {}
    suites = {system.get("VERSION_CODENAME"), "oldstable", "stable", "testing", "unstable", "sid"}
    query = ["indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"]
    rows = [line.split() for line in run_tool(["apt-get", *query], timeout=60).stdout.splitlines()]
    mirrors: dict[str, str] = {}
    for url, suite in (row for row in rows if len(row) == 2):
        archive = "debian-security" if suite.endswith("-security") else "debian"
        url = url.rstrip("/")
        is_debians = suite.removesuffix("-security") in suites and url.endswith(f"/{archive}")
        if is_debians and url.startswith("http"):
            mirrors.setdefault(archive, url)
    return mirrors
