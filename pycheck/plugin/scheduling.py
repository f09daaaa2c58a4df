"""Shards, and the order in which pytest-xdist hands out work: whole files, longest first."""

from typing import Any

import pytest

from pycheck.llvm.fingerprints import digest
from pycheck.plugin.collection import LitItem
from pycheck.plugin.settings import SETTINGS

PLAN = pytest.StashKey[str]()
"""A digest of all the work that the shards divide, so that `merge` can tell if they agree."""

_PYTHON_TEST_SECONDS = 0.05


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    shard = config.stash[SETTINGS].shard
    if not shard and not hasattr(config, "workerinput"):
        return
    units: dict[object, list[pytest.Item]] = {}
    for item in items:
        units.setdefault(item.job if isinstance(item, LitItem) else item, []).append(item)
    ordered = sorted(units.values(), key=_seconds, reverse=True)
    if shard and ordered:
        plan = digest([(unit[0].path.name, unit[0].name, _seconds(unit)) for unit in ordered])
        config.stash[PLAN] = getattr(config, "workeroutput", {})["pycheck_plan"] = plan[:16]
        kept = shard.choose([_seconds(unit) for unit in ordered])
        others = [item for index, unit in enumerate(ordered) if index not in kept for item in unit]
        config.hook.pytest_deselected(items=others)
        ordered = [unit for index, unit in enumerate(ordered) if index in kept]
    items[:] = [item for unit in ordered for item in unit]


def _seconds(unit: list[pytest.Item]) -> float:
    return unit[0].job.seconds if isinstance(unit[0], LitItem) else _PYTHON_TEST_SECONDS


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> Any:
    if config.getvalue("dist") != "load":
        return None
    from pycheck.plugin.scheduler import JobScheduling

    return JobScheduling(config, log)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if plan := getattr(node, "workeroutput", {}).get("pycheck_plan"):
        node.config.stash[PLAN] = plan
