"""Registers the parts of the plugin."""

import pytest

from pycheck.base.config import Config
from pycheck.plugin import fixture, outcomes, scheduling
from pycheck.plugin.collection import Collection
from pycheck.plugin.recording import Recorder
from pycheck.plugin.settings import SETTINGS, settings_from


def activate(config: pytest.Config, project: Config) -> None:
    config.stash.setdefault(SETTINGS, settings_from(config, project))
    config.addinivalue_line("markers", "known_bug(mark): as KNOWN-BUG, for tests that use `llvm`")
    for part in (Collection(config), fixture, outcomes, scheduling):
        config.pluginmanager.register(part)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Recorder(config), Recorder.NAME)
